package suite

import (
	"fmt"
	"math"
	"slices"

	"github.com/viterin/vek/vek32"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
)

// The kernels between a network's products. Their results are checked against basin's
// in float64, which its own tests hold to independent references.

var (
	costlyActivations = []kernels.Activation{kernels.GELU, kernels.GELUTanh, kernels.SiLU, kernels.Sigmoid, kernels.Tanh}
	// workers/torch_network.py has the same.
	adamSettings = kernels.Adam{Rate: 1e-3, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, Decay: 0.01}

	kernelHeading = scoreboard.Heading{Title: "Kernels in L2 / PyTorch", Unit: scoreboard.Time("ns an element", 1e-9)}
)

func networkCases() (cases []Case) {
	single, double := rowKernels[float32](), rowKernels[float64]()
	for i := range single {
		cases = append(cases, Case{"kernel/" + single[i].name, func(s *session) error { return runRowKernel(s, single[i], double[i]) }})
	}
	cases = append(cases, Case{"kernel/AdamStep", runAdamKernel}, Case{"fused/128x1536x384", runFused})
	for _, n := range []int{384, 4096} {
		cases = append(cases, Case{fmt.Sprint("dot/", n), func(s *session) error { return runDot(s, n) }})
	}
	return cases
}

type rowKernel[T kernels.Float] struct {
	name string
	call func(y, x kernels.Matrix[T], gain, bias []T)
}

func rowKernels[T kernels.Float]() (all []rowKernel[T]) {
	for _, a := range append([]kernels.Activation{kernels.ReLU}, costlyActivations...) {
		all = append(all, rowKernel[T]{a.String(), func(y, x kernels.Matrix[T], _, _ []T) { kernels.Activate(y.Data, x.Data, a) }})
	}
	return append(all,
		rowKernel[T]{"Exp", func(y, x kernels.Matrix[T], _, _ []T) { kernels.Exp(y.Data, x.Data) }},
		rowKernel[T]{"Softmax", func(y, x kernels.Matrix[T], _, _ []T) { kernels.Softmax(y, x) }},
		rowKernel[T]{"LayerNorm", func(y, x kernels.Matrix[T], gain, bias []T) { kernels.LayerNorm(y, x, gain, bias, 1e-5) }},
	)
}

func runRowKernel(s *session, k rowKernel[float32], reference rowKernel[float64]) error {
	const rows, cols = 64, 1024 // the input and the output take 512 KiB
	x, y := operand.Gaussian[float32](rows, cols, 1), operand.Matrix[float32](rows, cols)
	gain, bias := operand.Random[float32](1, cols, 2), operand.Random[float32](1, cols, 3)
	want := operand.Matrix[float64](rows, cols)
	reference.call(want, widen(x), widen(gain).Data, widen(bias).Data)
	t := task[float32]{
		request:  fmt.Sprint("kernel ", k.name, " ", rows, cols),
		operands: map[string][]float32{"x": x.Data, "gain": gain.Data, "bias": bias.Data},
		work:     rows * cols, result: y.Data, heat: oneHeat,
		verify: func() error { return within(y.Data, want.Data, 1e-6*slices.Max(want.Data)) },
	}
	return s.againstPyTorch(kernelHeading, t, k.name, t.local(basin, "", func() { k.call(y, x, gain.Data, bias.Data) }))
}

func runAdamKernel(s *session) error {
	const n = 32 << 10 // the four vectors take 512 KiB
	start, grad := operand.Random[float32](1, n, 1), operand.Gaussian[float32](1, n, 2)
	want := widen(start).Data
	kernels.AdamStep(want, make([]float64, n), make([]float64, n), widen(grad).Data, adamSettings, 1)
	w, m, v := operand.Slice[float32](n), operand.Slice[float32](n), operand.Slice[float32](n)
	t := task[float32]{
		request: "adam", operands: map[string][]float32{"w": start.Data, "grad": grad.Data},
		work: n, result: w, heat: oneHeat,
		verify: func() error { return within(w, want, 1e-6) },
	}
	reset := func() { copy(w, start.Data); clear(m); clear(v) }
	step := func() { kernels.AdamStep(w, m, v, grad.Data, adamSettings, 1) }
	return s.againstPyTorch(kernelHeading, t, "AdamStep", contest.Local(basin, "", n, reset, step, t.verify))
}

func (s *session) againstPyTorch(heading scoreboard.Heading, t task[float32], name string, ours contest.Entry) error {
	f := field{entries: []contest.Entry{ours}}
	if err := t.enter(s, &f, pyTorch); err != nil {
		return err
	}
	o, err := s.run(f)
	if err == nil {
		s.add(heading, name, o.against("", anyPeer))
	}
	return err
}

func runFused(s *session) error {
	l := operand.NewLayer[float32](operand.Shape{M: 128, N: 1536, K: 384})
	packed := kernels.Pack(l.W, l.Bias)
	var f field
	for _, a := range append([]kernels.Activation{kernels.ReLU}, costlyActivations...) {
		t := productTask(l, func(z float64, column int) float64 {
			y := []float64{z + float64(l.Bias[column])}
			kernels.Activate(y, y, a)
			return y[0]
		})
		plainCall, packedCall := func() { kernels.LinearActivate(l.Y, l.X, l.W, l.Bias, a, oneThread) }, func() { packed.LinearActivate(l.Y, l.X, a, oneThread) }
		if a == kernels.ReLU {
			plainCall, packedCall = func() { kernels.LinearReLU(l.Y, l.X, l.W, l.Bias, oneThread) }, func() { packed.LinearReLU(l.Y, l.X, oneThread) }
		}
		f.entries = append(f.entries, t.local(basin, a.String(), plainCall), t.local(basin, a.String()+", packed", packedCall))
	}
	o, err := s.run(f)
	if err != nil {
		return err
	}
	for _, a := range costlyActivations {
		for _, weights := range []string{"", ", packed"} {
			s.add(scoreboard.Heading{Title: "LinearActivate / LinearReLU at " + l.String(), Unit: gigaflops}, a.String()+weights,
				scoreboard.Row{Ours: o.ours(a.String() + weights), Theirs: o.ours("relu" + weights)})
		}
	}
	return nil
}

func runDot(s *session, n int) error {
	const calls = 64 // so that the harness's own call does not count
	x, y, got := operand.Random[float32](1, n, 1), operand.Random[float32](1, n, 2), make([]float32, 1)
	want := times(widen(x), widen(y).Data)
	t := task[float32]{work: calls, result: got, verify: func() error { return within(got, want, 1e-5*math.Sqrt(float64(n))) }}
	o, err := s.run(field{entries: []contest.Entry{
		t.local(basin, "", func() {
			for range calls {
				got[0] = kernels.Dot(x.Data, y.Data)
			}
		}),
		t.local("vek", "", func() {
			for range calls {
				got[0] = vek32.Dot(x.Data, y.Data)
			}
		}),
	}})
	if err == nil {
		s.add(scoreboard.Heading{Title: "Dot / vek", Unit: scoreboard.Time("ns", 1e-9)}, fmt.Sprint(n, " elements"), o.against("", anyPeer))
	}
	return err
}
