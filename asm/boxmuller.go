package asm

import (
	"math"
	"unsafe"
)

// The Box–Muller transform: a radius word gives u in (0, 1) and r = √(-2 ln u),
// an angle word gives θ, and the normals are r·cos θ and r·sin θ.
//
// u is split as m·2^-shift with m in [√½, √2), so -2 ln u is a polynomial near
// m = 1 plus shift·2 ln 2. The angle's top bit adds half a turn, and its other
// bits give x in [-1, 1) quarter turns. The polynomials are minimax fits.
// docs/noise.md is the specification; any change here changes users' streams.

const (
	sqrtHalfBits32 = 0x3f3504f3
	sqrtHalfBits64 = 0x3fe6a09e667f3bcd
)

// The generators read the constants of both precisions by name.
var normal32 = struct {
	lowestBit, lowHalf, signBit, shiftOrigin uint32
	wordUnit, angleUnit, highUnit, twoLn2    float32
	log                                      [6]float32 // -2 ln(1+t) / t
	sin                                      [4]float32 // sin(xπ/2) / x, in x²
	cos                                      [5]float32 // cos(xπ/2), in x²
}{
	lowestBit: 1, lowHalf: 0xffff, signBit: 1 << 31, shiftOrigin: sqrtHalfBits32 + 33<<23 - 1,
	wordUnit: 0x1p-32, angleUnit: 0x1p-31, highUnit: 0x1p16, twoLn2: 2 * math.Ln2,
	log: [...]float32{-2.00000912, 0.999804333, -0.665160295, 0.508065644, -0.441121203, 0.285843702},
	sin: [...]float32{1.57079101, -0.645892849, 0.0794343442, -0.00433309509},
	cos: [...]float32{0.999999953, -1.23369821, 0.253650745, -0.0208106273, 0.000858190522},
}

var normal64 = struct {
	mantissaBits, signBit, sqrtHalf, recentre uint64
	one, almostOne, two, three, twoLn2        float64
	integers, integersAndBias                 float64    // for converting an exponent
	log                                       [6]float64 // -2 ln m / s, in s², s = (m-1)/(m+1)
	sin, cos                                  [8]float64
}{
	mantissaBits: 1<<52 - 1, signBit: 1 << 63, sqrtHalf: sqrtHalfBits64, recentre: 1023<<52 - sqrtHalfBits64,
	one: 1, almostOne: 1 - 0x1p-53, two: 2, three: 3, twoLn2: 2 * math.Ln2,
	integers: 0x1p52, integersAndBias: 0x1p52 + 1023,
	log: [...]float64{
		-3.999999999999893, -1.3333333335939688, -0.79999989718697784,
		-0.57144338488988589, -0.4434825855755089, -0.392194783255777,
	},
	sin: [...]float64{
		1.570796326794895, -0.64596409750617312, 0.079692626245142867, -0.0046817541288738974,
		0.00016044116327440318, -3.5988024751933394e-06, 5.6877693993591299e-08, -6.4348419299222401e-10,
	},
	cos: [...]float64{
		0.99999999999999811, -1.2337005501359222, 0.25366950789584308, -0.02086348072166317,
		0.00091926011080734949, -2.5201691689384912e-05, 4.7067162268113151e-07, -6.1289983460421336e-09,
	},
}

// boxMuller32 has u = (radius|1)/2³². Rounding u would ruin r where u is near 1,
// so m - 1 is formed in integers: the shift pushes the 1 out of the word.
func boxMuller32(radius, angle uint32) (cos, sin float32) {
	c := &normal32
	u := radius | c.lowestBit
	shift := (c.shiftOrigin - math.Float32bits(float32(u))) >> 23
	t := float32(int32(u<<shift)) * c.wordUnit
	square := fma32(t, polynomial(c.log[:], t), float32(float32(shift)*c.twoLn2))
	r := math.Float32frombits(math.Float32bits(float32(math.Sqrt(float64(square)))) ^ angle&c.signBit)
	return rotate(r, float32(int32(angle<<1))*c.angleUnit, c.cos[:], c.sin[:])
}

// boxMuller64 has u = (v + ½)/2⁵², exactly, with v the radius's low 52 bits.
func boxMuller64(radius, angle uint64) (cos, sin float64) {
	c := &normal64
	mantissaWith := func(word uint64, x float64) float64 {
		return math.Float64frombits(word&c.mantissaBits | math.Float64bits(x))
	}
	recentred := math.Float64bits(mantissaWith(radius, c.one)-c.almostOne) + c.recentre
	shift := c.integersAndBias - mantissaWith(recentred>>52, c.integers)
	m := math.Float64frombits(recentred&c.mantissaBits + c.sqrtHalf)
	s := (m - 1) / (m + 1)
	square := math.FMA(s, polynomial(c.log[:], s*s), shift*c.twoLn2)
	r := math.Float64frombits(math.Float64bits(math.Sqrt(square)) ^ angle&c.signBit)
	return rotate(r, mantissaWith(angle, c.two)-c.three, c.cos[:], c.sin[:])
}

func rotate[T Float](r, x T, cos, sin []T) (T, T) {
	square := x * x
	return r * polynomial(cos, square), x * polynomial(sin, square) * r
}

// BoxMuller takes the bits of radius[i] and angle[i] as words, and replaces
// them by their two normals. It lets tests reach words that no known counter gives.
func BoxMuller[T Float](p Path, radius, angle []T) {
	angle = angle[:len(radius)]
	if p != Generic {
		for i := 0; i < len(radius); i += elementsPerCall {
			boxMullerSIMD(p, &radius[i], &angle[i], min(len(radius)-i, elementsPerCall))
		}
		return
	}
	for i := range radius {
		r, a := unsafe.Pointer(&radius[i]), unsafe.Pointer(&angle[i])
		if SizeOf[T]() == 4 {
			*(*float32)(r), *(*float32)(a) = boxMuller32(*(*uint32)(r), *(*uint32)(a))
		} else {
			*(*float64)(r), *(*float64)(a) = boxMuller64(*(*uint64)(r), *(*uint64)(a))
		}
	}
}
