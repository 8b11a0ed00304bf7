package norms

import (
	"math"
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/kernels"
)

// A Solver computes spectral norms and keeps the singular vectors, for the
// caller and as the start of the next [Solver.Power]. Use one for each matrix
// that is followed through training. The zero value is ready; a Solver is not
// safe for concurrent use.
type Solver[T kernels.Float] struct {
	left, right []T
	random      []T // a unit vector as long as right: the cold start, and what Power stirs in
}

// Vectors returns the unit left and right singular vectors u and v that go with
// the last estimate: uᵀAv is its Value. They belong to the Solver, and its next
// call overwrites them. After [ErrNotFinite] they are those of the call before.
func (s *Solver[T]) Vectors() (left, right []T) { return s.left, s.right }

// SetStart makes the next [Solver.Power] start from a copy of v, such as a right
// singular vector saved with a checkpoint. If v is nil, zero, not finite or not
// as long as the matrix is wide, the start is cold.
func (s *Solver[T]) SetStart(v []T) {
	s.left, s.right = s.left[:0], append(s.right[:0], v...)
}

// Spectral is the function [Spectral], with the vectors kept. It always starts
// cold, because its promise rests on a random start.
func (s *Solver[T]) Spectral(a kernels.Matrix[T], opts ...Option) (Estimate, error) {
	w, set := workspaces.Get(), resolve[T](opts)
	defer workspaces.Put(w)
	e, err := spectral(w, checked("a", a), &set, true)
	switch {
	case e.Value > 0:
		keepVectors(s, set.path, w.exact.t, w.exact.x, sumSquares(set.path, w.exact.x))
	case e.finite():
		s.keepArbitraryVectors(set.path, a.Rows, a.Cols)
	}
	return e.unscaled(), err
}

// Power takes steps steps, at least one, of plain power iteration from the
// Solver's right vector, or from a cold start if it has none that fits. Each
// step reads a once, in a's own precision.
//
// The value is a lower bound with no promise of accuracy: a step or two after
// each small change to a keep it close. Each call stirs a trace of a random vector
// in, so that no direction is lost for good. The only error is [ErrNotFinite].
func (s *Solver[T]) Power(a kernels.Matrix[T], steps int, opts ...Option) (Estimate, error) {
	checkPositive("steps", steps)
	w, set, m := workspaces.Get(), resolve[T](opts), checked("a", a)
	defer workspaces.Put(w)
	if m.Rows > 0 && m.Cols > 0 {
		// Checking the entries first would double the cost of a step. Whatever
		// is wrong with them shows in the result.
		if e, ok := s.power(w, m, s.right, steps, &set); ok {
			return e, nil
		}
	}
	fitted, size := measure[T](w, m, &set)
	if !size.finite() {
		return Estimate{}, ErrNotFinite
	}
	if size.total > 0 {
		// The warm vector may be in the null space of a matrix that changed.
		for _, start := range [][]T{s.right, nil} {
			if e, ok := s.power(w, fitted, start, steps, &set); ok {
				return scaledEstimate{e, size}.unscaled(), nil
			}
		}
	}
	s.keepArbitraryVectors(set.path, m.Rows, m.Cols)
	return Estimate{}, nil
}

// power iterates from start. It gives up, leaving the vectors as they were, if one
// leaves the safe range of T.
func (s *Solver[T]) power(w *workspace, a asm.Matrix[T], start []T, steps int, set *settings) (e Estimate, ok bool) {
	g := newOperator(buffersOf[T](w), a, set)
	if len(s.random) != a.Cols {
		s.random = resize(s.random, a.Cols)
		setRandom(g.path, s.random, 0)
	}
	squares := sumSquares(g.path, start)
	if !(len(start) == a.Cols && squares > 0 && squares <= math.MaxFloat64) {
		start, squares = s.random, 1
	}
	for step := 1; step <= steps; step++ {
		x := start
		if step > 1 || math.Abs(squares-1) > 0.5 { // the last call's vector can be read in place
			setScaled(g.path, g.x, 1/math.Sqrt(squares), start)
			x = g.x
			if step == 1 || step == steps {
				squares = sumSquares(g.path, x)
			}
		}
		g.apply(x)
		length := math.Sqrt(sumSquares(g.path, g.y))
		if !inRange[T](length) {
			return Estimate{}, false
		}
		if step == 1 || step == steps {
			theta, residual := g.rayleigh(x, squares)
			e = Estimate{Value: length / math.Sqrt(theta*squares), Residual: residual, Iterations: steps}
		}
		if step == 1 {
			length = s.stir(g.path, g.y, length, e.Residual)
		}
		start, squares = g.y, length*length
	}
	keepVectors(s, g.path, g.t, g.y, squares)
	return e, true
}

// stir adds a little of the random vector to y, and returns y's new length. A rounding's worth
// fills in exact zeros. A vector that has stopped moving could round that away for ever, so it
// gets the most that still changes the value by less than a rounding.
func (s *Solver[T]) stir(p asm.Path, y []T, length, residual float64) float64 {
	eps := epsilon[T]()
	if residual > 4*eps {
		addScaled(p, y, T(eps*length), s.random)
		return length
	}
	addScaled(p, y, T(math.Sqrt(eps)/4*length), s.random)
	return math.Sqrt(sumSquares(p, y))
}

func keepVectors[T, V kernels.Float](s *Solver[T], p asm.Path, left, right []V, rightSquares float64) {
	s.setLengths(len(left), len(right))
	setScaled(p, s.left, 1/math.Sqrt(sumSquares(p, left)), left)
	setScaled(p, s.right, 1/math.Sqrt(rightSquares), right)
}

// keepArbitraryVectors serves a zero matrix, for which all vectors are singular.
func (s *Solver[T]) keepArbitraryVectors(p asm.Path, rows, cols int) {
	s.setLengths(rows, cols)
	setRandom(p, s.left, 0)
	setRandom(p, s.right, 0)
}

func (s *Solver[T]) setLengths(rows, cols int) {
	s.left, s.right = slices.Grow(s.left[:0], rows)[:rows], slices.Grow(s.right[:0], cols)[:cols]
}
