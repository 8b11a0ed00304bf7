package suite

import (
	"fmt"
	"math"
	"path/filepath"

	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/examples/decoder/llama"
	"github.com/basin/basin/kernels"
)

var llamaCpp = &peer{library: "llama.cpp", program: "llamacpp", caveat: "conda-forge builds it without AVX"}

type attentionShape struct {
	tokens, keys, size int
	kernels.Heads
}

var attentionShapes = []attentionShape{
	{197, 197, 64, kernels.Heads{Queries: 12, Keys: 12}},
	{333, 333, 80, kernels.Heads{Queries: 9, Keys: 3, Causal: true}},
	{1031, 1031, 128, kernels.Heads{Queries: 4, Keys: 2, Causal: true}},
	{37, 613, 64, kernels.Heads{Queries: 14, Keys: 2, Causal: true}},
	{1, 1501, 64, kernels.Heads{Queries: 12, Keys: 12, Causal: true}},
	{1, 3001, 128, kernels.Heads{Queries: 32, Keys: 8, Causal: true}},
}

func (a attentionShape) String() string {
	return fmt.Sprintf("%dx%dx%d-%d:%d", a.tokens, a.keys, a.size, a.Queries, a.Keys)
}

// A decoderFormat's tolerance is of the logits' error relative to their size.
type decoderFormat struct {
	name      string
	pack      packer
	tolerance float64
}

var (
	decoderFormats = []decoderFormat{{"float32", kernels.Pack[float32], 0.005}, {"int8", kernels.PackInt8, 0.2}}
	decoderFeeds   = []decoderFeed{{"prompt", 0, 128}, {"generation", 128, 129}}

	attentionHeading = scoreboard.Heading{
		Title: "Attention / PyTorch's fused kernel", Unit: scoreboard.Time("µs", 1e-6),
	}
	decoderHeading = scoreboard.Heading{
		Title: "A Llama decoder / faster of PyTorch and llama.cpp", Unit: scoreboard.Time("ms", 1e-3),
	}
)

// A decoderFeed takes a text from some cached tokens to a total.
type decoderFeed struct {
	name          string
	cached, total int
}

func decoderCases() (cases []Case) {
	add := func(name string, run func(*session) error) { cases = append(cases, Case{name, run}) }
	for _, shape := range attentionShapes {
		add(fmt.Sprint("attention/", shape), func(s *session) error { return runAttention(s, shape) })
	}
	for _, format := range decoderFormats {
		for _, feed := range decoderFeeds {
			add("decoder/"+format.name+"/"+feed.name, func(s *session) error { return runDecoder(s, format, feed) })
		}
	}
	return cases
}

func runAttention(s *session, a attentionShape) error {
	queries, keys := a.Queries*a.size, a.Keys*a.size
	q, y := operand.Gaussian[float32](a.tokens, queries, 1), operand.Matrix[float32](a.tokens, queries)
	k, v := operand.Gaussian[float32](a.keys, keys, 2), operand.Gaussian[float32](a.keys, keys, 3)
	want := widen(y)
	kernels.Attention(want, widen(q), widen(k), widen(v), a.Heads)
	t := task[float32]{
		request:  fmt.Sprint("attention ", a.size, a.Queries, a.Keys, a.Causal),
		operands: map[string][]float32{"q": q.Data, "k": k.Data, "v": v.Data},
		work:     1, result: y.Data, heat: oneHeat,
		verify: func() error { return within(y.Data, want.Data, 1e-6*math.Sqrt(float64(a.size))) },
	}
	ours := t.local(basin, "", func() { kernels.Attention(y, q, k, v, a.Heads, oneThread) })
	return t.compare(s, ours, attentionHeading, a.String(), pyTorch)
}

// runDecoder times the example's decoder on the model that workers/llama.py saves.
func runDecoder(s *session, format decoderFormat, feed decoderFeed) error {
	const vocabulary = 32000
	ids, asFloats := tokenIDs(feed.total, vocabulary)
	got, want := make([]float32, vocabulary), make([]float32, vocabulary)
	t := task[float32]{
		request:  fmt.Sprint("decoder ", format.name, " ", feed.cached),
		operands: map[string][]float32{"ids": asFloats},
		work:     1, result: got, heat: oneHeat,
		verify: func() error { return withinRelative(got, want, format.tolerance) },
	}
	var f field
	if err := t.enter(s, &f, pyTorch, llamaCpp); err != nil {
		return err
	}
	if !s.takeReference(want) {
		return nil
	}
	model, err := llama.Load(filepath.Join(s.scratch, "llama"), format.pack)
	if err != nil {
		return err
	}
	decoder := model.NewDecoder(oneThread)
	logits, err := decoder.Feed(ids)
	if err != nil {
		return err
	}
	s.board.Setting = append(s.board.Setting, fmt.Sprintf(
		"After %d tokens, the decoder's logits in %s have an error of %.1e relative to transformers'.",
		feed.total, format.name, relativeError(logits, want)))
	f.entries = append(f.entries, t.local(basin, "", func() {
		decoder.Rewind(feed.cached)
		logits, _ = decoder.Feed(ids[feed.cached:]) // it has taken these ids before
		copy(got, logits)
	}))
	o, err := s.run(f)
	if err != nil {
		return err
	}
	s.add(decoderHeading, format.name+", "+feed.name, o.against("", anyPeer))
	return nil
}
