// Package tridiagonal is the part of the Lanczos iteration that does not depend on
// the operator: the small matrix that it builds, and when it may stop.
package tridiagonal

import "math"

// A Matrix is the symmetric matrix that the Lanczos iteration builds, with
// what is needed of its largest eigenvalue, which must be positive. Products that
// are added to something are wrapped in float64(...), which stops compilers from
// fusing them.
type Matrix struct {
	// alpha is the diagonal, and beta[j] couples rows j and j+1. The last beta
	// is outside the matrix: it is the length of the next Lanczos vector.
	alpha, beta []float64
	// top is an upper estimate of the largest eigenvalue, and previousTop was
	// the estimate with one row less.
	top, previousTop float64

	inversePivots []float64 // of the last factorisation
	vector        []float64
	vectorIsFresh bool
}

// A Goal says when the iteration may stop.
type Goal struct {
	Residual float64 // relative to the largest eigenvalue
	// An eigenvalue more than Margin above the largest, relatively, can have
	// only 1/InverseWeight of the start vector's squared length.
	Margin, InverseWeight float64
}

// Reset empties the matrix, and keeps its memory.
func (t *Matrix) Reset() {
	t.alpha, t.beta, t.inversePivots = t.alpha[:0], t.beta[:0], t.inversePivots[:0]
}

// Top is the largest eigenvalue.
func (t *Matrix) Top() float64 {
	t.descend(t.top, 0)
	return t.top
}

// Extend adds a row.
func (t *Matrix) Extend(alpha, beta float64) {
	if k := len(t.alpha); k == 0 {
		t.top, t.previousTop = alpha, alpha
	} else {
		t.previousTop = t.top
		// The largest eigenvalue of [top, coupling; coupling, alpha].
		half, coupling := float64((t.top-alpha)/2), t.beta[k-1]
		t.top = alpha + half + math.Sqrt(float64(half*half)+float64(coupling*coupling))
	}
	t.alpha, t.beta = append(t.alpha, alpha), append(t.beta, beta)
	t.inversePivots = append(t.inversePivots, 0)
	t.vectorIsFresh = false
}

// Meets reports whether the iteration may stop.
func (t *Matrix) Meets(g Goal) bool {
	beta := t.beta[len(t.beta)-1]
	if beta == 0 {
		return true
	}
	// A rough top errs towards passing, and spares most steps the rest. In the
	// later steps it has hardly moved.
	if !t.descend(float64(t.previousTop*(1+g.Margin)), 2*g.Margin) {
		t.descend(t.top, g.Margin)
	}
	if !t.excludes(g) {
		return false
	}
	v := t.TopVector()
	return beta*v[len(v)-1] <= g.Residual*t.top && t.excludes(g)
}

// excludes reports whether eigenvalues beyond the goal's margin are as light as
// it asks. The Lanczos polynomials p₀, p₁, ... are orthonormal under the start
// vector's weights, so the weight at λ is at most 1/Σpⱼ(λ)², and above the top
// they all increase.
func (t *Matrix) excludes(g Goal) bool {
	lambda := float64(t.top * (1 + g.Margin))
	previous, current, total := 0.0, 1.0, 1.0
	for j, beta := range t.beta {
		next := (float64((lambda-t.alpha[j])*current) - previous) * (1 / beta)
		previous, current = float64(beta*current), next
		if total += float64(next * next); total >= g.InverseWeight {
			return true
		}
	}
	return false
}

// CountAbove is how many eigenvalues exceed x: the negative pivots of x·I − T.
func (t *Matrix) CountAbove(x float64) (count int) {
	carried := 0.0
	for j, alpha := range t.alpha {
		pivot := x - alpha - carried
		if pivot < 0 {
			count++
		}
		carried = t.beta[j] * t.beta[j] / pivot
	}
	return count
}

// descend moves top from x down to the largest eigenvalue by Laguerre's method,
// which passes it only by rounding, until a step is relatively smaller than
// precision. If x is not above the eigenvalue, it does nothing and returns false.
func (t *Matrix) descend(x, precision float64) (moved bool) {
	n := float64(len(t.alpha))
	for {
		sum1, sum2, above := t.factor(x)
		if !above {
			return moved
		}
		spread := max(float64(n*sum2)-float64(sum1*sum1), 0)
		step := n / (sum1 + math.Sqrt((n-1)*spread))
		x -= step
		t.top, moved = x, true
		if !(step > max(precision, 0x1p-52)*math.Abs(x)) {
			return true
		}
	}
}

// factor computes the pivots of x·I − T. If x is above every eigenvalue θ, it
// also returns the sums of 1/(x − θ) and of its square.
func (t *Matrix) factor(x float64) (sum1, sum2 float64, above bool) {
	// slope and curve are the pivot's two derivatives in x, over the pivot.
	var carried, slope, curve float64
	for j, alpha := range t.alpha {
		pivot := x - alpha - carried
		if !(pivot > 0) {
			return 0, 0, false
		}
		inverse := 1 / pivot
		curve = float64(carried * (curve - float64(2*slope*slope)) * inverse)
		slope = float64((1 + float64(carried*slope)) * inverse)
		sum1 += slope
		sum2 += float64(slope*slope) - curve
		carried = float64(t.beta[j] * t.beta[j] * inverse)
		t.inversePivots[j] = inverse
	}
	return sum1, sum2, true
}

// TopVector returns the unit eigenvector of the largest eigenvalue, by inverse
// iteration from just above it. Every term is then positive, so even its tiny
// last component is accurate.
func (t *Matrix) TopVector() []float64 {
	if t.vectorIsFresh {
		return t.vector
	}
	t.descend(t.top, 0)
	for lift := max(float64(0x1p-50*math.Abs(t.top)), 0x1p-900); lift <= math.MaxFloat64; lift *= 2 {
		if _, _, above := t.factor(t.top + lift); above {
			break
		}
	}
	t.vector = t.vector[:0]
	for range t.alpha {
		t.vector = append(t.vector, 1)
	}
	for range 2 {
		t.solve(t.vector)
	}
	t.vectorIsFresh = true
	return t.vector
}

// solve replaces v by (x·I − T)⁻¹·v, normalised, for the x last factored.
func (t *Matrix) solve(v []float64) {
	last := len(v) - 1
	for j := range last {
		v[j+1] += float64(t.beta[j] * t.inversePivots[j] * v[j])
	}
	v[last] *= t.inversePivots[last]
	for j := last - 1; j >= 0; j-- {
		v[j] = (v[j] + float64(t.beta[j]*v[j+1])) * t.inversePivots[j]
	}
	squares := 0.0
	for _, component := range v {
		squares += float64(component * component)
	}
	length := math.Sqrt(squares)
	for j := range v {
		v[j] /= length
	}
}
