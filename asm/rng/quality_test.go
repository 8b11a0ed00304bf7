//go:build quality

package rng_test

import (
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/internal/parallel"
)

// Every word serves once as a radius and once as an angle. An odd multiplier
// pairs them, and a second pass gives every angle the largest radius.
func TestQualityEveryWord(t *testing.T) {
	const batch, pairing = 1 << 14, 0x9e3779b1
	var mutex sync.Mutex
	var worst float64
	parallel.For(parallel.Threads(0, 64), 1<<32/batch, func(task int) {
		var radius, angle, smallest [batch]uint64
		for i := range radius {
			angle[i] = uint64(task)*batch + uint64(i)
			radius[i] = uint64(uint32(angle[i] * pairing))
		}
		cos, sin := transformWords[float32](asm.Best(), radius[:], angle[:])
		farCos, farSin := transformWords[float32](asm.Best(), smallest[:], angle[:])
		if asm.Best() == asm.AVX512 && !sameOnAVX2(radius[:], angle[:], cos, sin) {
			t.Errorf("AVX2 differs among the angles from %#x", angle[0])
		}

		// A batch spans so small an angle that two terms of the series are exact.
		sin0, cos0 := math.Sincos(asmtest.ExactAngle[float32](angle[0]))
		far, off := asmtest.ExactRadius[float32](0), 0.0
		for i := range radius {
			r, turn := asmtest.ExactRadius[float32](radius[i]), float64(i)*math.Pi/(1<<31)
			c, s := cos0*(1-turn*turn/2)-sin0*turn, sin0*(1-turn*turn/2)+cos0*turn
			off = max(off, math.Abs(float64(cos[i])-r*c), math.Abs(float64(sin[i])-r*s),
				math.Abs(float64(farCos[i])-far*c), math.Abs(float64(farSin[i])-far*s))
		}
		mutex.Lock()
		defer mutex.Unlock()
		worst = max(worst, off)
	})
	t.Logf("the largest error is %.3g", worst)
	if !(worst <= 1e-5) {
		t.Error("that is above 1e-5")
	}
}

func sameOnAVX2(radius, angle []uint64, cos, sin []float32) bool {
	otherCos, otherSin := transformWords[float32](asm.AVX2, radius, angle)
	return slices.Equal(cos, otherCos) && slices.Equal(sin, otherSin)
}
