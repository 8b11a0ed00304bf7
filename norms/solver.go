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
// cold, because its promise rests on a start that owes nothing to the matrix.
func (s *Solver[T]) Spectral(a kernels.Matrix[T], opts ...Option) (Estimate, error) {
	w, set := borrowWorkspace(), resolve[T](opts)
	defer w.release()
	e, err := spectral(w, checked("a", a), &set)
	switch {
	case e.Value > 0:
		keepVectors(s, set.path, w.exact.t, w.exact.x)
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
// each small change to a keep it close. The only error is [ErrNotFinite].
func (s *Solver[T]) Power(a kernels.Matrix[T], steps int, opts ...Option) (Estimate, error) {
	checkPositive("steps", steps)
	w, set, m := borrowWorkspace(), resolve[T](opts), checked("a", a)
	defer w.release()
	if m.Rows > 0 && m.Cols > 0 {
		// Checking the entries first would double the cost of a step. Whatever
		// is wrong with them shows in the result.
		if e, ok := s.powerUnchecked(w, m, steps, &set); ok {
			return e, nil
		}
	}
	size := measure(w, m, &set)
	if !size.finite() {
		return Estimate{}, ErrNotFinite
	}
	if size.squares > 0 {
		exact := newGram(&w.exact, m, size.scale, &set)
		// The warm vector may be in the null space of a matrix that changed.
		for _, start := range [][]T{s.right, nil} {
			if e, ok := power(s, &exact, start, steps); ok {
				return e, nil
			}
		}
	}
	s.keepArbitraryVectors(set.path, m.Rows, m.Cols)
	return Estimate{}, nil
}

func (s *Solver[T]) powerUnchecked(w *workspace, a asm.Matrix[T], steps int, set *settings) (Estimate, bool) {
	if isFloat32[T]() {
		g := newGram(&w.rough, a, 1, set)
		return power(s, &g, s.right, steps)
	}
	g := newGram(&w.exact, a, 1, set)
	return power(s, &g, s.right, steps)
}

// power iterates from start. It gives up, leaving s as it was, if a vector
// leaves the safe range of V.
func power[T, V kernels.Float](s *Solver[T], g *gram[T, V], start []T, steps int) (e Estimate, ok bool) {
	if length := math.Sqrt(sumSquares(g.path, start)); len(start) == len(g.x) && length > 0 && length <= math.MaxFloat64 {
		setScaled(g.path, g.x, 1/length, start)
	} else {
		setStart(g.path, g.x)
	}
	for step := 1; ; step++ {
		g.apply(g.x)
		length := math.Sqrt(sumSquares(g.path, g.y))
		if !inRange[V](length) {
			return Estimate{}, false
		}
		if step == steps {
			theta, residual := g.rayleigh()
			keepVectors(s, g.path, g.t, g.y)
			return Estimate{Value: length / math.Sqrt(theta) / g.scale, Residual: residual, Iterations: steps}, true
		}
		setScaled(g.path, g.x, 1/length, g.y)
	}
}

func keepVectors[T, V kernels.Float](s *Solver[T], p asm.Path, left, right []V) {
	s.setLengths(len(left), len(right))
	setScaled(p, s.left, 1/math.Sqrt(sumSquares(p, left)), left)
	setScaled(p, s.right, 1/math.Sqrt(sumSquares(p, right)), right)
}

// keepArbitraryVectors serves a zero matrix, for which all vectors are singular.
func (s *Solver[T]) keepArbitraryVectors(p asm.Path, rows, cols int) {
	s.setLengths(rows, cols)
	setStart(p, s.left)
	setStart(p, s.right)
}

func (s *Solver[T]) setLengths(rows, cols int) {
	s.left, s.right = slices.Grow(s.left[:0], rows)[:rows], slices.Grow(s.right[:0], cols)[:cols]
}
