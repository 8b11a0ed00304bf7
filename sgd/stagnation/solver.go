package stagnation

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/kernels"
)

// A solver finds the rescaling of a centre that is nearest to a point, for a
// batch of such pairs, by iteratively reweighted least squares.
//
// It starts from the centre itself and sweeps over the hidden layers. The first
// sweeps minimise the Frobenius norm; later ones weight each group by the
// inverse of its norm, which minimises their sum. The result is the least
// distance seen from sweep quickSweeps on, so stopping there gives an upper
// bound that no rounding can break.
type solver[T kernels.Float] struct {
	*Minima[T]
	path           asm.Path
	scale, inverse batch[T] // a row for each unit
	first, second  batch[T] // the scales after the last two sweeps
	sums           batch[T] // four for each unit of a layer
	norms          batch[T] // a row for each group
	spare          batch[T] // two rows
	constants      []T
}

const (
	quickSweeps = 2
	// tiny keeps divisors off zero.
	tiny = 1e-30
	// smallestNorm caps the weight of a group that the orbit passes through.
	smallestNorm = 1e-9
	// longestLeap is how many sweeps an extrapolation may stand for.
	longestLeap = 32
)

// sweeps is the number of plain sweeps, and of all. Layers settle one after
// another, so depth needs more.
func (l *layout) sweeps() (plain, all int) {
	if len(l.hidden()) > 1 {
		return 12, 47
	}
	return 3, 23
}

func newSolver[T kernels.Float](m *Minima[T], path asm.Path, width int) *solver[T] {
	return &solver[T]{
		Minima: m, path: path,
		scale: newBatch[T](m.units, width), inverse: newBatch[T](m.units, width),
		first: newBatch[T](m.units, width), second: newBatch[T](m.units, width),
		sums: newBatch[T](4*m.units, width), norms: newBatch[T](m.groups, width), spare: newBatch[T](2, width),
		constants: make([]T, 1),
	}
}

// do sets dst to op of a and b.
func (s *solver[T]) do(op asm.Op, dst, a, b []T) { asm.Map(s.path, op, dst, a, b, nil) }

// with sets x to op of x and a constant.
func (s *solver[T]) with(op asm.Op, x []T, k T) { s.do(op, x, x, s.constant(k)) }

// constant is k as an operand, until the next call.
func (s *solver[T]) constant(k T) []T {
	s.constants[0] = k
	return s.constants
}

func (s *solver[T]) fill(x []T, k T) { s.do(asm.Copy, x, s.constant(k), nil) }

func (s *solver[T]) clamp(x []T, lo, hi T) {
	s.with(asm.AtLeast, x, lo)
	s.with(asm.AtMost, x, hi)
}

func (s *solver[T]) resize(n int) {
	s.scale, s.inverse, s.sums = s.scale.compact(n), s.inverse.compact(n), s.sums.compact(n)
	s.first, s.second, s.norms, s.spare = s.first.compact(n), s.second.compact(n), s.norms.compact(n), s.spare.compact(n)
}

// solve sets best to each point's distance to its centre's orbit, or if quick
// to the upper bound. It calls measured, unless nil, after each distance it takes.
func (s *solver[T]) solve(best []T, points, centres batch[T], quick bool, measured func()) {
	s.resize(points.n)
	s.fill(s.scale.rows(0, s.units), 1)
	s.fill(s.inverse.rows(0, s.units), 1)
	s.fill(best, T(math.Inf(1)))
	plain, sweeps := s.sweeps()
	rigid := s.reach == 1 || s.units == 0
	if quick || rigid {
		sweeps = quickSweeps
	}
	for done := 1; done <= sweeps; done++ {
		if !rigid {
			s.sweep(points, centres, done > plain)
			s.accelerate(done)
		}
		if done < quickSweeps {
			continue
		}
		clear(s.norms.rows(0, s.groups))
		for d, w := range s.weights {
			asm.Map(s.path, asm.AddSquaredGap, s.norms.row(w.group), points.row(d), centres.row(d), s.factor(w))
		}
		s.do(asm.AtMost, best, best, s.sumNorms()) // a NaN leaves best as it is
		if measured != nil {
			measured()
		}
	}
}

// factor is what the present scales multiply a weight by.
func (s *solver[T]) factor(w weight) []T {
	switch {
	case w.to == noUnit && w.from == noUnit:
		return s.constant(1)
	case w.from == noUnit:
		return s.scale.row(w.to)
	case w.to == noUnit:
		return s.inverse.row(w.from)
	}
	s.do(asm.Mul, s.spare.row(0), s.scale.row(w.to), s.inverse.row(w.from))
	return s.spare.row(0)
}

// sumNorms turns the groups' squared norms into norms, and returns their sum.
func (s *solver[T]) sumNorms() []T {
	all, sum := s.norms.rows(0, s.groups), s.spare.row(0)
	s.do(asm.Sqrt, all, all, nil)
	copy(sum, all)
	for g := 1; g < s.groups; g++ {
		s.do(asm.Add, sum, sum, s.norms.row(g))
	}
	return sum
}

