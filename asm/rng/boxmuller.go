package rng

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// The Box–Muller transform: a radius word gives u in (0, 1) and r = √(-2 ln u),
// an angle word gives θ, and the normals are r·cos θ and r·sin θ.
//
// u is split as m·2^-shift with m near 1, so -log₂ u is shift plus a
// polynomial in m. Its root is r/a, with a = √(2 ln 2). The angle's top bit
// adds half a turn, and its other bits give x in [-1, 1) quarter turns. The
// polynomials are minimax fits, and those of the angle carry the factor a.
// docs/noise.md is the specification; any change here changes users' streams.

const sqrtHalfBits = 0x3fe6a09e667f3bcd

// The generators read the constants of both precisions by name.
var normal32 = struct {
	signBit, topExponent, wordBits uint32
	log                            [6]float32 // -log₂(1+t) / t
	sin                            [4]float32 // a·sin(xπ/2) / x, in x²
	cos                            [5]float32 // a·cos(xπ/2), in x²
}{
	signBit: 1 << 31, topExponent: 127 + 31, wordBits: 32,
	log: [...]float32{-1.44268568, 0.722639387, -0.452531656, 0.581929844, 0.448814036, 1.22106819},
	sin: [...]float32{1.84946508, -0.760480714, 0.093526793, -0.00510182959},
	cos: [...]float32{1.17740997, -1.45256864, 0.298650929, -0.0245026412, 0.00101044212},
}

var normal64 = struct {
	mantissaBits, exponentBits, signBit, recentre uint64
	one, almostOne, two, three                    float64
	integers, integersAndBias                     float64    // for converting an exponent
	log                                           [6]float64 // -log₂ m / s, in s², s = (m-1)/(m+1)
	sin, cos                                      [8]float64
}{
	mantissaBits: 1<<52 - 1, signBit: 1 << 63, exponentBits: 0x7ff << 52, recentre: 1023<<52 - sqrtHalfBits,
	one: 1, almostOne: 1 - 0x1p-53, two: 2, three: 3,
	integers: 0x1p52, integersAndBias: 0x1p52 + 1023,
	log: [...]float64{
		-2.8853900817778495, -0.96179669411398439, -0.57707794219166675,
		-0.4122092687647208, -0.31990506346520103, -0.28290873443281567,
	},
	sin: [...]float64{
		1.8494713384988022, -0.76056460258893155, 0.093830896861610974, -0.0055123442342893325,
		0.00018890503366332401, -4.2372661033461354e-06, 6.6968366965622614e-08, -7.5764473815932658e-10,
	},
	cos: [...]float64{
		1.1774100225154724, -1.4525713925128896, 0.29867302100313398, -0.024564871306244605,
		0.0010823460677632591, -2.9672724379426742e-05, 5.5417348585838603e-07, -7.216344080610776e-09,
	},
}

// boxMuller32 has u = max(radius, 1)/2³² and m in [½, 1). Rounding u would ruin r
// where u is near 1, so m - 1 is formed in integers: it is the shifted word, read
// as signed.
func boxMuller32(radius, angle uint32) (cos, sin float32) {
	c := &normal32
	shift := bits.LeadingZeros32(radius)
	t := float32(int32(radius<<shift)) * 0x1p-32
	square := scalar.FMA(t, scalar.Polynomial(c.log[:], t), float32(shift))
	r := math.Float32frombits(math.Float32bits(float32(math.Sqrt(float64(square)))) ^ angle&c.signBit)
	return rotate(r, float32(int32(angle<<1))*0x1p-31, c.cos[:], c.sin[:])
}

// boxMuller64 has u = (v + ½)/2⁵², exactly, with v the radius's low 52 bits,
// and m in [√½, √2).
func boxMuller64(radius, angle uint64) (cos, sin float64) {
	c := &normal64
	mantissaWith := func(word uint64, x float64) float64 {
		return math.Float64frombits(word&c.mantissaBits | math.Float64bits(x))
	}
	u := mantissaWith(radius, c.one) - c.almostOne
	powerBits := (math.Float64bits(u) + c.recentre) & c.exponentBits
	power, exponent := math.Float64frombits(powerBits), float64(int(powerBits>>52)-1023)
	s := (u - power) / (u + power)
	square := math.FMA(s, scalar.Polynomial(c.log[:], s*s), -exponent)
	r := math.Float64frombits(math.Float64bits(math.Sqrt(square)) ^ angle&c.signBit)
	return rotate(r, mantissaWith(angle, c.two)-c.three, c.cos[:], c.sin[:])
}

func rotate[T asm.Float](r, x T, cos, sin []T) (T, T) {
	square := x * x
	return r * scalar.Polynomial(cos, square), x * scalar.Polynomial(sin, square) * r
}

// BoxMuller takes the bits of radius[i] and angle[i] as words, and replaces
// them by their two normals. It lets tests reach words that no known counter gives.
func BoxMuller[T asm.Float](p asm.Path, radius, angle []T) {
	angle = angle[:len(radius)]
	if p != asm.Generic {
		for i := 0; i < len(radius); i += asm.ElementsPerCall {
			boxMullerSIMD(p, &radius[i], &angle[i], min(len(radius)-i, asm.ElementsPerCall))
		}
		return
	}
	for i := range radius {
		r, a := unsafe.Pointer(&radius[i]), unsafe.Pointer(&angle[i])
		if asm.SizeOf[T]() == 4 {
			*(*float32)(r), *(*float32)(a) = boxMuller32(*(*uint32)(r), *(*uint32)(a))
		} else {
			*(*float64)(r), *(*float64)(a) = boxMuller64(*(*uint64)(r), *(*uint64)(a))
		}
	}
}
