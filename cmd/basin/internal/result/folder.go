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
	// replaced is the checksum of the run.json that the folder had when it was opened.
	replaced string
	// adopted says that run.json was lost, and with it the list of the run's files.
	adopted bool
	// isRearranged says that points have changed their places since the folder was last written.
	isRearranged bool
}

// setName is that of a run's files in package store.
const setName = "run"

// Check reports whether the run m under dir would be refused, as far as can be told before any
// work. The inputs are the paths that the run reads. It writes nothing.
func Check(dir string, m Manifest, force bool, inputs []string) error {
	old, err := readCompatible(m.Path(dir), m, force)
	if old == nil || err != nil {
		return err
	}
	return store.Set{Name: setName, Inputs: inputs}.Check(m.Path(dir), removals(old.Files)...)
}

// readCompatible returns the manifest in a folder if the run m may take its place, or nil if there is no sound one.
func readCompatible(folder string, m Manifest, force bool) (*Manifest, error) {
	old, err := ReadManifest(folder)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, errDamaged) && holdsRecords(folder):
		return nil, nil
	case errors.Is(err, errDamaged):
		return nil, store.Set{Name: setName}.Check(folder, store.File{Name: manifestName})
	case err != nil:
		return nil, err
	}
	reasons := differences(old, m)
	if there, here := old.extent(), m.extent(); reasons == nil && there.exceeds(here) {
		reasons = []string{there.difference(here)}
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
		p.sameRun = p.manifest.dataFingerprint() == m.dataFingerprint() &&
			bytes.Equal(mustJSON(p.manifest.Points()), mustJSON(m.Points()))
	} else if len(p.records.Damaged) > 0 && !holdsRecords(folder) {
		return p, store.NotOurs(p.records.Damaged[0]) // nothing shows that the folder is a run's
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
	if err := f.convert(ctx); err != nil {
		return err
	}
	if old.manifest != nil {
		before, now := old.manifest.extent().points, f.Records.extent.points
		f.replaced, f.isRearranged = old.manifest.Checksum, !slices.Equal(before, now[:min(len(before), len(now))])
	}
	switch {
	case old.sameRun:
		f.manifest.Files = old.manifest.Files
		err = f.replace(ctx, f.manifest)
	case old.manifest != nil:
		// Tables never stay beside a run.json that describes other settings.
		err = f.replace(ctx, f.manifest, removals(old.manifest.Files)...)
	case len(f.Records.chunks)+len(f.Records.foreign) > 0:
		f.adopted = true // Publish writes run.json, once it knows the files
		f.Repairs = append(f.Repairs, filepath.Join(f.Path, manifestName)+" is damaged or missing; writing it again")
	default:
		err = f.replace(ctx, f.manifest)
	}
	if err != nil {
		return err
	}
	f.disk.Tidy(recordsName)
	return store.Remove(slices.Concat(f.Records.foreign, f.Records.Damaged)...)
}

// replace writes some files and m as their run.json.
func (f *Folder) replace(ctx context.Context, m Manifest, files ...store.File) error {
	// Without locks, another process may have begun another run here.
	isStillOurs := func() error {
		if now, err := ReadManifest(f.Path); err == nil && now.Checksum == f.replaced {
			return nil
		}
		_, err := readCompatible(f.Path, m, false)
		return err
	}
	claim := store.Sound
	if f.adopted {
		claim = store.Damaged
	}
	return f.disk.Replace(ctx, store.Set{Name: setName, Allow: isStillOurs}, append(files, m.file(claim))...)
}

// removals takes away files that run.json lists.
func removals(names []string) (files []store.File) {
	for _, name := range names {
		files = append(files, store.File{Name: name, Claim: store.Unhashed})
	}
	return files
}

// Publish replaces the run's tables and figures, by file name. A shard has none, but publishes all the same.
func (f *Folder) Publish(ctx context.Context, contents map[string][]byte) error {
	m := f.manifest
	m.Files = slices.Sorted(maps.Keys(contents))
	files := removals(slices.DeleteFunc(slices.Clone(f.manifest.Files), func(name string) bool {
		return contents[name] != nil
	}))
	for _, name := range m.Files {
		file := store.File{Name: name, Write: store.Bytes(contents[name])}
		if f.adopted || slices.Contains(f.manifest.Files, name) {
			file.Claim = store.Unhashed
		}
		files = append(files, file)
	}
	if err := f.replace(ctx, m, files...); err != nil {
		return err
	}
	f.manifest, f.adopted = m, false
	return nil
}

// Kept names the copies that were made of old files: see [store.Folder].
func (f *Folder) Kept() []string { return f.disk.Kept }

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

// holdsRun goes by the checksums of run.json and of the record files.
func holdsRun(folder string) bool {
	_, err := ReadManifest(folder)
	return err == nil || holdsRecords(folder)
}

func holdsRecords(folder string) bool {
	paths, _ := segmentsIn(folder) // what cannot be read shows nothing
	return slices.ContainsFunc(paths, func(path string) bool {
		data, err := os.ReadFile(path)
		if err == nil {
			_, _, err = openSegment(path, data)
		}
		return !errors.Is(err, errDamaged) && data != nil // a newer format counts
	})
}
