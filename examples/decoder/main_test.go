package main

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/examples/decoder/llama"
	"github.com/basin/basin/examples/internal/modeltest"
	"github.com/basin/basin/examples/internal/pretrained"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/internal/option"
	"github.com/basin/basin/kernels"
)

const (
	width, inner, heads, keyHeads, size, layers, vocabulary = 12, 20, 4, 2, 6, 2, 11

	config = `{"model_type": "llama", "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2,
		"head_dim": 6, "hidden_size": 12, "intermediate_size": 20, "vocab_size": 11, "max_position_embeddings": 300,
		"rms_norm_eps": 0.125, "rope_theta": 50, "rope_scaling": null, "eos_token_id": null}`
)

// reference is Llama by plain loops, with no cache.
type reference struct {
	modeltest.Weights
	head string
}

func (r reference) dense(name string, outputs int, x []float64) (y []float64) {
	for j := range outputs {
		y = append(y, floats.Dot(x, r.Row(name+".weight", outputs, len(x), j)))
	}
	return y
}

func (r reference) norm(name string, x []float64) []float64 {
	y := floats.MulTo(make([]float64, width), x, r.Row(name+".weight", 1, width, 0))
	floats.Scale(1/math.Sqrt(floats.Dot(x, x)/width+0.125), y)
	return y
}

func rotated(x []float64, position int) []float64 {
	for head := range slices.Chunk(x, size) {
		for j := range size / 2 {
			sin, cos := math.Sincos(float64(position) * math.Pow(50, -2*float64(j)/size))
			head[j], head[j+size/2] = head[j]*cos-head[j+size/2]*sin, head[j]*sin+head[j+size/2]*cos
		}
	}
	return x
}

// attend is for the last of the normalized tokens.
func (r reference) attend(at string, xs [][]float64) []float64 {
	q, y := rotated(r.dense(at+"q_proj", heads*size, xs[len(xs)-1]), len(xs)-1), make([]float64, heads*size)
	for h := range heads {
		total, shared := 0.0, h*keyHeads/heads*size
		for position, x := range xs {
			k, v := rotated(r.dense(at+"k_proj", keyHeads*size, x), position), r.dense(at+"v_proj", keyHeads*size, x)
			weight := math.Exp(floats.Dot(q[h*size:][:size], k[shared:][:size]) / math.Sqrt(size))
			floats.AddScaled(y[h*size:][:size], weight, v[shared:][:size])
			total += weight
		}
		floats.Scale(1/total, y[h*size:][:size])
	}
	return r.dense(at+"o_proj", width, y)
}

func (r reference) logits(ids []int) []float64 {
	var xs [][]float64
	for _, id := range ids {
		xs = append(xs, slices.Clone(r.Row("model.embed_tokens.weight", vocabulary, width, id)))
	}
	for l := range layers {
		at := fmt.Sprintf("model.layers.%d.", l)
		var seen [][]float64
		for _, x := range xs {
			seen = append(seen, r.norm(at+"input_layernorm", x))
			floats.Add(x, r.attend(at+"self_attn.", seen))
			normalized := r.norm(at+"post_attention_layernorm", x)
			z := r.dense(at+"mlp.up_proj", inner, normalized)
			for j, gate := range r.dense(at+"mlp.gate_proj", inner, normalized) {
				z[j] *= gate / (1 + math.Exp(-gate))
			}
			floats.Add(x, r.dense(at+"mlp.down_proj", width, z))
		}
	}
	return r.dense(r.head, vocabulary, r.norm("model.norm", xs[len(xs)-1]))
}

// saveModel returns a model and its folder. setting, if any, overrides the config.
func saveModel(t *testing.T, head, setting string) (reference, string) {
	r := reference{modeltest.Weights{}, head}
	r.logits([]int{0})
	if setting != "" {
		setting = "," + setting
	}
	return r, r.Save(t, strings.Replace(config, "}", setting+"}", 1), strings.Clone)
}

