package suite

import (
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
)

var (
	costlyActivations = []kernels.Activation{kernels.GELU, kernels.GELUTanh, kernels.SiLU, kernels.Sigmoid, kernels.Tanh}
	// workers/torch_network.py has the same.
	adamSettings = kernels.Adam{Rate: 1e-3, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, Decay: 0.01}
)

func fusedCases() []Case { return []Case{{"fused/128x1536x384", runFused}} }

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
