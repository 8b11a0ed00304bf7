package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/basin/basin/examples/internal/pretrained"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/tensorfile"
)

// A model never changes once it is loaded, so all requests share it.
type model struct {
	encoding
	activation kernels.Activation
	layers     []*kernels.Packed[float32]
	widths     []int     // of the input and of each layer's output
	buffers    sync.Pool // of *buffers
}

// buffers has a matrix for each width, with room for a batch.
type buffers struct{ stages []kernels.Matrix[float32] }

const batch = 64

var activations = map[string]kernels.Activation{"relu": kernels.ReLU, "tanh": kernels.Tanh, "linear": kernels.Identity}

func load(folder, format string) (*model, error) {
	pack, err := pretrained.Format(format)
	if err != nil {
		return nil, err
	}
	file, err := tensorfile.Open(filepath.Join(folder, "weights.safetensors"))
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read

	metadata := file.Metadata()
	activation, known := activations[metadata["activation"]]
	if metadata["train_format"] != "1" || !known {
		return nil, fmt.Errorf("%s is not from a basin train that this example knows", folder)
	}
	m := &model{activation: activation}
	if err := json.Unmarshal([]byte(metadata["encoding"]), &m.encoding); err != nil {
		return nil, fmt.Errorf("the encoding in %s: %w", folder, err)
	}
	if err := m.readLayers(file, pack); err != nil {
		return nil, fmt.Errorf("%s: %w", folder, err)
	}
	return m, nil
}

func (m *model) readLayers(file *tensorfile.File, pack pretrained.Packer) error {
	m.widths = []int{m.inputs()}
	for i := 0; ; i += 2 { // torch.nn.Sequential numbers the activations too
		w, err := tensorfile.Read[float32](file, fmt.Sprintf("%d.weight", i))
		if errors.Is(err, tensorfile.ErrNotFound) && i > 0 {
			break
		} else if err != nil {
			return err
		}
		bias, err := tensorfile.Read[float32](file, fmt.Sprintf("%d.bias", i))
		if err != nil && !errors.Is(err, tensorfile.ErrNotFound) {
			return err
		}
		if w.Cols != m.widths[len(m.layers)] || bias.Data != nil && len(bias.Data) != w.Rows {
			return fmt.Errorf("the sizes of layer %d do not fit", i)
		}
		m.layers, m.widths = append(m.layers, pack(w, bias.Data)), append(m.widths, w.Rows)
	}
	if m.widths[len(m.layers)] != max(1, len(m.Target.Classes)) {
		return errors.New("the last layer does not fit the target")
	}
	return nil
}

// predict returns a class or a number for each row. Many goroutines may call it at once.
func (m *model) predict(rows []row) ([]answer, error) {
	b, reused := m.buffers.Get().(*buffers)
	if !reused {
		b = &buffers{}
		for _, width := range m.widths {
			b.stages = append(b.stages, kernels.NewMatrix[float32](batch, width))
		}
	}
	defer m.buffers.Put(b)

	answers := make([]answer, 0, len(rows))
	for rows := range slices.Chunk(rows, batch) {
		stage := func(i int) kernels.Matrix[float32] { return b.stages[i].Slice(0, len(rows), 0, m.widths[i]) }
		for i, r := range rows {
			if err := m.encode(stage(0).Row(i), r); err != nil {
				return nil, fmt.Errorf("row %d: %w", len(answers)+i+1, err)
			}
		}
		for i, layer := range m.layers {
			activation := m.activation
			if i == len(m.layers)-1 {
				activation = kernels.Identity
			}
			// The requests keep the cores busy, so a call needs no threads of its own.
			layer.LinearActivate(stage(i+1), stage(i), activation, kernels.Threads(1))
		}
		for i := range rows {
			a, err := m.decode(stage(len(m.layers)).Row(i))
			if err != nil {
				return nil, fmt.Errorf("row %d: %w", len(answers)+1, err)
			}
			answers = append(answers, a)
		}
	}
	return answers, nil
}
