package sgd

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/engine"
)

func frozen(n Network, layers ...int) Network {
	n.Frozen = layers
	return n
}

// freeWeights lists the indices of those that are in no frozen layer.
func freeWeights(n Network) (free []int) {
	d := 0
	for l, layer := range Layers(n, make([]float64, n.Dim())) {
		for range layer.Data {
			if !slices.Contains(n.Frozen, l+1) {
				free = append(free, d)
			}
			d++
		}
	}
	return free
}

func plainGradient(n Network, w []float64, d Data[float64]) []float64 {
	return fd.Gradient(nil, func(w []float64) float64 { return plainRisk(n, w, d) }, w, &fd.Settings{Formula: fd.Central})
}

// The replay follows the manual's "What a seed names", with finite differences for the gradients.
func TestOnlineStepsFollowAPlainReplay(t *testing.T) {
	const replica, rate, beta, decay, seed = 3, 0.2, 400.0, 0.05, 7
	size, steps := 341, 7 // a round has three steps
	if testing.Short() {
		t.Skip("slow when emulated")
	}
	for _, n := range []Network{
		network(Linear, Squared, 3, 2, 2, 2), network(ReLU, Hinge, 3, 4, 1), biased(Linear, Hinge, 3, 2, 2),
		frozen(network(ReLU, Squared, 3, 4, 1), 2), frozen(biased(Tanh, Hinge, 3, 2, 2, 1), 1, 3),
	} {
		teacher := Teacher[float64]{Network: n, Weights: anyWeights(n, 1), Noise: 0.4, GaussianInputs: true}
		e := Ensemble[float64]{
			Network: n, Population: teacher, Online: true, Start: anyWeights(n, 2), Seed: seed, WeightDecay: decay,
			Rule: SGLD{Size: size, Beta: func(float64) float64 { return beta }}, Schedule: Schedule{Rate: rate}, Steps: steps,
		}
		w, noise := slices.Clone(e.Start), make([]float64, n.Dim())
		for step := range steps {
			round := teacher.Sample(3*size, Stream(seed+uint64(step/3)*0x9e3779b97f4a7c15, replica, ForData))
			grad := plainGradient(n, w, Data[float64](round.examples().Slice(step%3*size, (step%3+1)*size)))
			kernels.Normal(noise, Stream(seed, replica, ForNoise), uint64(step*len(w)))
			for _, d := range freeWeights(n) {
				w[d] += math.Sqrt(2*rate/beta)*noise[d] - rate*(grad[d]+decay*w[d])
			}
		}
		for _, path := range asm.Usable() {
			for _, kind := range []engine.Kind{engine.Products, engine.ReplicaLanes} {
				got := runOn(t, e, 0, replica+1, path, kind)[replica].Weights
				near(t, fmt.Sprint(n, path, kind, ": the distance"), floats.Distance(got, w, 2), 0, 1e-7)
			}
		}
	}
}

func TestFrozenLayersAreConstantsOfTheRisk(t *testing.T) {
	for _, n := range []Network{frozen(biased(Tanh, Bounded, 2, 3, 2, 1), 1, 3), frozen(network(ReLU, Squared, 3, 2, 1), 2)} {
		data, w, free := randomData[float64](n, 9, 5), anyWeights(n, 7), freeWeights(n)
		risk, grad, want := newRisk(t, n, data), slices.Repeat([]float64{math.NaN()}, len(w)), make([]float64, len(w))
		risk.Evaluate(w, grad)
		whole := plainGradient(n, w, data)
		for _, d := range free {
			want[d] = whole[d]
		}
		near(t, "the gradient's error", floats.Distance(grad, want, 2), 0, 1e-8)
		for i := range data.X.Rows {
			floats.AddScaled(grad, -1/float64(data.X.Rows), risk.ExampleGradients(w).Row(i))
		}
		near(t, "the error of the examples' gradients", floats.Norm(grad, 2), 0, 1e-14)

		var hessian, block mat.SymDense
		fd.Hessian(&hessian, func(w []float64) float64 { return plainRisk(n, w, data) }, w, &fd.Settings{Formula: fd.Central})
		block.SubsetSym(&hessian, free)
		var eigen mat.EigenSym
		eigen.Factorize(&block, false)
		sharpness, err := risk.Sharpness(t.Context(), w)
		if err != nil {
			t.Fatal(err)
		}
		near(t, fmt.Sprint(n, ": the sharpness"), sharpness, slices.Max(eigen.Values(nil)), 1e-5)
	}
}

