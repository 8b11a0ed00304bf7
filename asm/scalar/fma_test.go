package scalar_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/internal/asmtest"
)

func exactFMA(a, b, c float32) float32 {
	exact := func(x float32) *big.Float { return big.NewFloat(float64(x)).SetPrec(1000) }
	sum := exact(a)
	rounded, _ := sum.Add(sum.Mul(sum, exact(b)), exact(c)).Float32()
	return rounded
}

func TestFMARoundsOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sign := func() float64 { return float64(random.IntN(2)*2 - 1) }
	roundedTwice := 0
	for range 5000 {
		// a·b is a hair under half of c's last place, so the float64 sum is a tie.
		exponent := random.IntN(200) - 150
		c := float32(sign() * math.Ldexp(1+random.Float64(), exponent))
		halfPlace, hair := max(exponent, -126)-24, float64(1+random.IntN(200))*0x1p-23
		a := float32(sign() * math.Ldexp(1+hair, halfPlace/2))
		b := float32(math.Ldexp(1-hair, halfPlace-halfPlace/2))
		if random.IntN(4) == 0 {
			b = float32(math.Ldexp(random.Float64(), halfPlace/2+random.IntN(30)))
		}
		want := exactFMA(a, b, c)
		asmtest.SameBits(t, "FMA", []float32{scalar.FMA(a, b, c)}, []float32{want})
		if float32(math.FMA(float64(a), float64(b), float64(c))) != want {
			roundedTwice++
		}
	}
	if roundedTwice < 500 {
		t.Errorf("only %d of the cases would catch a second rounding", roundedTwice)
	}
}

func TestFMAOnSpecialValues(t *testing.T) {
	inf, nan, minusZero := float32(math.Inf(1)), float32(math.NaN()), float32(math.Copysign(0, -1))
	for _, c := range [][4]float32{
		{0, inf, 1, nan}, {inf, 1, -inf, nan}, {inf, -1, 1, -inf}, {1, 1, nan, nan},
		{math.MaxFloat32, 2, -math.MaxFloat32, math.MaxFloat32}, {math.MaxFloat32, 2, 0, inf},
		{-1, 0, 0, 0}, {-1, 0, minusZero, minusZero}, {-0x1p-100, 0x1p-100, 0, minusZero},
	} {
		asmtest.SameBits(t, "FMA", []float32{scalar.FMA(c[0], c[1], c[2])}, c[3:])
	}
}
