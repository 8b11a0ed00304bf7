// Package bert runs a BERT encoder from a Hugging Face folder. It is an example to
// copy from, and no part of basin's API.
package bert

import (
	"fmt"
	"math"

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
	opts                                      []kernels.Option
	x, change, qkv, scores, attended, widened matrix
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
	resize(&e.x, n, e.Width)
	resize(&e.change, n, e.Width)
	resize(&e.qkv, n, 3*e.Width)
	resize(&e.scores, n, n)
	resize(&e.attended, n, e.Width)
	resize(&e.widened, n, e.Inner)

	for i, id := range ids {
		if id < 0 || id >= e.Vocabulary {
			return matrix{}, fmt.Errorf("the id %d is outside the vocabulary of %d", id, e.Vocabulary)
		}
		copy(e.x.Row(i), e.words.Row(id))
		kernels.AddScaled(e.x.Row(i), 1, e.segments.Row(0), e.opts...)
		copy(e.change.Row(i), e.positions.Row(i))
	}
	e.addAndNormalize(e.norm)
	for _, l := range e.layers {
		l.qkv.Linear(e.qkv, e.x, e.opts...)
		e.attend()
		l.mix.Linear(e.change, e.attended, e.opts...)
		e.addAndNormalize(l.attentionNorm)

		l.up.LinearActivate(e.widened, e.x, activations[e.Activation], e.opts...)
		l.down.Linear(e.change, e.widened, e.opts...)
		e.addAndNormalize(l.outputNorm)
	}
	return e.x, nil
}

// attend is softmax(q·kᵀ/√size)·v for each head, on its columns where they lie.
func (e *Encoder) attend() {
	size := e.Width / e.Heads
	head := func(m matrix, i int) matrix { return m.Slice(0, m.Rows, i*size, (i+1)*size) }
	scale := float32(1 / math.Sqrt(float64(size)))
	for h := range e.Heads {
		q, k, v := head(e.qkv, h), head(e.qkv, e.Heads+h), head(e.qkv, 2*e.Heads+h)
		kernels.Gemm(kernels.NoTrans, kernels.Trans, scale, q, k, 0, e.scores, e.opts...)
		kernels.Softmax(e.scores, e.scores, e.opts...)
		kernels.Gemm(kernels.NoTrans, kernels.NoTrans, 1, e.scores, v, 0, head(e.attended, h), e.opts...)
	}
}

func (e *Encoder) addAndNormalize(n norm) {
	kernels.AddScaled(e.x.Data, 1, e.change.Data, e.opts...)
	kernels.LayerNorm(e.x, e.x, n.gain, n.bias, e.Eps, e.opts...)
}

func resize(m *matrix, rows, cols int) {
	if cap(m.Data) < rows*cols {
		m.Data = make([]float32, rows*cols)
	}
	*m = matrix{Rows: rows, Cols: cols, Data: m.Data[:rows*cols], Stride: cols}
}
