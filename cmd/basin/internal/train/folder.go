package train

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/basin/basin/internal/source"
)

// defaultParent holds the folders of runs that name none.
const defaultParent = "results-train"

// Folder is where a run will be saved. It is made before training, so that a
// place that cannot be written costs no time.
type Folder struct {
	Path string
	// Replaces says that it holds an earlier run's files.
	Replaces bool
	made     []string // the folders that did not exist, innermost first
}

// NewFolder makes a folder of its own for a run on the given data file.
func NewFolder(dataPath string) (Folder, error) {
	f := Folder{made: missingFolders(defaultParent)}
	if err := os.MkdirAll(defaultParent, 0o777); err != nil {
		return f, err
	}
	first := filepath.Join(defaultParent, source.Stem(dataPath))
	f.Path = first
	for n := 2; ; n++ {
		// Mkdir fails if the folder exists, so runs side by side get one each.
		err := os.Mkdir(f.Path, 0o777)
		if !errors.Is(err, fs.ErrExist) {
			f.made = append([]string{f.Path}, f.made...)
			return f, err
		}
		f.Path = fmt.Sprint(first, "-", n)
	}
}

// UseFolder makes or reuses the folder at path. It refuses one in which saving
// would replace a file that basin train did not write.
func UseFolder(path string) (Folder, error) {
	f := Folder{Path: path, made: missingFolders(path)}
	var earlier struct {
		Format int `json:"train_format"`
	}
	if text, err := os.ReadFile(filepath.Join(path, recordFile)); err == nil && json.Unmarshal(text, &earlier) == nil {
		f.Replaces = earlier.Format > 0
	}
	for _, name := range []string{recordFile, weightsFile, curveFile, figureFile} {
		if _, err := os.Lstat(filepath.Join(path, name)); err == nil && !f.Replaces {
			return f, fmt.Errorf("%s was not written by basin train and would be replaced: choose another --out", filepath.Join(path, name))
		}
	}
	return f, os.MkdirAll(path, 0o777)
}

func missingFolders(path string) (missing []string) {
	for path = filepath.Clean(path); path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, path)
	}
	return missing
}

// RemoveIfUnused takes back the folders that were made for a run that saved nothing.
func (f Folder) RemoveIfUnused() {
	for _, path := range f.made {
		_ = os.Remove(path) // it fails, as it should, on a folder that holds anything
	}
}
