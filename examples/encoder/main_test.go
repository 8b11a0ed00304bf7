package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/basin/basin/examples/encoder/bert"
	"github.com/basin/basin/examples/internal/modeltest"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

const (
	width, inner, heads, layers = 12, 20, 3, 2
	config                      = `{"num_hidden_layers": 2, "num_attention_heads": 3, "hidden_size": 12, "intermediate_size": 20,
		"vocab_size": 9, "max_position_embeddings": 6, "layer_norm_eps": 0.125}`
)

// reference is BERT by plain loops.
type reference struct{ modeltest.Weights }

func (r reference) dense(name string, outputs int, x []float64) (y []float64) {
	for j, bias := range r.Row(name+".bias", 1, outputs, 0) {
		y = append(y, bias+floats.Dot(x, r.Row(name+".weight", outputs, len(x), j)))
	}
	return y
}

func (r reference) addNorm(name string, x, change []float64) []float64 {
	y := floats.AddTo(make([]float64, width), x, change)
	mean, variance := stat.PopMeanVariance(y, nil)
	for j := range y {
		y[j] = (y[j]-mean)/math.Sqrt(variance+0.125)*r.Row(name+".weight", 1, width, 0)[j] + r.Row(name+".bias", 1, width, 0)[j]
	}
	return y
}

func (r reference) encode(ids ...int) (xs [][]float64) {
	for i, id := range ids {
		x := floats.AddTo(make([]float64, width), r.Row("embeddings.word_embeddings.weight", 9, width, id),
			r.Row("embeddings.token_type_embeddings.weight", 2, width, 0))
		xs = append(xs, r.addNorm("embeddings.LayerNorm", x, r.Row("embeddings.position_embeddings.weight", 6, width, i)))
	}
	for l := range layers {
		at := fmt.Sprintf("encoder.layer.%d.", l)
		var next [][]float64
		for _, x := range xs {
			x = r.addNorm(at+"attention.output.LayerNorm", x, r.dense(at+"attention.output.dense", width, r.attend(at+"attention.self.", x, xs)))
			z := r.dense(at+"intermediate.dense", inner, x)
			for j := range z {
				z[j] *= (1 + math.Erf(z[j]/math.Sqrt2)) / 2
			}
			next = append(next, r.addNorm(at+"output.LayerNorm", x, r.dense(at+"output.dense", width, z)))
		}
		xs = next
	}
	return xs
}

func (r reference) attend(at string, x []float64, others [][]float64) []float64 {
	const size = width / heads
	y := make([]float64, width)
	for j := 0; j < width; j += size {
		total := 0.0
		for _, other := range others {
			weight := math.Exp(floats.Dot(r.dense(at+"query", width, x)[j:j+size], r.dense(at+"key", width, other)[j:j+size]) / math.Sqrt(size))
			floats.AddScaled(y[j:j+size], weight, r.dense(at+"value", width, other)[j:j+size])
			total += weight
		}
		floats.Scale(1/total, y[j:j+size])
	}
	return y
}

// saveModel returns a folder, and the states that its model gives the ids 8 0 3 3 5.
func saveModel(t *testing.T, config string, rename func(string) string) (string, [][]float64) {
	r := reference{modeltest.Weights{}}
	states := r.encode(8, 0, 3, 3, 5)
	return r.Save(t, config, rename), states
}

func TestStatesAreThoseOfPlainLoops(t *testing.T) {
	old := strings.NewReplacer("LayerNorm.weight", "LayerNorm.gamma", "LayerNorm.bias", "LayerNorm.beta")
	for _, rename := range []func(string) string{strings.Clone, func(name string) string { return "bert." + old.Replace(name) }} {
		folder, states := saveModel(t, config, rename)
		var out bytes.Buffer
		if err := run(&out, "float32", []string{folder, "8", "0", "3", "3", "5"}); err != nil {
			t.Fatal(err)
		}
		lines := json.NewDecoder(&out)
		for i, want := range states {
			var got []float64
			if err := lines.Decode(&got); err != nil || !floats.EqualApprox(got, want, 1e-5) {
				t.Fatalf("token %d has %v, want %v (%v)", i, got, want, err)
			}
		}
	}
}

func TestSmallFormatsAreNearButNotTheSame(t *testing.T) {
	folder, states := saveModel(t, config, strings.Clone)
	args := []string{folder, "8", "0", "3", "3", "5"}
	for format, tolerance := range map[string]float64{"bfloat16": 0.02, "int8": 0.05} {
		var out bytes.Buffer
		var got []float64
		if err := errors.Join(run(&out, format, args), json.NewDecoder(&out).Decode(&got)); err != nil {
			t.Fatal(err)
		}
		if off := floats.Distance(got, states[0], math.Inf(1)); !(1e-5 < off && off < tolerance) {
			t.Errorf("%s is off by %g", format, off)
		}
	}
	if err := run(io.Discard, "int4", args); err == nil || !strings.Contains(err.Error(), `"int4"`) {
		t.Errorf("an unknown format gets %v", err)
	}
}

func TestAnEncoderKeepsItsBitsAfterOtherTexts(t *testing.T) {
	folder, _ := saveModel(t, config, strings.Clone)
	model, err := bert.Load(folder, kernels.Pack[float32])
	if err != nil {
		t.Fatal(err)
	}
	encoder := model.NewEncoder()
	for _, before := range [][]int{nil, {1}, {1, 2, 3, 4, 5, 6}} {
		_, errBefore := encoder.Encode(before)
		states, err := encoder.Encode([]int{4, 7, 1})
		if got := asmtest.Hash(states.Data); errBefore != nil || err != nil || got != "362c1c902f96a954" {
			t.Errorf("after %v the hash is %s (%v, %v)", before, got, errBefore, err)
		}
	}
}

func TestMistakesAreErrors(t *testing.T) {
	for _, c := range []struct{ setting, ids, want string }{
		{`"model_type": "roberta"`, "1", "not a BERT encoder"},
		{`"hidden_act": "mish"`, "1", `"mish"`},
		{`"num_attention_heads": 0`, "1", "a size is missing"},
		{`"num_attention_heads": 5`, "1", "5 heads"},
		{`"num_hidden_layers": 1000000000`, "1", "encoder.layer.2.attention.self.query.weight"},
		{`"intermediate_size": 21`, "1", "is 20×12, but config.json needs 21×12"},
		{`"hidden_size": "12"`, "1", "config.json"},
		{`"other": 1`, "9", "outside the vocabulary"},
		{`"other": 1`, "1 1 1 1 1 1 1", "7 tokens"},
		{`"other": 1`, "hello", "not a token id"},
	} {
		folder, _ := saveModel(t, strings.Replace(config, "}", ","+c.setting+"}", 1), strings.Clone)
		if err := run(io.Discard, "float32", append([]string{folder}, strings.Fields(c.ids)...)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with the ids %s: got %v, want %q", c.setting, c.ids, err, c.want)
		}
	}
}
