package matmul

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// peakChains independent sums keep two FMA units with a latency of up to six cycles busy.
const peakChains = 12

// PeakFMA runs rounds of independent FMAs that touch no memory, and returns how
// many floating-point operations that was. Timed, it is the limit of a path.
func PeakFMA[T asm.Float](p asm.Path, rounds int) (flops int) {
	if p == asm.Generic {
		var sums, x [peakChains]T
		for range rounds {
			scalar.AddScaled(sums[:], 0, x[:])
		}
		return 2 * peakChains * rounds
	}
	const roundsPerCall = 1 << 14
	for left := rounds; left > 0; left -= roundsPerCall {
		peakSIMD[T](p, 1, min(left, roundsPerCall))
	}
	return 2 * peakChains * asm.Lanes[T](p) * rounds
}
