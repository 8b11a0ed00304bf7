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
)

var onnxRuntime = &peer{library: "ONNX Runtime", python: "torch", script: "onnx"}

func encoderCases() (cases []Case) {
	for _, tokens := range []int{16, 32, 128, 256} {
		cases = append(cases, Case{fmt.Sprint("encoder/", tokens), func(s *session) error { return runEncoder(s, tokens) }})
	}
	return cases
}

// runEncoder times the example's encoder on the model that workers/bert.py saves. Every
// result must be within 1e-4 of transformers' own.
func runEncoder(s *session, tokens int) error {
	const width, vocabulary, tolerance = 384, 1000, 1e-4
	ids, asFloats := make([]int, tokens), make([]float32, tokens)
	for i := range ids {
		ids[i] = (i*i*31 + 7) % vocabulary
		asFloats[i] = float32(ids[i])
	}
	got, want := make([]float32, tokens*width), make([]float32, tokens*width)
	t := task[float32]{
		request: "encoder", operands: map[string][]float32{"ids": asFloats},
		work: 1, result: got, heat: oneHeat,
		verify: func() error { return within(got, want, tolerance) },
	}
	var f field
	if err := t.enter(s, &f, pyTorch, onnxRuntime); err != nil {
		return err
	}
	states := filepath.Join(s.scratch, "states")
	stored, err := os.ReadFile(states)
	if err != nil {
		s.problem(errors.New("not measured, for want of transformers"))
		return nil //nolint:nilerr // a missing peer is no failure of ours
	}
	copy(operand.Bytes(want), stored)
	model, err := bert.Load(filepath.Join(s.scratch, "bert"))
	if err = errors.Join(err, os.Remove(states)); err != nil {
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
	s.board.Setting = append(s.board.Setting, fmt.Sprintf("At %d tokens, the encoder is within %.1e of transformers' BertModel.", tokens, largest))
	f.entries = append(f.entries, t.local(basin, "", func() {
		ours, _ = encoder.Encode(ids) // it has taken these ids before
		copy(got, ours.Data)
	}))
	o, err := s.run(f)
	if err != nil {
		return err
	}
	heading := scoreboard.Heading{Title: "A BERT encoder / faster of ONNX Runtime and PyTorch", Unit: scoreboard.Time("ms", 1e-3), MeanTarget: 1.2}
	s.add(heading, fmt.Sprint(tokens, " tokens"), 1.05, o.against("", anyPeer))
	return nil
}
