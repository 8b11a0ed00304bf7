// Package bert runs a BERT encoder from a Hugging Face folder. It is an example to
// copy from, and no part of basin's API.
package bert

import (
	"fmt"

	"github.com/basin/basin/examples/internal/pretrained"
	"github.com/basin/basin/kernels"
)

type matrix = kernels.Matrix[float32]

// A Model never changes, so many encoders can share one.
type Model struct {
	config
	words, positions, segments matrix
	norm                       norm
	layers                     []layer
}

type layer struct {
	qkv, mix, up, down        *kernels.Packed[float32]
	attentionNorm, outputNorm norm
}

type norm struct{ gain, bias []float32 }

// An Encoder is a model with the buffers of one goroutine.
type Encoder struct {
	*Model
	opts                              []kernels.Option
	x, change, qkv, attended, widened matrix
}

// NewEncoder passes the options to every kernel.
func (m *Model) NewEncoder(opts ...kernels.Option) *Encoder { return &Encoder{Model: m, opts: opts} }

// Encode returns the last hidden state of each token of one segment, a row for each. The
// result is valid until the next call. Only a longer text than any before allocates buffers.
func (e *Encoder) Encode(ids []int) (kernels.Matrix[float32], error) {
	n := len(ids)
	if n > e.Positions {
		return matrix{}, fmt.Errorf("there are %d tokens, but the model has %d positions", n, e.Positions)
	}
	pretrained.Resize(&e.x, n, e.Width)
	pretrained.Resize(&e.change, n, e.Width)
	pretrained.Resize(&e.qkv, n, 3*e.Width)
	pretrained.Resize(&e.attended, n, e.Width)
	pretrained.Resize(&e.widened, n, e.Inner)

	for i, id := range ids {
		if id < 0 || id >= e.Vocabulary {
			return matrix{}, fmt.Errorf("the id %d is outside the vocabulary of %d", id, e.Vocabulary)
		}
		copy(e.x.Row(i), e.words.Row(id))
		kernels.AddScaled(e.x.Row(i), 1, e.segments.Row(0), e.opts...)
		copy(e.change.Row(i), e.positions.Row(i))
	}
	e.addAndNormalize(e.norm)
	heads := kernels.Heads{Queries: e.Heads, Keys: e.Heads}
	third := func(i int) matrix { return e.qkv.Slice(0, n, i*e.Width, (i+1)*e.Width) }
	for _, l := range e.layers {
		l.qkv.Linear(e.qkv, e.x, e.opts...)
		kernels.Attention(e.attended, third(0), third(1), third(2), heads, e.opts...)
		l.mix.Linear(e.change, e.attended, e.opts...)
		e.addAndNormalize(l.attentionNorm)

		l.up.LinearActivate(e.widened, e.x, activations[e.Activation], e.opts...)
		l.down.Linear(e.change, e.widened, e.opts...)
		e.addAndNormalize(l.outputNorm)
	}
	return e.x, nil
}

func (e *Encoder) addAndNormalize(n norm) {
	kernels.AddScaled(e.x.Data, 1, e.change.Data, e.opts...)
	kernels.LayerNorm(e.x, e.x, n.gain, n.bias, e.Eps, e.opts...)
}
