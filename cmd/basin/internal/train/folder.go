package train

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/basin/basin/cmd/basin/internal/store"
	"github.com/basin/basin/internal/source"
)

// defaultParent holds the folders of runs that name none.
const defaultParent = "results-train"

// The files of a training folder, each with the content that shows it to be basin's.
var (
	weightsFile = store.File{Name: "weights.safetensors", Ours: isWeights}
	startFile   = store.File{Name: "start.safetensors", Ours: isWeights}
	splitFile   = store.File{Name: "split.csv", Ours: store.Begins(splitHeader)}
	curveFile   = store.File{Name: "curve.csv", Ours: store.Begins("epoch,step,rate,train_loss,test_loss,train_accuracy,test_accuracy,")}
	figureFile  = store.File{Name: "curve.svg", Ours: regexp.MustCompile(`(?s)Plotinum.*Liberation Sans,Arial.*>epoch<`).Match}
	recordFile  = store.File{Name: "train.json", Ours: isRecord}
)

func isWeights(head []byte) bool { return bytes.Contains(head, []byte(`"train_format":"`)) }

func isRecord(head []byte) bool {
	return store.Begins("{\n  \"train_format\": ")(head) || formatOf(head) > 0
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
}

// NewFolder makes a folder of its own for a run on the given data file.
func NewFolder(dataPath string) (Folder, error) {
	disk, err := store.OpenNew(filepath.Join(defaultParent, source.Stem(dataPath)))
	return Folder{Folder: disk}, err
}

// UseFolder makes or reuses the folder at path. It refuses one in which saving
// would replace a file that basin train did not write.
func UseFolder(path string) (Folder, error) {
	disk, err := store.Open(path)
	if err != nil {
		return Folder{}, err
	}
	record := filepath.Join(disk.Path, recordFile.Name)
	if err = disk.Check(recordFile, weightsFile, startFile, splitFile, curveFile, figureFile); err == nil {
		if text, _ := os.ReadFile(record); formatOf(text) > formatVersion { // an absent one has no format
			err = fmt.Errorf("%s has format %d, and this basin writes format %d: use a newer basin or another --out", record, formatOf(text), formatVersion)
		}
	}
	if err != nil {
		disk.Close()
		return Folder{}, err
	}
	return Folder{Folder: disk, Replaces: store.Exists(record)}, nil
}
