package suite

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/examples/encoder/bert"
	"github.com/basin/basin/kernels"
)

var onnxRuntime = &peer{library: "ONNX Runtime", python: "torch", script: "onnx"}

func encoderCases() (cases []Case) {
	for _, tokens := range []int{16, 32, 128, 256} {
		cases = append(cases, Case{fmt.Sprint("encoder/", tokens), func(s *session) error { return runEncoder(s, floatEncoder, tokens) }})
	}
	return cases
}

// An encoderContest is the encoder with its weights in one format.
type encoderContest struct {
	name, request string
	pack          packer
	peers         []*peer
	verify        func(got, want []float32) error // want is from transformers, in float32
	heading       scoreboard.Heading
}

var (
	floatEncoder = encoderContest{
		name: "encoder", request: "encoder", pack: kernels.Pack[float32], peers: []*peer{pyTorch, onnxRuntime},
		verify: func(got, want []float32) error { return within(got, want, 1e-4) },
		heading: scoreboard.Heading{
			Title: "A BERT encoder / faster of ONNX Runtime and PyTorch", Unit: scoreboard.Time("ms", 1e-3),
		},
	}
	int8Encoder = encoderContest{
		name: "int8 encoder", request: "int8_encoder", pack: kernels.PackInt8, peers: []*peer{onnxRuntime},
		verify: func(got, want []float32) error { return withinRelative(got, want, 0.1) },
		heading: scoreboard.Heading{
			Title: "A BERT encoder in int8 / ONNX Runtime's", Unit: scoreboard.Time("ms", 1e-3),
		},
	}
)

// tokenIDs gives made-up ids twice, since workers read floats.
func tokenIDs(n, vocabulary int) (ids []int, asFloats []float32) {
	for i := range n {
		ids = append(ids, (i*i*31+7)%vocabulary)
		asFloats = append(asFloats, float32(ids[i]))
	}
	return ids, asFloats
}

// takeReference reads the result that a worker has left from transformers, if there is one.
func (s *session) takeReference(want []float32) bool {
	file := filepath.Join(s.scratch, "reference")
	stored, err := os.ReadFile(file)
	if errors.Join(err, os.Remove(file)) != nil {
		s.problem(errors.New("not measured, for want of transformers"))
		return false
	}
	copy(operand.Bytes(want), stored)
	return true
}

// runEncoder times the example's encoder on the model that workers/bert.py saves.
func runEncoder(s *session, c encoderContest, tokens int) error {
	const width, vocabulary = 384, 1000
	ids, asFloats := tokenIDs(tokens, vocabulary)
	got, want := make([]float32, tokens*width), make([]float32, tokens*width)
	t := task[float32]{
		request: c.request, operands: map[string][]float32{"ids": asFloats},
		work: 1, result: got, heat: oneHeat,
		verify: func() error { return c.verify(got, want) },
	}
	var f field
	if err := t.enter(s, &f, c.peers...); err != nil {
		return err
	}
	if !s.takeReference(want) {
		return nil
	}
	model, err := bert.Load(filepath.Join(s.scratch, "bert"), c.pack)
	if err != nil {
		return err
	}

	encoder := model.NewEncoder(oneThread)
	ours, err := encoder.Encode(ids)
	if err != nil {
		return err
	}
	largest := 0.0
	for i, v := range ours.Data {
		largest = max(largest, math.Abs(float64(v-want[i])))
	}
	s.board.Setting = append(s.board.Setting, fmt.Sprintf("At %d tokens, the %s is within %.1e of transformers' BertModel, with a relative error of %.1e.",
		tokens, c.name, largest, relativeError(ours.Data, want)))
	f.entries = append(f.entries, t.local(basin, "", func() {
		ours, _ = encoder.Encode(ids) // it has taken these ids before
		copy(got, ours.Data)
	}))
	o, err := s.run(f)
	if err != nil {
		return err
	}
	s.add(c.heading, fmt.Sprint(tokens, " tokens"), o.against("", anyPeer))
	return nil
}