// sweep improves every scale once. Given the groups' weights, the units of a
// layer do not affect each other.
func (s *solver[T]) sweep(points, centres batch[T], reweight bool) {
	if reweight {
		all := s.norms.rows(0, s.groups)
		s.with(asm.AtLeast, all, smallestNorm)
		s.do(asm.Div, all, s.constant(1), all)
	}
	for i, layer := range s.hidden() {
		h := layer.rows
		clear(s.sums.rows(0, 4*h))
		// add counts weight d towards Σ a·m at row, and towards Σ m·m at row+h.
		// m includes the scale of the unit at the weight's other end.
		add := func(row, d, other int, scales batch[T]) {
			m, emphasis := centres.row(d), s.constant(1)
			if other != noUnit {
				s.do(asm.Mul, s.spare.row(0), m, scales.row(other))
				m = s.spare.row(0)
			}
			if reweight {
				emphasis = s.norms.row(s.weights[d].group)
			}
			asm.Map(s.path, asm.AddTriple, s.sums.row(row), emphasis, m, points.row(d))
			asm.Map(s.path, asm.AddTriple, s.sums.row(row+h), emphasis, m, m)
		}
		for d := layer.offset; d < layer.end(); d++ {
			add(s.weights[d].to-layer.unit, d, s.weights[d].from, s.inverse)
		}
		for d := layer.end(); d < s.layers[i+1].end(); d++ {
			add(2*h+s.weights[d].from-layer.unit, d, s.weights[d].to, s.scale)
		}
		s.step(layer)
	}
}

// step takes a Newton step in the logarithm of each scale of a layer.
func (s *solver[T]) step(l layer) {
	h := l.rows
	scale, inverse := s.scale.rows(l.unit, l.unit+h), s.inverse.rows(l.unit, l.unit+h)
	pull, in := s.sums.rows(0, h), s.sums.rows(h, 2*h)
	push, out := s.sums.rows(2*h, 3*h), s.sums.rows(3*h, 4*h)
	s.applyFactor(pull, in, scale)
	s.applyFactor(push, out, inverse)

	// The curvature is in + out - pull - push. Where that is less than
	// Gauss-Newton's in + out, it may not even be positive.
	s.do(asm.Add, in, in, out)
	s.do(asm.Add, out, pull, push)
	s.with(asm.AtMost, out, -tiny)
	s.do(asm.Sub, in, in, out)
	move := pull
	s.do(asm.Sub, move, pull, push)
	s.do(asm.Div, move, move, in)
	s.clamp(move, -1, 1)

	// (2 + x)/(2 - x) is e^x to second order.
	s.do(asm.Sub, out, s.constant(2), move)
	s.with(asm.Add, move, 2)
	s.do(asm.Div, move, move, out)
	s.do(asm.Mul, scale, scale, move)
	s.settle(scale, inverse)
}

// applyFactor turns Σ a·m and Σ m·m into Σ (a - c)·c and Σ c·c, for c = factor·m.
func (s *solver[T]) applyFactor(cross, square, factor []T) {
	s.do(asm.Mul, square, square, factor)
	s.do(asm.Sub, cross, cross, square)
	s.do(asm.Mul, cross, cross, factor)
	s.do(asm.Mul, square, square, factor)
}

// accelerate follows every third sweep by a leap to where the three were heading
// (Varadhan and Roland's squared extrapolation). Plain sweeps crawl towards a
// kink, and along the valleys of deep networks.
func (s *solver[T]) accelerate(done int) {
	scale, first, second := s.scale.rows(0, s.units), s.first.rows(0, s.units), s.second.rows(0, s.units)
	switch done % 3 {
	case 1:
		copy(first, scale)
		return
	case 2:
		copy(second, scale)
		return
	}
	move, bend := second, scale
	s.do(asm.Sub, bend, scale, second)
	s.do(asm.Sub, move, second, first)
	s.do(asm.Sub, bend, bend, move)
	leap, bent := s.spare.row(0), s.spare.row(1)
	s.fill(s.spare.rows(0, 2), tiny)
	for u := range s.units {
		asm.Map(s.path, asm.MulAdd, leap, s.second.row(u), s.second.row(u), leap)
		asm.Map(s.path, asm.MulAdd, bent, s.scale.row(u), s.scale.row(u), bent)
	}
	s.do(asm.Div, leap, leap, bent)
	s.do(asm.Sqrt, leap, leap, nil)
	s.clamp(leap, 1, longestLeap)

	// scale = first + 2·leap·move + leap²·bend
	s.do(asm.Add, move, move, move)
	for u := range s.units {
		x := s.scale.row(u)
		asm.Map(s.path, asm.MulAdd, x, x, leap, s.second.row(u))
		asm.Map(s.path, asm.MulAdd, x, x, leap, s.first.row(u))
	}
	s.settle(scale, s.inverse.rows(0, s.units))
}

// settle keeps scales within the orbit, and renews their inverses.
func (s *solver[T]) settle(scale, inverse []T) {
	s.clamp(scale, 1/s.reach, s.reach)
	s.do(asm.Div, inverse, s.constant(1), scale)
}
