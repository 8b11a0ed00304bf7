package scalar

import (
	"math"
	"unsafe"

	"github.com/basin/basin/asm"
)

// The functions of this file are within 4 ulp for every argument, where [Exp], [Tanh]
// and [Log], whose bits trajectories depend on, give up some of that for speed.

// preciseConstants are those of one precision. Adding rounder leaves a whole number.
// ln2 and ln2Rest sum to ln 2, and ln2 times an exponent is exact. Below lowest e^x
// rounds to 0, and above highest to +Inf; farthest is -lowest. exp is a minimax fit of
// (e^r - 1 - r)/r² for |r| ≤ ln 2/2, and log one of (2·atanh(s)/s - 2)/s² in s²,
// for |s| ≤ 0.172.
type preciseConstants[T asm.Float] struct {
	rounder, ln2, ln2Rest, lowest, highest, farthest, leastNormal T
	exp, log                                                      []T
}

var (
	precise32 = preciseConstants[float32]{
		rounder: 0x1.8p23, ln2: 0x1.62e4p-1, ln2Rest: math.Ln2 - 0x1.62e4p-1,
		lowest: -104, highest: 89, farthest: 104, leastNormal: 0x1p-126,
		exp: []float32{0.499999982, 0.166665433, 0.0416671974, 0.00836656809, 0.00138827592},
		log: []float32{0.666667767, 0.399774978, 0.298730229},
	}
	precise64 = preciseConstants[float64]{
		rounder: 0x1.8p52, ln2: 0x1.62e42feep-1, ln2Rest: math.Ln2 - 0x1.62e42feep-1,
		lowest: -746, highest: 710, farthest: 746, leastNormal: 0x1p-1022,
		exp: []float64{
			0.5, 0.16666666666666677, 0.041666666666666509, 0.0083333333333216388,
			0.0013888888888962371, 0.00019841269886136364, 2.480158717266817e-5, 2.7557244170427311e-6,
			2.7557402355090572e-7, 2.5109059893084489e-8, 2.087548347676085e-9,
		},
		log: []float64{
			0.66666666666667348, 0.39999999999411558, 0.28571428743173992, 0.2222219848408695,
			0.18183569356088444, 0.15313912339918623, 0.14797422455870179,
		},
	}
)

func precise[T asm.Float]() *preciseConstants[T] {
	return tableOf[T, preciseConstants[T]](&precise32, &precise64)
}

// reduce splits x into n·ln 2 + r, with n whole and |r| ≤ ln 2/2.
func (c *preciseConstants[T]) reduce(x T) (n, r T) {
	n = FMA(x, math.Log2E, c.rounder) - c.rounder
	return n, FMA(n, -c.ln2Rest, FMA(n, -c.ln2, x))
}

// PreciseExp is e^x. It underflows gradually.
func PreciseExp[T asm.Float](x T) T {
	c := precise[T]()
	n, r := c.reduce(AtMost(c.highest, AtLeast(c.lowest, x)))
	return ldexp(FMA(FMA(Polynomial(c.exp, r), r, 1), r, 1), n)
}

// PreciseTanh is tanh(x), as m/(m + 2) with m = e^(2|x|) - 1.
func PreciseTanh[T asm.Float](x T) T {
	c, size := precise[T](), AtMost(tanhFlat, abs(x))
	n, r := c.reduce(size + size)
	power := ldexp(1, n)
	m := FMA(FMA(Polynomial(c.exp, r), r*r, r), power, power-1)
	return T(math.Copysign(float64(m/(m+2)), float64(x)))
}

// PreciseLog is ln x: -Inf at ±0, and NaN below.
func PreciseLog[T asm.Float](x T) T {
	if !(x > 0 && x < T(math.Inf(1))) {
		return T(math.Log(float64(x)))
	}
	c := precise[T]()
	fraction, exponent := math.Frexp(float64(x))
	m, n := T(fraction), T(exponent)
	if m < math.Sqrt2/2 {
		m, n = m+m, n-1
	}
	// ln m = 2·atanh(s), and 2s = f - s·f, which keeps s's rounding out of the first term.
	f := m - 1
	s := f / (m + 1)
	square := Rounded(s * s)
	rest := FMA(s, FMA(Polynomial(c.log, square), square, -f), f)
	return FMA(n, c.ln2, FMA(n, c.ln2Rest, rest))
}

// ldexp is x·2^n for a whole n, rounded once. 2^n itself may be out of range.
func ldexp[T asm.Float](x, n T) T {
	power := func(n int) float64 { return math.Float64frombits(uint64(n+1023) << 52) }
	half := int(n) >> 1
	return T(float64(float64(x) * power(half) * power(int(n)-half)))
}

func abs[T asm.Float](x T) T { return T(math.Abs(float64(x))) }

// tableOf picks the table of T's precision, which is a Table.
func tableOf[T asm.Float, Table, Single, Double any](single *Single, double *Double) *Table {
	if asm.SizeOf[T]() == 4 {
		return (*Table)(unsafe.Pointer(single))
	}
	return (*Table)(unsafe.Pointer(double))
}
