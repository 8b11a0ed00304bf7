package bert

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/tensorfile"
)

// config is the part of config.json that matters here.
type config struct {
	Type       string  `json:"model_type"`
	Layers     int     `json:"num_hidden_layers"`
	Heads      int     `json:"num_attention_heads"`
	Width      int     `json:"hidden_size"`
	Inner      int     `json:"intermediate_size"`
	Vocabulary int     `json:"vocab_size"`
	Positions  int     `json:"max_position_embeddings"`
	Segments   int     `json:"type_vocab_size"`
	Activation string  `json:"hidden_act"`
	Eps        float32 `json:"layer_norm_eps"`
	Placing    string  `json:"position_embedding_type"`
	Decoder    bool    `json:"is_decoder"`
}

var activations = map[string]kernels.Activation{
	"gelu": kernels.GELU, "gelu_new": kernels.GELUTanh, "gelu_pytorch_tanh": kernels.GELUTanh,
	"relu": kernels.ReLU, "silu": kernels.SiLU, "swish": kernels.SiLU,
}

func readConfig(path string) (config, error) {
	c := config{Type: "bert", Segments: 2, Activation: "gelu", Eps: 1e-12, Placing: "absolute"}
	text, err := os.ReadFile(path)
	if err != nil {
		return c, err
	}
	err = json.Unmarshal(text, &c)
	switch _, known := activations[c.Activation]; {
	case err != nil:
	case c.Type != "bert" || c.Placing != "absolute" || c.Decoder:
		err = errors.New("this is not a BERT encoder with absolute positions")
	case !known:
		err = fmt.Errorf("hidden_act is %q, which this example lacks", c.Activation)
	case min(c.Layers, c.Heads, c.Width, c.Inner, c.Vocabulary, c.Positions, c.Segments) < 1 || c.Eps < 0:
		err = errors.New("a size is missing or negative")
	case c.Width%c.Heads != 0:
		err = fmt.Errorf("%d heads do not divide a width of %d", c.Heads, c.Width)
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// A Packer is kernels.Pack[float32], kernels.PackBFloat16 or kernels.PackInt8.
type Packer = func(w kernels.Matrix[float32], bias []float32, opts ...kernels.Option) *kernels.Packed[float32]

// Load reads a folder with config.json and model.safetensors, or its shards.
func Load(folder string, pack Packer) (*Model, error) {
	c, err := readConfig(filepath.Join(folder, "config.json"))
	if err != nil {
		return nil, err
	}
	file, err := tensorfile.Open(folder)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read

	r := newReader(file, pack)
	m := &Model{
		config:    c,
		words:     r.matrix("embeddings.word_embeddings.weight", c.Vocabulary, c.Width),
		positions: r.matrix("embeddings.position_embeddings.weight", c.Positions, c.Width),
		segments:  r.matrix("embeddings.token_type_embeddings.weight", c.Segments, c.Width),
		norm:      r.norm("embeddings.LayerNorm", c.Width),
	}
	for i := 0; i < c.Layers && r.err == nil; i++ {
		at := fmt.Sprintf("encoder.layer.%d.", i)
		m.layers = append(m.layers, layer{
			qkv:           r.dense(c.Width, c.Width, at+"attention.self.query", at+"attention.self.key", at+"attention.self.value"),
			mix:           r.dense(c.Width, c.Width, at+"attention.output.dense"),
			attentionNorm: r.norm(at+"attention.output.LayerNorm", c.Width),
			up:            r.dense(c.Inner, c.Width, at+"intermediate.dense"),
			down:          r.dense(c.Width, c.Inner, at+"output.dense"),
			outputNorm:    r.norm(at+"output.LayerNorm", c.Width),
		})
	}
	if r.err != nil {
		return nil, fmt.Errorf("%s: %w", folder, r.err)
	}
	return m, nil
}

// A reader keeps its first error, and reads nothing after that.
type reader struct {
	file   *tensorfile.File
	pack   Packer
	stored map[string]string // each tensor's name in the file
	err    error
}

func newReader(file *tensorfile.File, pack Packer) *reader {
	// A model with a head puts "bert." first, and old ones have other names for a norm's vectors.
	modern := strings.NewReplacer("LayerNorm.gamma", "LayerNorm.weight", "LayerNorm.beta", "LayerNorm.bias")
	r := &reader{file: file, pack: pack, stored: map[string]string{}}
	for _, tensor := range file.Tensors() {
		r.stored[modern.Replace(strings.TrimPrefix(tensor.Name, "bert."))] = tensor.Name
	}
	return r
}

func (r *reader) matrix(name string, rows, cols int) (m matrix) {
	if r.err == nil {
		m, r.err = tensorfile.Read[float32](r.file, cmp.Or(r.stored[name], name))
	}
	if r.err == nil && (m.Rows != rows || m.Cols != cols) {
		r.err = fmt.Errorf("%s is %d×%d, but config.json needs %d×%d", name, m.Rows, m.Cols, rows, cols)
	}
	return m
}

func (r *reader) norm(name string, width int) norm {
	return norm{r.matrix(name+".weight", 1, width).Data, r.matrix(name+".bias", 1, width).Data}
}

// dense packs layers that have the same input as one, with their outputs side by side.
func (r *reader) dense(outputs, inputs int, names ...string) *kernels.Packed[float32] {
	var w, bias []float32
	for _, name := range names {
		w = append(w, r.matrix(name+".weight", outputs, inputs).Data...)
		bias = append(bias, r.matrix(name+".bias", 1, outputs).Data...)
	}
	if r.err != nil {
		return nil
	}
	return r.pack(matrix{Rows: len(bias), Cols: inputs, Data: w, Stride: inputs}, bias)
}