func TestNoOptimizerMovesAFrozenLayer(t *testing.T) {
	shift := OptimizerFunc[float32](func(int) Update[float32] {
		return func(_ int, _ float64, w, _ []float32) { w[0], w[9] = w[0]+0.1, w[9]+0.1 }
	})
	for _, optimizer := range []Optimizer{nil, Momentum{Beta: 0.9}, Adam{Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8}, shift} {
		e := flagship[float32](0)
		e.N, e.Network.Frozen, e.Optimizer, e.WeightDecay, e.Box = 8, []int{1}, optimizer, 0.1, 0.9
		starts := run(t, e, 0, 17, nil)
		e.Steps, e.Schedule = 3, Schedule{Rate: 0.1}
		for i, o := range run(t, e, 0, 17, nil) {
			asmtest.SameBits(t, fmt.Sprintf("%T", optimizer), o.Weights[:8], starts[i].Weights[:8])
			if optimizer == nil && o.Weights[9] == starts[i].Weights[9] && max(o.Weights[9], -o.Weights[9]) < 0.9 {
				t.Errorf("the last layer of replica %d has not moved", i)
			}
		}
	}
}

// With f = 1 the hinge is 2 where the sign is wrong, and an input x has the chance Φ(-x/σ) of that.
func TestAHingeTeacherGivesNoisySigns(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a large sample")
	}
	const sigma, points = 0.5, 1 << 15
	teacher := Teacher[float64]{Network: biased(Linear, Hinge, 1, 1), Weights: []float64{1, 0}, Noise: sigma}
	risk, err := teacher.Risk(teacher.Network, points)
	if err != nil {
		t.Fatal(err)
	}
	density := func(z float64) float64 { return math.Exp(-z*z/2) / math.Sqrt(2*math.Pi) }
	wrong := math.Erfc(1/sigma/math.Sqrt2)/2 + sigma*(density(0)-density(1/sigma))
	for _, r := range []*Risk[float64]{risk, newRisk(t, teacher.Network, teacher.Sample(points, kernels.Stream{Seed: 1}))} {
		near(t, "the risk", r.Evaluate([]float64{0, 1}, nil), 2*wrong, 4.5*2*math.Sqrt(wrong*(1-wrong)/points))
	}
}

func TestSignsFrozenLayersAndOnlineStepsAreChecked(t *testing.T) {
	online := func(e *Ensemble[float32]) { e.Online, e.N, e.Rule = true, 0, Minibatch{Size: 4} }
	for words, change := range map[string]func(*Ensemble[float32]){
		"numbered from 1 to 2": func(e *Ensemble[float32]) { e.Network.Frozen = []int{0} },
		"Frozen is [3]":        func(e *Ensemble[float32]) { e.Network.Frozen = []int{3} },
		"hinge needs signs":    func(e *Ensemble[float32]) { e.Network.Loss = Hinge },
		"is 1 or -1":           func(e *Ensemble[float32]) { e.Population, e.Network.Loss = e.Data(0), Hinge },
		"it must be 0":         func(e *Ensemble[float32]) { e.Online = true },
		"Minibatch or SGLD":    func(e *Ensemble[float32]) { e.Online, e.N = true, 0 },
		"to Reshuffle":         func(e *Ensemble[float32]) { online(e); e.Rule = Minibatch{Size: 4, Reshuffle: true} },
		"for CountRows":        func(e *Ensemble[float32]) { online(e); e.CountRows = true },
	} {
		e := flagship[float32](1)
		change(&e)
		if _, err := e.Run(t.Context(), 0, 1, nil); !strings.Contains(fmt.Sprint(err), words) {
			t.Errorf("the error is %q, without %q", err, words)
		}
	}
}
