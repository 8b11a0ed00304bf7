// Package orbit has the kernels that fit rescalings of a network's weights to many
// points at once. Each array has an element for each point.
package orbit

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// Terms are the operands of a sum of Count terms, for each of N points. Term r
// of point i reads A[r·AStep + i], and likewise the others.
type Terms[T asm.Float] struct {
	Count, N                   int
	A, M, F, G                 *T
	AStep, MStep, FStep, GStep int
	// SharedM makes every point read M[r·MStep].
	SharedM bool
}

func (t *Terms[T]) at(r, i int) (a, m, f, g T) {
	a, f, g = *asm.Advance(t.A, r*t.AStep+i), *asm.Advance(t.F, r*t.FStep+i), *asm.Advance(t.G, r*t.GStep+i)
	if t.SharedM {
		i = 0
	}
	return a, *asm.Advance(t.M, r*t.MStep+i), f, g
}

// Moments sets cross to Σ g·c·a and square to Σ g·c·c, where c = m·f: FMA chains
// from +0 of the rounded g·c.
func Moments[T asm.Float](p asm.Path, cross, square []T, t *Terms[T]) {
	cross, square = cross[:t.N], square[:t.N]
	if p != asm.Generic {
		momentsSIMD(p, &cross[0], &square[0], t)
		return
	}
	for i := range cross {
		cross[i], square[i] = 0, 0
		for r := range t.Count {
			a, m, f, g := t.at(r, i)
			c := m * f
			cross[i], square[i] = scalar.FMA(g*c, a, cross[i]), scalar.FMA(g*c, c, square[i])
		}
	}
}

// AddSquaredGaps extends the FMA chains in sum by the squares of FMA(-m, f·g, a).
func AddSquaredGaps[T asm.Float](p asm.Path, sum []T, t *Terms[T]) {
	sum = sum[:t.N]
	if p != asm.Generic {
		addSquaredGapsSIMD(p, &sum[0], t)
		return
	}
	for i := range sum {
		for r := range t.Count {
			a, m, f, g := t.at(r, i)
			gap := scalar.FMA(-m, f*g, a)
			sum[i] = scalar.FMA(gap, gap, sum[i])
		}
	}
}

// Tiny keeps divisors off zero.
const Tiny = 1e-30

// Limits say which factors are allowed: a least-squares one is multiplied by Gain, and
// then kept from Lo to Hi, neither of which is 0.
type Limits[T asm.Float] struct{ Gain, Lo, Hi T }

// AddLeastGaps is [AddSquaredGaps] with one factor for each point in place of F and G:
// the allowed one that makes its sum least. It sets the fits to those.
func AddLeastGaps[T asm.Float](p asm.Path, sum, fits []T, t *Terms[T], limits Limits[T]) {
	sum, fits = sum[:t.N], fits[:t.N]
	if p != asm.Generic {
		addLeastGapsSIMD(p, &sum[0], &fits[0], t, limits.Gain, limits.Lo, limits.Hi)
		return
	}
	for i := range sum {
		var cross, square T
		for r := range t.Count {
			a, m, _, _ := t.at(r, i)
			cross, square = scalar.FMA(m, a, cross), scalar.FMA(m, m, square)
		}
		fits[i] = scalar.AtMost(limits.Hi, scalar.AtLeast(limits.Lo, cross/scalar.AtLeast(Tiny, square)*limits.Gain))
		for r := range t.Count {
			a, m, _, _ := t.at(r, i)
			gap := scalar.FMA(-m, fits[i], a)
			sum[i] = scalar.FMA(gap, gap, sum[i])
		}
	}
}

// flattest keeps the divisor of [Rebalance] off zero.
const flattest = -1e-30

// Rebalance takes a Newton step in ln s towards the least
//
//	|a - s·m|² + |b - v/s|²
//
// and keeps s from lo to hi. moments has four arrays like scale: m·a, m·m, v·b
// and v·v. inverse holds 1/s, before and after.
func Rebalance[T asm.Float](p asm.Path, scale, inverse, moments []T, lo, hi T) {
	n := len(scale)
	inverse, moments = inverse[:n], moments[:4*n]
	if p != asm.Generic {
		rebalanceSIMD(p, &scale[0], &inverse[0], &moments[0], n, lo, hi)
		return
	}
	for i, s := range scale {
		pull, in := balanceSide(moments[i], moments[n+i], s)
		push, out := balanceSide(moments[2*n+i], moments[3*n+i], inverse[i])
		// The curvature is in + out - pull - push. Where that is less than
		// Gauss-Newton's in + out, it may not even be positive.
		move := (pull - push) / (in + out - scalar.AtMost(flattest, pull+push))
		move = scalar.AtMost(1, scalar.AtLeast(-1, move))
		// (2 + x)/(2 - x) is e^x to second order.
		scale[i] = scalar.AtMost(hi, scalar.AtLeast(lo, s*((move+2)/(2-move))))
		inverse[i] = 1 / scale[i]
	}
}

// balanceSide turns m·a and m·m into (a - c)·c and c·c, for c = factor·m.
func balanceSide[T asm.Float](cross, square, factor T) (pull, size T) {
	square = scalar.Rounded(square * factor)
	return scalar.Rounded((cross - square) * factor), scalar.Rounded(square * factor)
}
