// Package bounds computes bounds on the generalization gap of a network
// f(x) = A_L σ(… σ(A_1 x)) from the norms of its weights. The gap is the mean loss on
// the population, less that on the training examples. docs/bounds.md says which bound holds when.
//
// The bounds assume no biases, a loss with values in [0,1], and an activation that
// is 1-Lipschitz with σ(0) = 0. A bound on the Rademacher complexity Rad is returned
// as the gap that it gives with probability 1 − ε:
//
//	2·Rad + 3·√(ln(2/ε)/(2n))
//
// Such a bound holds for a class of networks fixed before the data were seen.
// The norms of a trained network are put in with no union bound over classes, as
// is usual in comparisons. In the formulas, L is the number of layers, sₗ are the
// spectral norms, S their product, F the product of the Frobenius norms and W the
// largest width. The formulas use package math, so their last bits can differ
// between platforms. An argument out of range causes a panic.
package bounds

import (
	"fmt"
	"math"
	"slices"
)

// A Sample describes the training data, the loss and the confidence.
type Sample struct {
	N         int     // n, the number of examples
	InputNorm float64 // ‖X‖, the Frobenius norm of the n inputs together
	Lipschitz float64 // λ, the loss's Lipschitz constant in the network's output
	Epsilon   float64 // ε, the probability that a bound may fail
}

// ParameterCount returns √(D·L·ln D / n) for D weights: the order of the gap
// that counting parameters gives. It has no constant, so it is a scale for
// comparison and not a bound.
func ParameterCount(net Network, s Sample) float64 {
	check(net, s)
	weights := 0.0
	for _, layer := range net {
		weights += float64(layer.Rows) * float64(layer.Cols)
	}
	return math.Sqrt(weights * float64(len(net)) * math.Log(weights) / float64(s.N))
}

// Neyshabur returns the gap from Rad = λ·2^(L−1/2)·F·√(h₀/n), after Neyshabur,
// Tomioka and Srebro (2015). It is for ReLU networks with one output, and h₀ inputs in [0,1].
func Neyshabur(net Network, s Sample) float64 {
	check(net, s)
	doubling := math.Exp2(float64(len(net)) - 0.5)
	return s.gap(s.Lipschitz*doubling*product(net.each(frobeniusOf))*math.Sqrt(float64(net[0].Cols)/float64(s.N)), 0)
}

// Golowich returns the gap from Rad = λ·(√(2·ln 2·L) + 1)·F·‖X‖/n, after
// Golowich, Rakhlin and Shamir (2018). It is for ReLU networks with one output.
func Golowich(net Network, s Sample) float64 {
	check(net, s)
	depth := math.Sqrt(2*math.Ln2*float64(len(net))) + 1
	return s.gap(s.Lipschitz*depth*product(net.each(frobeniusOf))*s.InputNorm/float64(s.N), 0)
}

// Bartlett returns the gap from Rad = 4/n + 12·C·ln(n)/n, after Bartlett, Foster
// and Telgarsky (2017), where bₗ = ‖Aₗ‖₂,₁ and
//
//	C = λ·‖X‖·√ln(2W²)·S·(Σ(bₗ/sₗ)^(2/3))^(3/2)
func Bartlett(net Network, s Sample) float64 { return FromStart(net, net.each(l21Of), s) }

// FromStart is [Bartlett] with each bₗ the layer's distance from its start, as
// [Distances] gives them.
func FromStart(net Network, distances []float64, s Sample) float64 {
	check(net, s)
	require(len(distances) == len(net), "there are %d distances for %d layers", len(distances), len(net))
	for _, distance := range distances {
		requireNonNegative("a distance", distance)
	}
	return s.gap(s.coveringBound(net.width(), net.each(spectralOf), distances), 0)
}

// Ball bounds the gap of every network within delta of centre in the L,2,1
// norm by rows. It is [Bartlett] with bₗ = δ and with δ added to each sₗ.
func Ball(centre Network, delta float64, s Sample) float64 {
	check(centre, s)
	requireNonNegative("delta", delta)
	return s.gap(s.ballBound(centre.width(), centre.each(spectralOf), delta), 0)
}

// SGLD returns the bound of Negrea et al. (2019) on the expected gap of
// stochastic gradient Langevin dynamics on n examples in batches of m:
//
//	√(n/(8·m·(n−1)²)·weightedTrace)
//
// weightedTrace is the sum over steps of ηₜ·βₜ·tr Σₜ, with η the learning rate, β
// the inverse temperature and Σ the covariance of the per-example gradients. The 8 follows
// from gap ≤ √(KL/2), where a step's KL divergence is βη/4 times the squared change in the gradient.
func SGLD(n, m int, weightedTrace float64) float64 {
	require(n >= 2, "n is %d, less than 2", n)
	require(m >= 1, "m is %d, less than 1", m)
	requireNonNegative("weightedTrace", weightedTrace)
	return math.Sqrt(float64(n)/(8*float64(m))*weightedTrace) / float64(n-1)
}

// gap holds at once for exp(logClasses) classes of complexity rademacher.
func (s Sample) gap(rademacher, logClasses float64) float64 {
	return 2*rademacher + 3*math.Sqrt((math.Ln2-math.Log(s.Epsilon)+logClasses)/(2*float64(s.N)))
}

// coveringBound is the Rademacher bound of [Bartlett].
func (s Sample) coveringBound(width float64, spectral, distances []float64) float64 {
	// S·bₗ/sₗ is computed without the division, which a zero layer would spoil.
	total := 0.0
	for l, distance := range distances {
		factors := slices.Clone(spectral)
		factors[l] = distance
		total += math.Pow(product(factors), 2.0/3)
	}
	c := s.Lipschitz * s.InputNorm * math.Sqrt(math.Log(2*width*width)) * math.Pow(total, 1.5)
	n := float64(s.N)
	return (4 + 12*c*math.Log(n)) / n
}

func (s Sample) ballBound(width float64, spectral []float64, radius float64) float64 {
	return s.coveringBound(width, widened(spectral, radius), slices.Repeat([]float64{radius}, len(spectral)))
}

// widened bounds the spectral norms within radius of a network's.
func widened(spectral []float64, radius float64) []float64 {
	sums := make([]float64, len(spectral))
	for l, norm := range spectral {
		sums[l] = norm + radius
	}
	return sums
}

func check(net Network, s Sample) {
	if err := net.validate(); err != nil {
		panic(err.Error())
	}
	require(s.N >= 1, "Sample.N is %d, less than 1", s.N)
	requireNonNegative("Sample.InputNorm", s.InputNorm)
	require(s.Lipschitz > 0, "Sample.Lipschitz is %g, not positive", s.Lipschitz)
	require(s.Epsilon > 0 && s.Epsilon < 1, "Sample.Epsilon is %g, not between 0 and 1", s.Epsilon)
}

func requireNonNegative(name string, x float64) {
	require(x >= 0, "%s is %g, not 0 or more", name, x)
}

func require(holds bool, format string, args ...any) {
	if !holds {
		panic("bounds: " + fmt.Sprintf(format, args...))
	}
}
