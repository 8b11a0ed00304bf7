package lanesym

import "math"

const precision = 0x1p-52

// findLargest takes x down to the tridiagonal matrix's largest eigenvalue by Laguerre's method,
// from Gershgorin's bound. With s₁ and s₂ the sums of 1/(x − θ) and its square over all
// eigenvalues θ, the largest lies from x − s₁/s₂ to x less Laguerre's step. The result is the
// lower end, once the two meet or x cannot move.
func (b *Batch) findLargest(lane int) {
	x, n := 0.0, float64(b.Order)
	for k := range b.Order {
		x = max(x, math.Abs(b.coupling[k][lane])+math.Abs(b.coupling[k+1][lane])+b.Lower[k][k][lane])
	}
	for {
		sum1, sum2, above := b.sumInverses(lane, x)
		most := sum1 / sum2
		if !(above && most > 0) { // x is the eigenvalue, to within rounding
			b.Largest[lane] = x
			return
		}
		spread := max(math.FMA(-sum1, sum1, n*sum2), 0)
		step := n / (math.Sqrt(spread*(n-1)) + sum1)
		if !(min(step, most-step) > precision*math.Abs(x)) {
			b.Largest[lane] = x - most
			return
		}
		x -= step
	}
}

// sumInverses differentiates the logarithms of the pivots of x·I − T, whose product is that of
// all x − θ. The pivots are positive exactly if x is above every θ.
func (b *Batch) sumInverses(lane int, x float64) (sum1, sum2 float64, above bool) {
	var inverse, term1, term2 float64
	for k := range b.Order {
		square := b.coupling[k][lane] * b.coupling[k][lane]
		carried, pivot := square*inverse, math.FMA(-square, inverse, x-b.Lower[k][k][lane])
		if !(pivot > 0) {
			return 0, 0, false
		}
		inverse = 1 / pivot
		curve := math.FMA(term1, term1, term2) * carried * inverse
		term1 = float64(math.FMA(carried, term1, 1) * inverse)
		term2 = math.FMA(term1, term1, curve)
		sum1, sum2 = sum1+term1, sum2+term2
	}
	return sum1, sum2, true
}
