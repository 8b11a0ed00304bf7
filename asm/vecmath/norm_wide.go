package vecmath

import (
	"math"

	"github.com/basin/basin/asm"
)

// A wideRow normalizes a row whose sums would overflow, underflow or cancel in the
// passes. It works in float64, on the row divided by a power of two, and is the same
// code on every path. Its products are converted, so that no compiler fuses them.
type wideRow[T asm.Float] struct {
	x                   []T
	exponent            int
	down                float64 // 2^-exponent
	shift, drift, scale float64 // as in a rowState, of the divided row
}

func (n *Norm[T]) measureWide(path asm.Path, x []T) wideRow[T] {
	r := wideRow[T]{x: x}
	r.exponent, r.down = binade(max(float64(AbsMax(path, x)), math.Sqrt(float64(n.Epsilon))))
	if n.Centred {
		r.shift = mean(len(x), r.deviation)
		r.shift += mean(len(x), r.deviation) // now the nearest number to the mean
		r.drift = mean(len(x), r.deviation)
	}
	squares := mean(len(x), func(j int) float64 { return float64(r.deviation(j) * r.deviation(j)) })
	squares += float64(float64(n.Epsilon) * r.down * r.down)
	if squares < 0x1p-900 { // the row is constant, and the division has lost Epsilon
		r.exponent, squares = 0, float64(n.Epsilon)
	}
	r.scale = 1 / math.Sqrt(squares)
	return r
}

// binade returns x's exponent e, and 2^-e. It stops before that would overflow.
func binade(x float64) (exponent int, down float64) {
	_, exponent = math.Frexp(x)
	exponent = max(exponent, -1000)
	return exponent, math.Ldexp(1, -exponent)
}

// mean adds with Knuth's two-sum. It is NaN if a term is not finite.
func mean(count int, term func(j int) float64) float64 {
	sum, lost := 0.0, 0.0
	for j := range count {
		x := term(j)
		next := sum + x
		added := next - sum
		lost += (sum - (next - added)) + (x - added)
		sum = next
	}
	return (sum + lost) / float64(count)
}

func (r *wideRow[T]) deviation(j int) float64 {
	return float64(float64(r.x[j])*r.down) - r.shift - r.drift
}

func (r *wideRow[T]) normalized(j int) float64 { return float64(r.deviation(j) * r.scale) }

func (n *Norm[T]) forwardWide(path asm.Path, y, x, bias []T) {
	r := n.measureWide(path, x)
	for j := range y {
		gain, bias := elementOr(n.Gain, j, 1), elementOr(bias, j, T(math.Copysign(0, -1)))
		y[j] = T(math.FMA(r.normalized(j), float64(gain), float64(bias)))
	}
}

// backwardWide sets dx, and adds to dgain unless that is nil.
func (n *Norm[T]) backwardWide(path asm.Path, dx, dgain, dy, x []T) {
	r := n.measureWide(path, x)
	for j := range dgain {
		dgain[j] = T(math.FMA(r.normalized(j), float64(dy[j]), float64(dgain[j])))
	}
	exponent, down := binade(float64(AbsMax(path, dy)))
	gained := func(j int) float64 { return float64(float64(dy[j]) * down * float64(elementOr(n.Gain, j, 1))) }
	total, second := 0.0, mean(len(x), func(j int) float64 { return float64(gained(j) * r.normalized(j)) })
	if n.Centred {
		total = mean(len(x), gained)
	}
	for j := range dx {
		dx[j] = T(math.Ldexp(math.FMA(-r.normalized(j), second, gained(j)-total)*r.scale, exponent-r.exponent))
	}
}
