package suite

import (
	"fmt"
	"math"
	"sync"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
)

// gigaops counts a multiplication and an addition for each term, in any format.
var gigaops = scoreboard.Rate("GOP/s", 1e9)

var int8Shapes = []operand.Shape{
	{M: 1, N: 1024, K: 1024}, {M: 1, N: 4096, K: 4096}, {M: 4, N: 768, K: 768}, {M: 8, N: 512, K: 512},
	{M: 16, N: 1536, K: 384}, {M: 32, N: 384, K: 1536}, {M: 64, N: 3072, K: 768}, {M: 128, N: 256, K: 784},
	{M: 257, N: 129, K: 67}, {M: 512, N: 1536, K: 384},
}

func formatCases() (cases []Case) {
	add := func(name string, run func(*session) error) { cases = append(cases, Case{"formats/" + name, run}) }
	for _, shape := range int8Shapes {
		add(fmt.Sprint("int8/peers/", shape), func(s *session) error { return runInt8(s, shape) })
	}
	for _, isa := range vectorPaths() {
		add(fmt.Sprint("int8/float32/", isa), func(s *session) error {
			return int8Format.againstPack(s, operand.Shape{M: 512, N: 1536, K: 384}, isa)
		})
	}
	for _, tokens := range []int{16, 32, 128} {
		add(fmt.Sprint("int8/bert/", tokens), func(s *session) error { return runEncoder(s, int8Encoder, tokens) })
	}
	for _, rows := range []int{1, 128} {
		shape := operand.Shape{M: rows, N: 4096, K: 4096}
		add(fmt.Sprint("bfloat16/", shape), func(s *session) error { return bfloat16Format.againstPack(s, shape, kernels.ActiveISA()) })
	}
	add("accuracy", runFormatAccuracy)
	return cases
}

type packer = func(kernels.Matrix[float32], []float32, ...kernels.Option) *kernels.Packed[float32]

type weightFormat struct {
	name string
	pack packer
	// tolerance is of a result's error relative to its size, about twice what uniform operands give.
	tolerance float64
}

var (
	bfloat16Format = weightFormat{"PackBFloat16", kernels.PackBFloat16, 0.003}
	int8Format     = weightFormat{"PackInt8", kernels.PackInt8, 0.012}
)

// relativeError is the length of got - want over that of want.
func relativeError[T kernels.Float](got, want []T) float64 {
	var errors, sizes float64
	for i, w := range want {
		gap := float64(got[i] - w)
		errors, sizes = errors+gap*gap, sizes+float64(w)*float64(w)
	}
	return math.Sqrt(errors / sizes)
}

func withinRelative[T kernels.Float](got, want []T, tolerance float64) error {
	if e := relativeError(got, want); !(e <= tolerance) {
		return fmt.Errorf("wrong result: the relative error is %.2g, want at most %.2g", e, tolerance)
	}
	return nil
}

// task is y = x·wᵀ + bias, to be near float32's, which the dense cases check.
func (f weightFormat) task(l operand.Layer[float32]) task[float32] {
	want := sync.OnceValue(func() []float32 {
		y := operand.Matrix[float32](l.M, l.N)
		kernels.Linear(y, l.X, l.W, l.Bias)
		return y.Data
	})
	return task[float32]{
		work: l.Flops(), result: l.Y.Data, heat: oneHeat,
		verify: func() error { return withinRelative(l.Y.Data, want(), f.tolerance) },
	}
}

func packedEntry(t task[float32], form string, pack packer, l operand.Layer[float32], isa kernels.ISA) contest.Entry {
	packed := pack(l.W, l.Bias, kernels.MaxISA(isa))
	return t.local(basin, form, func() { packed.Linear(l.Y, l.X, oneThread, kernels.MaxISA(isa)) })
}

func runInt8(s *session, shape operand.Shape) error {
	l := operand.NewLayer[float32](shape)
	t := int8Format.task(l)
	t.request = fmt.Sprintf("int8 %d %d %d", l.M, l.N, l.K)
	t.operands = map[string][]float32{"x": l.X.Data, "w": l.W.Data, "bias": l.Bias}
	f := field{entries: []contest.Entry{packedEntry(t, "", kernels.PackInt8, l, kernels.ActiveISA())}}
	if err := t.enter(s, &f, oneDNN, onnxRuntime); err != nil {
		return err
	}
	o, err := s.run(f)
	if err != nil {
		return err
	}
	heading := scoreboard.Heading{Title: "An int8 layer, with the quantizing of x / faster of oneDNN and ONNX Runtime", Unit: gigaops}
	s.add(heading, shape.String(), o.against("", anyPeer))
	return nil
}

func (f weightFormat) againstPack(s *session, shape operand.Shape, isa kernels.ISA) error {
	l := operand.NewLayer[float32](shape)
	t := f.task(l)
	o, err := s.run(field{entries: []contest.Entry{packedEntry(t, f.name, f.pack, l, isa), packedEntry(t, "Pack", kernels.Pack[float32], l, isa)}})
	if err != nil {
		return err
	}
	row := scoreboard.Row{Ours: o.ours(f.name), Theirs: o.ours("Pack")}
	s.add(scoreboard.Heading{Title: f.name + " / Pack", Unit: gigaops}, fmt.Sprint(shape, ", ", isa), row)
	return nil
}
