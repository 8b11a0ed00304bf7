package llama

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/basin/basin/examples/internal/pretrained"
	"github.com/basin/basin/kernels"
)

// config is the part of config.json that matters here.
type config struct {
	Type       string   `json:"model_type"`
	Layers     int      `json:"num_hidden_layers"`
	Heads      int      `json:"num_attention_heads"`
	KeyHeads   int      `json:"num_key_value_heads"`
	HeadSize   int      `json:"head_dim"`
	Width      int      `json:"hidden_size"`
	Inner      int      `json:"intermediate_size"`
	Vocabulary int      `json:"vocab_size"`
	Positions  int      `json:"max_position_embeddings"`
	Activation string   `json:"hidden_act"`
	Eps        float32  `json:"rms_norm_eps"`
	Tied       bool     `json:"tie_word_embeddings"`
	Ends       tokenIDs `json:"eos_token_id"`

	// Version 5 of transformers has moved the first two into the third.
	rope
	Scaling    *rope `json:"rope_scaling"`
	Parameters rope  `json:"rope_parameters"`

	AttentionBias bool `json:"attention_bias"`
	MLPBias       bool `json:"mlp_bias"`
	Window        any  `json:"sliding_window"`
	Quantization  any  `json:"quantization_config"`
}

type rope struct {
	Kind    string  `json:"rope_type"`
	OldKind string  `json:"type"`
	Theta   float64 `json:"rope_theta"`
	Share   float64 `json:"partial_rotary_factor"`
}

func (r *rope) isPlain() bool {
	return r == nil || cmp.Or(r.Kind, r.OldKind, "default") == "default" && cmp.Or(r.Share, 1) == 1
}

// tokenIDs is written as one id or as a list.
type tokenIDs []int

func (ids *tokenIDs) UnmarshalJSON(text []byte) error {
	if text[0] != '[' && string(text) != "null" {
		text = fmt.Appendf(nil, "[%s]", text)
	}
	return json.Unmarshal(text, (*[]int)(ids))
}

// complete fills in what follows from other settings, and refuses what is not implemented.
func (c *config) complete() error {
	for _, setting := range []struct {
		name        string
		implemented bool
	}{
		{"model_type", c.Type == "llama"}, {"hidden_act", c.Activation == "silu"},
		{"rope_scaling", c.Scaling.isPlain()}, {"rope_parameters", c.Parameters.isPlain()},
		{"partial_rotary_factor", c.isPlain()}, {"attention_bias", !c.AttentionBias}, {"mlp_bias", !c.MLPBias},
		{"sliding_window", c.Window == nil}, {"quantization_config", c.Quantization == nil},
	} {
		if !setting.implemented {
			return fmt.Errorf("this example runs plain Llama models, and does not implement this %s", setting.name)
		}
	}
	c.KeyHeads, c.HeadSize = cmp.Or(c.KeyHeads, c.Heads), cmp.Or(c.HeadSize, c.Width/max(c.Heads, 1))
	c.Theta = cmp.Or(c.Parameters.Theta, c.Theta)
	switch {
	case min(c.Layers, c.Heads, c.KeyHeads, c.HeadSize, c.Width, c.Inner, c.Vocabulary, c.Positions) < 1:
		return errors.New("a size is missing or negative")
	case c.Eps < 0 || c.Theta < 1:
		return errors.New("rms_norm_eps is negative, or rope_theta below 1")
	case c.Heads%c.KeyHeads != 0:
		return fmt.Errorf("%d heads of keys do not divide %d of queries", c.KeyHeads, c.Heads)
	case c.HeadSize%2 != 0:
		return fmt.Errorf("a head has the odd size %d", c.HeadSize)
	}
	return nil
}

// frequencies is theta^(-2j/size) for each pair j of a head. math.Pow differs between platforms.
func (c *config) frequencies() []float64 {
	logTheta, f := []float64{c.Theta}, make([]float64, c.HeadSize/2)
	kernels.Log(logTheta, logTheta)
	for j := range f {
		f[j] = float64(-j) / float64(len(f))
	}
	kernels.Scale(f, logTheta[0], f)
	kernels.Exp(f, f)
	return f
}

// Load reads a folder with config.json and model.safetensors, or its shards.
func Load(folder string, pack pretrained.Packer) (*Model, error) {
	c := config{Activation: "silu", Eps: 1e-6, Positions: 2048, rope: rope{Theta: 10000}}
	if err := pretrained.ReadConfig(folder, &c, c.complete); err != nil {
		return nil, err
	}
	r, err := pretrained.Open(folder, pack, func(name string) string { return strings.TrimPrefix(name, "model.") })
	if err != nil {
		return nil, err
	}
	m := &Model{config: c}
	m.words, m.norm = r.Matrix("embed_tokens.weight", c.Vocabulary, c.Width), r.Vector("norm.weight", c.Width)
	head := m.words
	if !c.Tied {
		head = r.Matrix("lm_head.weight", c.Vocabulary, c.Width)
	}
	m.head = r.Pack(c.Width, head.Data, nil)
	for i := 0; i < c.Layers && !r.Failed(); i++ {
		m.layers = append(m.layers, c.readLayer(r, fmt.Sprintf("layers.%d.", i)))
	}
	if err := r.Close(); err != nil {
		return nil, err
	}
	m.frequencies = c.frequencies()
	return m, nil
}

func (c *config) readLayer(r *pretrained.Reader, at string) layer {
	read := func(name string, outputs, inputs int) []float32 {
		return r.Matrix(at+name+"_proj.weight", outputs, inputs).Data
	}
	queries, keys := c.Heads*c.HeadSize, c.KeyHeads*c.HeadSize
	q := read("self_attn.q", queries, c.Width)
	k, v := read("self_attn.k", keys, c.Width), read("self_attn.v", keys, c.Width)
	return layer{
		attentionNorm: r.Vector(at+"input_layernorm.weight", c.Width),
		qkv:           r.Pack(c.Width, slices.Concat(q, k, v), nil),
		mix:           r.Pack(queries, read("self_attn.o", c.Width, queries), nil),
		gateNorm:      r.Vector(at+"post_attention_layernorm.weight", c.Width),
		gate:          r.Pack(c.Width, read("mlp.gate", c.Inner, c.Width), nil),
		up:            r.Pack(c.Width, read("mlp.up", c.Inner, c.Width), nil),
		down:          r.Pack(c.Inner, read("mlp.down", c.Width, c.Inner), nil),
	}
}
