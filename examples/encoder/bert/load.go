package bert

import (
	"errors"
	"fmt"
	"strings"

	"github.com/basin/basin/examples/internal/pretrained"
	"github.com/basin/basin/kernels"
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

func (c *config) check() error {
	switch _, known := activations[c.Activation]; {
	case c.Type != "bert" || c.Placing != "absolute" || c.Decoder:
		return errors.New("this is not a BERT encoder with absolute positions")
	case !known:
		return fmt.Errorf("hidden_act is %q, which this example lacks", c.Activation)
	case min(c.Layers, c.Heads, c.Width, c.Inner, c.Vocabulary, c.Positions, c.Segments) < 1 || c.Eps < 0:
		return errors.New("a size is missing or negative")
	case c.Width%c.Heads != 0:
		return fmt.Errorf("%d heads do not divide a width of %d", c.Heads, c.Width)
	}
	return nil
}

// Load reads a folder with config.json and model.safetensors, or its shards.
func Load(folder string, pack pretrained.Packer) (*Model, error) {
	c := config{Type: "bert", Segments: 2, Activation: "gelu", Eps: 1e-12, Placing: "absolute"}
	if err := pretrained.ReadConfig(folder, &c, c.check); err != nil {
		return nil, err
	}
	// A model with a head puts "bert." first, and old ones have other names for a norm's vectors.
	modern := strings.NewReplacer("LayerNorm.gamma", "LayerNorm.weight", "LayerNorm.beta", "LayerNorm.bias")
	r, err := pretrained.Open(folder, pack, func(name string) string {
		return modern.Replace(strings.TrimPrefix(name, "bert."))
	})
	if err != nil {
		return nil, err
	}
	m := &Model{
		config:    c,
		words:     r.Matrix("embeddings.word_embeddings.weight", c.Vocabulary, c.Width),
		positions: r.Matrix("embeddings.position_embeddings.weight", c.Positions, c.Width),
		segments:  r.Matrix("embeddings.token_type_embeddings.weight", c.Segments, c.Width),
		norm:      readNorm(r, "embeddings.LayerNorm", c.Width),
	}
	for i := 0; i < c.Layers && !r.Failed(); i++ {
		at := fmt.Sprintf("encoder.layer.%d.", i)
		self := at + "attention.self."
		m.layers = append(m.layers, layer{
			qkv:           readDense(r, c.Width, c.Width, self+"query", self+"key", self+"value"),
			mix:           readDense(r, c.Width, c.Width, at+"attention.output.dense"),
			attentionNorm: readNorm(r, at+"attention.output.LayerNorm", c.Width),
			up:            readDense(r, c.Inner, c.Width, at+"intermediate.dense"),
			down:          readDense(r, c.Width, c.Inner, at+"output.dense"),
			outputNorm:    readNorm(r, at+"output.LayerNorm", c.Width),
		})
	}
	if err := r.Close(); err != nil {
		return nil, err
	}
	return m, nil
}

func readNorm(r *pretrained.Reader, name string, width int) norm {
	return norm{r.Vector(name+".weight", width), r.Vector(name+".bias", width)}
}

// readDense packs layers that have the same input as one.
func readDense(r *pretrained.Reader, outputs, inputs int, names ...string) *kernels.Packed[float32] {
	var w, bias []float32
	for _, name := range names {
		w = append(w, r.Matrix(name+".weight", outputs, inputs).Data...)
		bias = append(bias, r.Vector(name+".bias", outputs)...)
	}
	return r.Pack(inputs, w, bias)
}
