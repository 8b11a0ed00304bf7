package bounds_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
	"github.com/basin/basin/norms/bounds"
)

type weights = []kernels.Matrix[float64]

var sample = bounds.Sample{N: 512, InputNorm: math.Sqrt(4 * 512.0 / 3), Lipschitz: math.Exp(-0.5), Epsilon: 0.05}

func matrix(rows int, entries ...float64) kernels.Matrix[float64] {
	cols := len(entries) / rows
	return kernels.Matrix[float64]{Rows: rows, Cols: cols, Data: entries, Stride: cols}
}

func teacher() weights {
	return weights{matrix(2, 1, -1, 0, 0, 0, 0, 1, -1), matrix(1, math.Sqrt2, -math.Sqrt2)}
}

func measure(t *testing.T, layers weights) bounds.Network {
	t.Helper()
	net, err := bounds.Measure(layers)
	if err != nil {
		t.Fatal(err)
	}
	return net
}

func wantNear(t *testing.T, what string, got, want, absolute float64) {
	t.Helper()
	if !(math.Abs(got-want) <= absolute) {
		t.Errorf("%s is %.9f, want %.9f", what, got, want)
	}
}

func TestBoundsAtTheTeacher(t *testing.T) {
	net := measure(t, teacher())
	wantNear(t, "S", net.SpectralProduct(), 2*math.Sqrt2, 1e-8)
	wantNear(t, "ParameterCount", bounds.ParameterCount(net, sample), 0.299908, 5e-7)
	wantNear(t, "Golowich", bounds.Golowich(net, sample), 0.839982, 5e-7)
	wantNear(t, "Neyshabur", bounds.Neyshabur(net, sample), 1.393122, 5e-7)
	wantNear(t, "Bartlett", bounds.Bartlett(net, sample), 101.751481, 6e-7)
	wantNear(t, "Ball", bounds.Ball(net, 0.5, sample), 27.044222, 6e-7)
	if net[0].Spectral < math.Sqrt2 {
		t.Errorf("the spectral norm %.17g is below √2", net[0].Spectral)
	}
}

func TestFromStart(t *testing.T) {
	net, zero := measure(t, teacher()), weights{kernels.NewMatrix[float64](2, 4), kernels.NewMatrix[float64](1, 2)}
	wantNear(t, "from zero", bounds.FromStart(net, bounds.Distances(teacher(), zero), sample), 101.751481, 6e-7)

	floor := 8.0/512 + 3*math.Sqrt(math.Log(40)/1024)
	wantNear(t, "from itself", bounds.FromStart(net, bounds.Distances(teacher(), teacher()), sample), floor, 1e-15)
	wantNear(t, "a zero network", bounds.Bartlett(measure(t, zero), sample), floor, 1e-15)

	// With only the first layer moved, C is λ·‖X‖·√ln(2W²)·b₁·s₂.
	start := teacher()
	start[0].Data[2], start[0].Data[3], start[0].Data[4] = 3, 4, -2
	c := sample.Lipschitz * sample.InputNorm * math.Sqrt(math.Log(32)) * (5 + 2) * 2
	wantNear(t, "one layer moved", bounds.FromStart(net, bounds.Distances(teacher(), start), sample), floor+24*c*math.Log(512)/512, 1e-6)
}

func TestSGLD(t *testing.T) {
	// A step's KL divergence is βη‖ξ‖²/4, E‖ξ‖² is n·tr Σ/(m·(n−1)²), and the gap is at most √(KL/2).
	const n, m, weightedTrace = 9, 4, 16
	divergence := weightedTrace / 4.0 * n / (m * (n - 1) * (n - 1))
	wantNear(t, "SGLD", bounds.SGLD(n, m, weightedTrace), math.Sqrt(divergence/2), 1e-15)
}

func TestLayersOfOppositeExtremes(t *testing.T) {
	extreme := measure(t, weights{matrix(1, 1e200), matrix(1, 1e200), matrix(1, 1e-200), matrix(1, 1e-200)})
	plain := measure(t, weights{matrix(1, 1), matrix(1, 1), matrix(1, 1), matrix(1, 1)})
	for _, bound := range []func(bounds.Network, bounds.Sample) float64{bounds.Neyshabur, bounds.Golowich, bounds.Bartlett} {
		wantNear(t, "the bound", bound(extreme, sample), bound(plain, sample), 1e-9)
	}
}

func TestMeasureErrors(t *testing.T) {
	for mention, layers := range map[string]weights{
		"no layers":              nil,
		"layer 1 is 0×3":         {kernels.NewMatrix[float64](0, 3)},
		"is a bias":              {matrix(1, 1, 2), matrix(1, 1, 2)},
		"layer 2 takes 3 inputs": {matrix(2, 1, 2), matrix(1, 1, 2, 3)},
	} {
		if _, err := bounds.Measure(layers); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("the error is %v, want it to mention %q", err, mention)
		}
	}
	if _, err := bounds.MeasureOrbit(weights{matrix(1, math.NaN())}, 1); !errors.Is(err, norms.ErrNotFinite) {
		t.Errorf("a NaN weight gives the error %v", err)
	}
}

func TestCallersMistakes(t *testing.T) {
	net := measure(t, teacher())
	for mention, call := range map[string]func(){
		"Sample.N":         func() { bounds.Bartlett(net, bounds.Sample{}) },
		"Sample.Lipschitz": func() { bounds.Golowich(net, bounds.Sample{N: 9, InputNorm: 1, Epsilon: 0.1}) },
		"Sample.Epsilon":   func() { bounds.Neyshabur(net, bounds.Sample{N: 9, InputNorm: 1, Lipschitz: 1}) },
		"no layers":        func() { bounds.Neighbourhood(bounds.Orbit{}, 1, 0, sample) },
		"delta":            func() { bounds.Ball(net, math.NaN(), sample) },
		"distances":        func() { bounds.FromStart(net, []float64{1}, sample) },
		"start":            func() { bounds.Distances(teacher(), weights{matrix(1, 1), matrix(1, 1)}) },
		"rho":              func() { _, _ = bounds.MeasureOrbit(teacher(), -1) },
		"one hidden layer": func() { bounds.Local(measureOrbit(t, teacher()[:1], 0), 1, sample) },
		"one output":       func() { bounds.Local(measureOrbit(t, weights{matrix(1, 1), matrix(2, 1, 1)}, 0), 1, sample) },
		"widths":           func() { bounds.ColumnFactor([]int{3}) },
		"n is 1":           func() { bounds.SGLD(1, 1, 1) },
	} {
		t.Run(mention, func(t *testing.T) {
			defer func() {
				if message := fmt.Sprint(recover()); !strings.Contains(message, mention) {
					t.Errorf("the panic is %q", message)
				}
			}()
			call()
		})
	}
}
