// Package llama runs a Llama language model from a Hugging Face folder. It is an example to
// copy from, and no part of basin's API.
package llama

import (
	"errors"
	"fmt"
	"slices"

	"github.com/basin/basin/examples/internal/pretrained"
	"github.com/basin/basin/kernels"
)

type matrix = kernels.Matrix[float32]

// A Model never changes, so many decoders can share one.
type Model struct {
	config
	words       matrix
	frequencies []float64
	layers      []layer
	norm        []float32
	head        *kernels.Packed[float32]
}

type layer struct {
	attentionNorm, gateNorm  []float32
	qkv, mix, gate, up, down *kernels.Packed[float32]
}

// IsEnd reports whether a token ends a text.
func (m *Model) IsEnd(id int) bool { return slices.Contains(m.Ends, id) }

// A Decoder is a model with one text, and the buffers of one goroutine.
type Decoder struct {
	*Model
	opts   []kernels.Option
	tokens int
	caches []cache // of each layer

	x, change, qkv, attended, gates, widened, logits matrix
}

// A cache has a row of keys and one of values for each token so far.
type cache struct{ keys, values []float32 }

// NewDecoder passes the options to every kernel.
func (m *Model) NewDecoder(opts ...kernels.Option) *Decoder {
	return &Decoder{Model: m, opts: opts, caches: make([]cache, m.Layers)}
}

// Rewind forgets all but the first n tokens.
func (d *Decoder) Rewind(n int) { d.tokens = min(d.tokens, n) }

// Feed adds tokens to the text, and returns the logits of the next one, which are valid until the
// next call. Their bits do not depend on how the text was cut into calls.
func (d *Decoder) Feed(ids []int) ([]float32, error) {
	switch total := d.tokens + len(ids); {
	case len(ids) == 0:
		return nil, errors.New("there are no tokens")
	case total > d.Positions:
		return nil, fmt.Errorf("there are %d tokens, but the model has %d positions", total, d.Positions)
	}
	d.resize(len(ids))
	for i, id := range ids {
		if id < 0 || id >= d.Vocabulary {
			return nil, fmt.Errorf("the id %d is outside the vocabulary of %d", id, d.Vocabulary)
		}
		copy(d.x.Row(i), d.words.Row(id))
	}
	heads := kernels.Heads{Queries: d.Heads, Keys: d.KeyHeads, Causal: true}
	for i, l := range d.layers {
		l.qkv.Linear(d.qkv, d.normalized(l.attentionNorm), d.opts...)
		q, k, v := d.remember(&d.caches[i])
		if i == len(d.layers)-1 { // from here on, only the last token matters
			copy(d.x.Row(0), d.x.Row(q.Rows-1))
			d.resize(1)
			q = q.Slice(q.Rows-1, q.Rows, 0, q.Cols)
		}
		kernels.Attention(d.attended, q, k, v, heads, d.opts...)
		d.addLayer(l.mix, d.attended)

		x := d.normalized(l.gateNorm)
		l.gate.LinearActivate(d.gates, x, kernels.SiLU, d.opts...)
		l.up.Linear(d.widened, x, d.opts...)
		kernels.Mul(d.widened.Data, d.widened.Data, d.gates.Data, d.opts...)
		d.addLayer(l.down, d.widened)
	}
	d.tokens += len(ids)
	d.head.Linear(d.logits, d.normalized(d.norm), d.opts...)
	return d.logits.Data, nil
}

// remember gives the new queries and keys their positions, and adds the keys and values to the
// cache. It returns the queries, and all of the cache.
func (d *Decoder) remember(c *cache) (q, k, v matrix) {
	n, queries, keys := d.qkv.Rows, d.Heads*d.HeadSize, d.KeyHeads*d.HeadSize
	qk := d.qkv.Slice(0, n, 0, queries+keys)
	kernels.Rotary(qk, qk, d.frequencies, d.tokens, d.opts...)
	c.keys, c.values = c.keys[:d.tokens*keys], c.values[:d.tokens*keys]
	for i := range n {
		c.keys = append(c.keys, qk.Row(i)[queries:]...)
		c.values = append(c.values, d.qkv.Row(i)[queries+keys:]...)
	}
	q = qk.Slice(0, n, 0, queries)
	return q, kernels.MatrixOf(d.tokens+n, keys, c.keys), kernels.MatrixOf(d.tokens+n, keys, c.values)
}

// normalized is valid until the next addLayer.
func (d *Decoder) normalized(gain []float32) matrix {
	kernels.RMSNorm(d.change, d.x, gain, d.Eps, d.opts...)
	return d.change
}

func (d *Decoder) addLayer(l *kernels.Packed[float32], input matrix) {
	l.Linear(d.change, input, d.opts...)
	kernels.AddScaled(d.x.Data, 1, d.change.Data, d.opts...)
}

func (d *Decoder) resize(tokens int) {
	pretrained.Resize(&d.x, tokens, d.Width)
	pretrained.Resize(&d.change, tokens, d.Width)
	pretrained.Resize(&d.qkv, tokens, (d.Heads+2*d.KeyHeads)*d.HeadSize)
	pretrained.Resize(&d.attended, tokens, d.Heads*d.HeadSize)
	pretrained.Resize(&d.gates, tokens, d.Inner)
	pretrained.Resize(&d.widened, tokens, d.Inner)
	pretrained.Resize(&d.logits, 1, d.Vocabulary)
}