func load(t *testing.T, folder, format string) *llama.Model {
	pack, _ := pretrained.Format(format)
	model, err := llama.Load(folder, pack)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func feed(t *testing.T, decoder *llama.Decoder, ids []int) []float32 {
	logits, err := decoder.Feed(ids)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Clone(logits)
}

func TestLogitsAreThoseOfPlainLoops(t *testing.T) {
	ids := []int{8, 0, 3, 3, 10}
	errors := map[string][2]float64{"float32": {0, 1e-5}, "bfloat16": {1e-4, 0.05}, "int8": {1e-4, 0.1}}
	for setting, head := range map[string]string{
		"": "lm_head", `"tie_word_embeddings": true`: "model.embed_tokens",
		`"rope_theta": 7, "rope_parameters": {"rope_type": "default", "rope_theta": 50}`: "lm_head",
	} {
		r, folder := saveModel(t, head, setting)
		want := r.logits(ids)
		for format, within := range errors {
			off := 0.0
			for id, logit := range feed(t, load(t, folder, format).NewDecoder(), ids) {
				off = max(off, math.Abs(float64(logit)-want[id]))
			}
			if !(within[0] <= off && off < within[1]) {
				t.Errorf("%s with the setting %s is off by %g", format, setting, off)
			}
		}
	}
}

func TestItPrintsGreedyTokensUntilTheEnd(t *testing.T) {
	r, _ := saveModel(t, "lm_head", "")
	ids := []int{1, 4}
	for range 9 {
		ids = append(ids, floats.MaxIdx(r.logits(ids)))
	}
	greedy := ids[2:]
	for setting, want := range map[string][]int{
		"": greedy, fmt.Sprint(`"eos_token_id": `, greedy[0]): greedy[:1],
		fmt.Sprintf(`"eos_token_id": [99, %d]`, greedy[3]): greedy[:slices.Index(greedy, greedy[3])+1],
	} {
		_, folder := saveModel(t, "lm_head", setting)
		var out bytes.Buffer
		err := run(&out, "float32", len(greedy), []string{folder, "1", "4"})
		if err != nil || out.String() != strings.Trim(fmt.Sprint(want), "[]")+"\n" {
			t.Errorf("with the setting %s it prints %q, want %v (%v)", setting, &out, want, err)
		}
	}
}

func TestLogitsHaveTheSameBitsHoweverTheTextIsFed(t *testing.T) {
	_, folder := saveModel(t, "lm_head", "")
	ids := make([]int, 270)
	for i := range ids {
		ids[i] = (i*i + i/5) % vocabulary
	}
	hashes := map[string]string{"float32": "507b789340f298fb", "bfloat16": "d6bf14d9dfa9ae11", "int8": "55d3e292ea8ccdfd"}
	for format, want := range hashes {
		model := load(t, folder, format)
		for _, p := range asm.Usable() {
			decoder := model.NewDecoder(kernels.Option(option.MaxPath(p)))
			for _, chunk := range []int{len(ids), 1, 29} {
				decoder.Rewind(0)
				var logits []float32
				for part := range slices.Chunk(ids, chunk) {
					logits = feed(t, decoder, part)
				}
				if got := asmtest.Hash(logits); got != want {
					t.Errorf("%s on %v, %d tokens at a time, has the hash %s, want %s", format, p, chunk, got, want)
				}
			}
		}
	}
}

func TestMistakesAreErrors(t *testing.T) {
	for _, c := range []struct{ setting, ids, want string }{
		{`"model_type": "gemma"`, "1", "this model_type"},
		{`"hidden_act": "gelu"`, "1", "this hidden_act"},
		{`"rope_scaling": {"rope_type": "llama3", "factor": 8}`, "1", "this rope_scaling"},
		{`"rope_scaling": {"type": "linear", "factor": 2}`, "1", "this rope_scaling"},
		{`"rope_parameters": {"rope_type": "yarn"}`, "1", "this rope_parameters"},
		{`"partial_rotary_factor": 0.5`, "1", "this partial_rotary_factor"},
		{`"attention_bias": true`, "1", "this attention_bias"},
		{`"mlp_bias": true`, "1", "this mlp_bias"},
		{`"sliding_window": 4`, "1", "this sliding_window"},
		{`"quantization_config": {"bits": 4}`, "1", "this quantization_config"},
		{`"num_attention_heads": 0`, "1", "a size is missing"},
		{`"num_key_value_heads": 3`, "1", "3 heads of keys"},
		{`"head_dim": 5`, "1", "odd size"},
		{`"head_dim": null, "rope_theta": 0`, "1", "rope_theta"},
		{`"head_dim": 2000000`, "1", "q_proj.weight is 24×12"},
		{`"num_hidden_layers": 1000000000`, "1", "layers.2.self_attn.q_proj.weight"},
		{`"eos_token_id": "2"`, "1", "config.json"},
		{`"max_position_embeddings": 3`, "1 1 1", "4 tokens"},
		{"", "11", "outside the vocabulary"},
		{"", "hello", "not a token id"},
		{"", "", "usage"},
	} {
		_, folder := saveModel(t, "lm_head", c.setting)
		err := run(io.Discard, "float32", 2, append([]string{folder}, strings.Fields(c.ids)...))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with the ids %s: got %v, want %q", c.setting, c.ids, err, c.want)
		}
	}
}
