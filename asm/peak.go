package asm

// peakChains equals gen's constant of the same name.
const peakChains = 12

// PeakFMA runs rounds of independent FMAs that touch no memory, and returns how
// many floating-point operations that was. Timed, it is the limit of a path.
func PeakFMA[T Float](p Path, rounds int) (flops int) {
	if p == Generic {
		var sums, x [peakChains]T
		for range rounds {
			addScaled(sums[:], 0, x[:])
		}
		return 2 * peakChains * rounds
	}
	const roundsPerCall = 1 << 14
	for left := rounds; left > 0; left -= roundsPerCall {
		peakSIMD[T](p, 1, min(left, roundsPerCall))
	}
	return 2 * peakChains * Lanes[T](p) * rounds
}
