package train

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/store"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
	"github.com/basin/basin/tensorfile"
)

// Model is the network in a training folder, with all that it needs to read new rows.
type Model struct {
	Dir string
	Origin
	Settings Settings
	Network  sgd.Network
	Weights  []float32
	Encoding *dataset.Encoding
	// Schema is nil if the first release wrote the folder.
	Schema *dataset.Schema

	record      *record
	weightsHash string
	seen        history // once it has been read or recalled
}

// Load reads a folder that any release of basin train wrote.
func Load(dir string) (*Model, error) {
	m, err := load(dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return m, nil
}

func load(dir string) (*Model, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, errors.New("there is no such folder: name one that basin train wrote")
	}
	text, err := store.ReadFile(dir, recordName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the folder has no %s: name one that basin train wrote", recordName)
	} else if err != nil {
		return nil, err
	}
	r, err := parseRecord(text)
	if err != nil {
		return nil, err
	}
	m := &Model{Dir: dir, Origin: r.Origin, Settings: r.Settings, Encoding: r.Encoding, Schema: r.Schema, record: r}
	if m.Network, err = r.Settings.network(r.Widths); err == nil {
		err = m.checkEnds()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", recordName, err)
	}
	if m.weightsHash, err = m.verify(weightsName); err != nil {
		return nil, err
	}
	f, err := tensorfile.Open(store.Locate(dir, weightsName))
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read from
	return m, m.readWeights(f)
}

// verify returns the hash of one of the model's files, which must be that in its record if there is one.
func (m *Model) verify(name string) (string, error) {
	hash, err := store.Hash(store.Locate(m.Dir, name))
	if want := m.record.Hashes[name]; err == nil && want != "" && hash != want {
		err = fmt.Errorf("%s is damaged, or has changed since the training: its hash is not the one in %s",
			name, recordName)
	}
	return hash, err
}

// checkEnds checks the network's inputs and outputs against the encoding.
func (m *Model) checkEnds() error {
	target, outputs := m.Encoding.Target, 1
	if m.Settings.Task == classes {
		outputs = len(target.Classes)
	}
	if widths := m.Network.Widths; widths[0] != m.Encoding.Inputs() || widths[len(widths)-1] != outputs || (m.Settings.Task == classes) != (target.Mean == nil) {
		return fmt.Errorf("the widths %v do not suit the encoding", widths)
	}
	return nil
}

// readWeights is the inverse of writeWeights. It uses every tensor of the file, or fails.
func (m *Model) readWeights(f *tensorfile.File) error {
	errMismatch := fmt.Errorf("%s and %s are not from the same run", weightsName, recordName)
	encoding := mustJSON(m.Encoding)
	// Weights that another program has saved again lack the metadata.
	if saved, ok := f.Metadata()["encoding"]; ok && (saved != string(encoding) || f.Metadata()["activation"] != m.Settings.Activation) {
		return errMismatch
	}
	if format, _ := strconv.Atoi(f.Metadata()["train_format"]); format > weightsFormat {
		return errMismatch
	}
	shapes, widths := map[string][]int{}, m.Network.Widths
	for i := range len(widths) - 1 {
		if shapes[layerName(i)] = []int{widths[i+1], widths[i]}; m.Network.Bias {
			shapes[biasName(i)] = []int{widths[i+1]}
		}
	}
	tensors := f.Tensors()
	if len(tensors) != len(shapes) || slices.ContainsFunc(tensors, func(t tensorfile.Info) bool {
		return shapes[t.Name] == nil || !slices.Equal(t.Shape, shapes[t.Name])
	}) {
		return errMismatch
	}
	m.Weights = make([]float32, m.Network.Dim())
	for i, layer := range sgd.Layers(m.Network, m.Weights) {
		matrix, bias := splitLayer(layer, widths[i])
		if err := readInto(matrix, f, layerName(i)); err != nil {
			return err
		}
		if err := readInto(bias, f, biasName(i)); err != nil {
			return err
		}
	}
	return nil
}

// readInto fills a matrix, unless it is empty, from a tensor of as many elements.
func readInto(m kernels.Matrix[float32], f *tensorfile.File, name string) error {
	if m.Cols == 0 {
		return nil
	}
	saved, err := tensorfile.Read[float32](f, name)
	for i := 0; i < m.Rows && err == nil; i++ {
		copy(m.Row(i), saved.Data[i*m.Cols:])
	}
	return err
}
