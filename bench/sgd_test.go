package bench

import (
	"fmt"
	"testing"

	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// BenchmarkSGDStep times short runs of Gaussian SGD. An op is a whole run, with
// its setting up; steps/s counts the steps of every replica.
func BenchmarkSGDStep(b *testing.B) { eachPrecision(b, sgdStep[float32], sgdStep[float64]) }

func sgdStep[T kernels.Float](b *testing.B, isa kernels.ISA) {
	for _, c := range []struct {
		widths                    []int
		examples, replicas, steps int
	}{
		{[]int{4, 2, 1}, 512, 16, 200},
		{[]int{16, 8, 1}, 512, 16, 30},
		{[]int{16, 32, 32, 1}, 512, 1, 50},
		{[]int{784, 256, 256, 1}, 128, 1, 5},
	} {
		t := operand.Training{Network: sgd.Network{Widths: c.widths}, Examples: c.examples}
		if isa == kernels.Generic {
			if t.Flops() > 1e6 {
				continue
			}
			c.replicas = 1 // or a call would take a third of a second
		}
		b.Run(fmt.Sprintf("net=%s/n=%d", t.Widths(), t.Examples), func(b *testing.B) {
			ensemble, _ := operand.NewEnsemble[T](t, c.replicas, c.steps)
			measureEnsemble(b, isa, ensemble, c.replicas, t.Examples)
		})
	}
}

// BenchmarkSGDSetting times the flagship with one setting changed.
func BenchmarkSGDSetting(b *testing.B) { eachPrecision(b, sgdSetting[float32], sgdSetting[float64]) }

func sgdSetting[T kernels.Float](b *testing.B, isa kernels.ISA) {
	if isa == kernels.Generic {
		b.Skip("the gradient is all that would be timed")
	}
	type ensemble = sgd.Ensemble[T]
	const replicas, steps = 16, 200
	t := operand.Training{Network: sgd.Network{Widths: []int{4, 2, 1}}, Examples: 512}
	flagship, _ := operand.NewEnsemble[T](t, replicas, steps)
	for _, c := range []struct {
		name  string
		apply func(e *ensemble)
	}{
		{"momentum", func(e *ensemble) { e.Optimizer = sgd.Momentum{Beta: 0.9} }},
		{"adam", func(e *ensemble) { e.Optimizer = sgd.Adam{Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8} }},
		{"tail", func(e *ensemble) { e.Rule = sgd.Gaussian{M: operand.NoiseScale, Tail: 3} }},
		{"matched", func(e *ensemble) { e.Rule = sgd.Gaussian{M: operand.NoiseScale, Covariance: sgd.Matched{}} }},
		{"tanh", func(e *ensemble) { e.Network.Activation = sgd.Tanh }},
		{"bias", func(e *ensemble) { e.Network.Bias, e.Start = true, nil }},
	} {
		b.Run(c.name, func(b *testing.B) {
			e := flagship
			c.apply(&e)
			measureEnsemble(b, isa, e, replicas, e.N)
		})
	}
}

// BenchmarkSGDMinibatch times short runs on minibatches drawn from 512 examples.
func BenchmarkSGDMinibatch(b *testing.B) {
	eachPrecision(b, sgdMinibatch[float32], sgdMinibatch[float64])
}

func sgdMinibatch[T kernels.Float](b *testing.B, isa kernels.ISA) {
	if isa == kernels.Generic {
		b.Skip("the gradient is all that would be timed")
	}
	const replicas = 16
	for _, c := range []struct {
		widths       []int
		batch, steps int
		optimizer    sgd.Optimizer
	}{
		{[]int{4, 2, 1}, 16, 1000, nil},
		{[]int{16, 8, 1}, 32, 400, nil},
		{[]int{16, 32, 32, 1}, 32, 50, sgd.Adam{Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8}},
	} {
		t := operand.Training{Network: sgd.Network{Widths: c.widths}, Examples: 512}
		b.Run(fmt.Sprintf("net=%s/batch=%d", t.Widths(), c.batch), func(b *testing.B) {
			e, _ := operand.NewEnsemble[T](t, replicas, c.steps)
			e.Rule, e.Optimizer = sgd.Minibatch{Size: c.batch}, c.optimizer
			measureEnsemble(b, isa, e, replicas, c.batch)
		})
	}
}

// measureEnsemble times whole runs, whose steps each take so many examples.
func measureEnsemble[T kernels.Float](b *testing.B, isa kernels.ISA, e sgd.Ensemble[T], replicas, examples int) {
	opts, steps := serial(isa), float64(replicas*e.Steps)
	measureFlops(b, steps*operand.Training{Network: e.Network, Examples: examples}.Flops(), func() {
		if _, err := e.Run(b.Context(), 0, replicas, nil, opts...); err != nil {
			b.Fatal(err)
		}
	})
	reportRate(b, steps, "steps/s")
}
