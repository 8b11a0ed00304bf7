package train

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/store"
	"github.com/basin/basin/internal/source"
)

// defaultParent holds the folders of runs that name none.
const defaultParent = "results-train"

// The files of a training folder.
const (
	weightsName = "weights.safetensors"
	startName   = "start.safetensors"
	seenName    = "seen.bin"
	splitName   = "split.csv"
	curveName   = "curve.csv"
	figureName  = "curve.svg"
	recordName  = "train.json"
)

// fileNames are in the order of writing.
var fileNames = []string{weightsName, startName, seenName, splitName, curveName, figureName, recordName}

// Files returns the paths of the files that a model in dir has.
func Files(dir string) (paths []string) {
	for _, name := range fileNames {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// Folder is where a run will be saved. It is locked before training, so that a
// place that is taken or cannot be written costs no time.
type Folder struct {
	*store.Folder
	set   store.Set
	found []byte // its train.json when it was opened
}

// OpenFolder makes or reuses the folder at path, or if that is empty makes a new one, named after the first
// of the files that the run reads. It refuses one in which saving would replace a file of the user's.
func OpenFolder(path string, inputs []string) (f *Folder, err error) {
	f = &Folder{set: store.Set{Name: "train", Inputs: inputs}}
	if path == "" {
		f.Folder, err = store.OpenNew(filepath.Join(defaultParent, source.Stem(inputs[0])))
	} else {
		f.Folder, err = store.Open(path)
	}
	if err != nil {
		return nil, err
	}
	f.found = f.recordText()
	if format := formatOf(f.found); format > formatVersion {
		err = fmt.Errorf("%s has format %d, and this basin writes format %d: use a newer basin or another --out",
			filepath.Join(f.Path, recordName), format, formatVersion)
	} else {
		err = f.set.Check(f.Path, f.files(nil)...)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *Folder) recordText() []byte {
	text, _ := store.ReadFile(f.Path, recordName) // what cannot be read is no record
	return text
}

// HoldsModel reports whether the folder had a model when it was opened.
func (f *Folder) HoldsModel() bool { return formatOf(f.found) > 0 }

// files returns the folder's files with the given contents.
func (f *Folder) files(contents map[string]func(io.Writer) error) (files []store.File) {
	claim := store.Unclaimed
	if f.HoldsModel() {
		claim = store.Unhashed
	}
	for _, name := range fileNames {
		files = append(files, store.File{Name: name, Claim: claim, Write: contents[name]})
	}
	return files
}

// Admit refuses to put the problem's weights in the place of others, unless force is set or it goes on from them.
func (f *Folder) Admit(p *Problem, force bool) error {
	// Without locks, another process may save a model here during the training.
	f.set.Allow = func() error {
		if bytes.Equal(f.recordText(), f.found) {
			return nil
		}
		return f.checkIsRepeat(p)
	}
	if force || p.from != nil && store.SameFile(p.from.Dir, f.Path) {
		return nil
	}
	return f.checkIsRepeat(p)
}

// checkIsRepeat is nil if the folder has no weights, or those that training on p gives.
func (f *Folder) checkIsRepeat(p *Problem) error {
	if info, err := os.Stat(store.Locate(f.Path, weightsName)); err != nil || info.Size() == 0 {
		return nil //nolint:nilerr // there are no weights to lose
	}
	reasons := []string{"it has weights and no sound " + recordName}
	if r, err := parseRecord(f.recordText()); err == nil {
		reasons = settingsDifferences(r.Settings, p.settings)
		if !p.hasInputsOf(r, f.Path) {
			reasons = slices.Insert(reasons, 0, "its data, its split or its starting weights differ")
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	return fmt.Errorf("%s holds another model: %s. Choose another --out, or replace it with --force",
		f.Path, strings.Join(reasons, "; "))
}

func settingsDifferences(there, here Settings) (reasons []string) {
	values := func(s Settings) (byKey map[string]json.RawMessage) {
		_ = json.Unmarshal(mustJSON(s), &byKey) // it is an object
		return byKey
	}
	a, b := values(there), values(here)
	keys := maps.Clone(a)
	maps.Copy(keys, b)
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if !bytes.Equal(a[key], b[key]) {
			reasons = append(reasons, fmt.Sprintf("%s is %s there and %s here", key, mustJSON(a[key]), mustJSON(b[key])))
		}
	}
	return reasons
}

// hasInputsOf reports whether the problem has the rows of the model in dir. Without
// a fingerprint, the proof is that the model has its recorded losses on them.
func (p *Problem) hasInputsOf(r *record, dir string) bool {
	if r.Fingerprint != "" {
		return r.Fingerprint == p.fingerprint
	}
	m, err := Load(dir)
	return err == nil && bytes.Equal(mustJSON(m.Encoding), mustJSON(p.encoding)) && m.Network.Loss == p.network.Loss &&
		m.hasLossesOn(p.train, p.test, p.threads)
}
