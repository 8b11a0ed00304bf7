package result

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/interrupt"
	"github.com/basin/basin/cmd/basin/internal/store"
)

// Folder is a run's folder, locked for writing.
type Folder struct {
	Path    string
	Records *Records
	// Repairs says what was found damaged and will be done again.
	Repairs []string

	disk     *store.Folder
	root     string // the experiment's folder: Path, or for a shard its parent
	manifest Manifest
	adopted  bool // run.json was lost, and with it the list of basin's files
}

// Check reports whether Open would refuse the run m under dir, as far as run.json can tell. It writes nothing.
func Check(dir string, m Manifest, force bool) error {
	_, err := readCompatible(m.Path(dir), m, force)
	return err
}

// readCompatible returns the manifest in a folder if the run m may take its place, or nil if there is no sound one.
func readCompatible(folder string, m Manifest, force bool) (*Manifest, error) {
	old, err := ReadManifest(folder)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, errDamaged):
		return nil, store.Check(filepath.Join(folder, manifestName), isManifest)
	case err != nil:
		return nil, err
	}
	reasons := differences(old, m.asFarAs(old))
	if reasons == nil {
		reasons = compareReplicas(old, m, func(there, here int64) bool { return there > here })
	}
	if reasons != nil && !force {
		return nil, conflict(folder, strings.Join(reasons, "; "))
	}
	return &old, nil
}

func conflict(folder, reason string) error {
	return fmt.Errorf("%s holds other results: %s. Choose another --out, or replace them with --force", folder, reason)
}

// Open locks the folder of the run m under dir, making it if need be, and
// keeps the records in it that m can use. Results made from anything else are
// an error, or with force are deleted.
func Open(ctx context.Context, dir string, m Manifest, force bool) (*Folder, error) {
	disk, err := store.Open(m.Path(dir))
	if err != nil {
		return nil, err
	}
	f := &Folder{Path: disk.Path, disk: disk, root: filepath.Join(dir, m.Name), manifest: m}
	if err := f.takeOver(ctx, force); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// past is what a folder held when it was opened.
type past struct {
	manifest *Manifest // nil if there is no sound one
	records  *Records
	sameRun  bool // its tables are those of the new run too
}

func readPast(ctx context.Context, folder string, m Manifest, force bool) (p past, err error) {
	if p.manifest, err = readCompatible(folder, m, force); err != nil {
		return p, err
	}
	if p.records, err = ReadRecords(ctx, folder, m); err != nil {
		return p, err
	}
	if len(p.records.foreign) > 0 && !force {
		return p, conflict(folder, p.records.foreign[0]+" was made from other settings or data")
	}
	if p.manifest != nil {
		p.sameRun = p.manifest.fingerprint() == p.records.id() && bytes.Equal(mustJSON(p.manifest.Points()), mustJSON(m.Points()))
		return p, nil
	}
	for _, path := range p.records.Damaged {
		if err := store.Check(path, isSegment); err != nil {
			return p, err
		}
	}
	return p, nil
}

// takeOver orders its steps so that a crash between any two leaves a folder that the same command can open.
func (f *Folder) takeOver(ctx context.Context, force bool) error {
	old, err := interrupt.Await(ctx, func() (past, error) { return readPast(ctx, f.Path, f.manifest, force) })
	if err != nil {
		return err
	}
	f.Records = old.records
	for _, path := range f.Records.Damaged {
		f.Repairs = append(f.Repairs, fmt.Sprintf("%s is %v; doing its work again", path, errDamaged))
	}
	switch path := filepath.Join(f.Path, manifestName); {
	case old.sameRun:
		f.manifest.Files = old.manifest.Files
		err = f.disk.Replace(ctx, f.manifest.file())
	case old.manifest != nil:
		// Tables never stay beside a run.json that describes other settings.
		err = f.disk.Replace(ctx, append(removals(old.manifest.Files), f.manifest.file())...)
	case store.Exists(path) || len(f.Records.chunks)+len(f.Records.foreign) > 0:
		f.adopted = true // Publish writes run.json, once it knows the files
		f.Repairs = append(f.Repairs, path+" is damaged or missing; writing it again")
	default:
		err = f.disk.Replace(ctx, f.manifest.file())
	}
	if err != nil {
		return err
	}
	store.Tidy(filepath.Join(f.Path, recordsName))
	return store.Remove(slices.Concat(f.Records.foreign, f.Records.Damaged)...)
}

func removals(names []string) (files []store.File) {
	for _, name := range names {
		files = append(files, store.File{Name: name, Ours: store.Vouched})
	}
	return files
}

// Publish replaces the run's tables and figures, by file name. A shard has none, but publishes all the same.
func (f *Folder) Publish(ctx context.Context, contents map[string][]byte) error {
	m := f.manifest
	m.Files = slices.Sorted(maps.Keys(contents))
	files := removals(slices.DeleteFunc(slices.Clone(f.manifest.Files), func(name string) bool { return contents[name] != nil }))
	for _, name := range m.Files {
		content := contents[name]
		files = append(files, store.File{Name: name, Write: store.Bytes(content), Ours: func(head []byte) bool {
			return slices.Contains(f.manifest.Files, name) || f.adopted && bytes.HasPrefix(head, heading(name, content))
		}})
	}
	if err := f.disk.Replace(ctx, append(files, m.file())...); err != nil {
		return err
	}
	f.manifest, f.adopted = m, false
	return nil
}

// heading is what a table or figure has in common with its earlier versions: the columns' names, or the plotter's.
func heading(name string, content []byte) []byte {
	lines := 1
	if filepath.Ext(name) == ".svg" {
		lines = 2
	}
	parts := bytes.SplitAfterN(content, []byte("\n"), lines+1)
	return bytes.Join(parts[:min(lines, len(parts))], nil)
}

// Close releases the folder.
func (f *Folder) Close() { f.disk.Close() }

// Runs lists the folders directly under dir that hold a run or a shard of one, sound or not.
func Runs(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var folders []string
	for _, entry := range entries {
		if folder := filepath.Join(dir, entry.Name()); holdsRun(folder) {
			folders = append(folders, folder)
		}
	}
	return folders, err
}

// holdsRun goes by the content of run.json or of the record files.
func holdsRun(folder string) bool {
	isOurs := func(path string, recognise store.Recogniser) bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() > 0 && store.Check(path, recognise) == nil
	}
	if isOurs(store.Locate(folder, manifestName), isManifest) {
		return true
	}
	paths, _ := segmentsIn(folder) // what cannot be read shows nothing
	return slices.ContainsFunc(paths, func(path string) bool { return isOurs(path, isSegment) })
}
