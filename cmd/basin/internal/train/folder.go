package train

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"

	"github.com/basin/basin/cmd/basin/internal/store"
	"github.com/basin/basin/internal/source"
)

// defaultParent holds the folders of runs that name none.
const defaultParent = "results-train"

// The files of a training folder.
const (
	weightsName = "weights.safetensors"
	startName   = "start.safetensors"
	splitName   = "split.csv"
	curveName   = "curve.csv"
	figureName  = "curve.svg"
	recordName  = "train.json"
)

var fileNames = []string{weightsName, startName, splitName, curveName, figureName, recordName}

// Files returns the paths of the files that a model in dir has.
func Files(dir string) (paths []string) {
	for _, name := range fileNames {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// formatOf returns the version of a train.json, or 0 if it has none.
func formatOf(text []byte) int {
	var r struct {
		Format int `json:"train_format"`
	}
	_ = json.Unmarshal(text, &r) // a failure leaves 0
	return r.Format
}

// Folder is where a run will be saved. It is locked before training, so that a
// place that is taken or cannot be written costs no time.
type Folder struct {
	*store.Folder
	// Replaces says that it holds an earlier run's files.
	Replaces bool

	set   store.Set
	claim store.Claim
}

// NewFolder makes a folder of its own for a run on the given data file.
func NewFolder(dataPath string) (Folder, error) {
	disk, err := store.OpenNew(filepath.Join(defaultParent, source.Stem(dataPath)))
	return Folder{Folder: disk, set: store.Set{Name: "train"}}, err
}

// UseFolder makes or reuses the folder at path. It refuses one in which saving
// would replace a file that basin train did not write.
func UseFolder(path string) (Folder, error) {
	disk, err := store.Open(path)
	if err != nil {
		return Folder{}, err
	}
	text, _ := store.ReadFile(disk.Path, recordName) // an absent one has no format
	f := Folder{Folder: disk, Replaces: formatOf(text) > 0, set: store.Set{Name: "train"}}
	if f.Replaces {
		f.claim = store.Unhashed
	}
	if formatOf(text) > formatVersion {
		err = fmt.Errorf("%s has format %d, and this basin writes format %d: use a newer basin or another --out",
			filepath.Join(disk.Path, recordName), formatOf(text), formatVersion)
	} else {
		err = f.set.Check(disk.Path, f.files(nil)...)
	}
	if err != nil {
		disk.Close()
		return Folder{}, err
	}
	return f, nil
}

// files returns the folder's files, in the order of fileNames, with the given contents.
func (f Folder) files(contents map[string]func(io.Writer) error) (files []store.File) {
	for _, name := range fileNames {
		files = append(files, store.File{Name: name, Claim: f.claim, Write: contents[name]})
	}
	return files
}
