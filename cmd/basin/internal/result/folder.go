package result

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/output"
)

// Folder is a run's folder, locked for writing.
type Folder struct {
	Path    string
	Records *Records
	// Repairs says what was found damaged and will be done again.
	Repairs []string

	manifest Manifest
	adopted  bool // run.json was lost, and with it the list of basin's files
	unlock   func()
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
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, errDamaged) && exists(filepath.Join(folder, recordsName)):
		return nil, nil
	case errors.Is(err, errDamaged):
		return nil, NotOurs(filepath.Join(folder, manifestName))
	case err != nil:
		return nil, err
	}
	reasons := differences(old, m)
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

// NotOurs is the refusal to overwrite a file of the user's.
func NotOurs(path string) error {
	return fmt.Errorf("%s was not written by basin and is in the way: move it, or choose another --out", path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Open locks the folder of the run m under dir, making it if need be, and
// keeps the records in it that m can use. Results made from anything else are
// an error, or with force are deleted.
func Open(ctx context.Context, dir string, m Manifest, force bool) (*Folder, error) {
	f := &Folder{Path: m.Path(dir), manifest: m}
	var err error
	if f.unlock, err = tryLock(f.Path); err != nil {
		return nil, err
	}
	if err := f.takeOver(ctx, force); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// takeOver orders its steps so that a crash between any two leaves a folder that the same command can open.
func (f *Folder) takeOver(ctx context.Context, force bool) error {
	old, err := readCompatible(f.Path, f.manifest, force)
	if err != nil {
		return err
	}
	if f.Records, err = ReadRecords(ctx, f.Path, f.manifest); err != nil {
		return err
	}
	if len(f.Records.foreign) > 0 && !force {
		return conflict(f.Path, f.Records.foreign[0]+" was made from other settings or data")
	}
	stale := slices.Concat(f.Records.foreign, f.Records.Damaged, temporaries(f.Path), temporaries(filepath.Join(f.Path, recordsName)))
	for _, path := range f.Records.Damaged {
		f.Repairs = append(f.Repairs, fmt.Sprintf("%s is %v; doing its work again", path, errDamaged))
	}
	switch {
	case old == nil:
		if f.adopted = exists(filepath.Join(f.Path, manifestName)) || len(f.Records.files) > 0; f.adopted {
			f.Repairs = append(f.Repairs, filepath.Join(f.Path, manifestName)+" is damaged or missing; writing it again")
		}
	case string(mustJSON(old.Points())) == string(mustJSON(f.manifest.Points())) && old.fingerprint() == f.Records.id:
		f.manifest.Files = old.Files
	default:
		// Tables never stay beside a run.json that describes other settings.
		for _, name := range old.Files {
			stale = append(stale, filepath.Join(f.Path, name))
		}
	}
	if err := removeAll(stale); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(f.Path, recordsName), 0o777); err != nil {
		return err
	}
	if f.adopted {
		return nil // Publish writes run.json, once it knows the files
	}
	return f.manifest.write(f.Path)
}

func temporaries(dir string) []string {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read has nothing to tidy
	var paths []string
	for _, entry := range entries {
		if output.IsTemporary(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

func removeAll(paths []string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Publish writes the run's tables and figures, by file name. A shard has none, but publishes all the same.
func (f *Folder) Publish(files map[string][]byte) error {
	for name := range files {
		if slices.Contains(f.manifest.Files, name) {
			continue
		}
		if path := filepath.Join(f.Path, name); exists(path) && !f.adopted {
			return NotOurs(path)
		}
		f.manifest.Files = append(f.manifest.Files, name)
	}
	slices.Sort(f.manifest.Files)
	// The list goes first: a file is claimed before it is written.
	if err := f.manifest.write(f.Path); err != nil {
		return err
	}
	for name, data := range files {
		if err := output.WriteFile(filepath.Join(f.Path, name), data); err != nil {
			return err
		}
	}
	return nil
}

// Close releases the folder.
func (f *Folder) Close() { f.unlock() }

// Runs lists the folders directly under dir that hold a run or a shard of one, sound or not.
func Runs(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var folders []string
	for _, entry := range entries {
		if folder := filepath.Join(dir, entry.Name()); exists(filepath.Join(folder, recordsName)) || hasManifest(folder) {
			folders = append(folders, folder)
		}
	}
	return folders, err
}

func hasManifest(folder string) bool {
	_, err := ReadManifest(folder)
	return err == nil
}
