package scalar

import (
	"math"

	"github.com/basin/basin/asm"
)

// AtLeast is floor if x < floor, else x. As in the vector instructions, NaN and
// the sign of zero pass through, which Go's max would change.
func AtLeast[T asm.Float](floor, x T) T {
	if x < floor {
		return floor
	}
	return x
}

// AtMost is ceiling if x > ceiling, else x.
func AtMost[T asm.Float](ceiling, x T) T {
	if x > ceiling {
		return ceiling
	}
	return x
}

// GateOpen reports whether a gradient passes back through a ReLU that gave the
// value gate: if that is above 0, or with bySign if its sign bit is clear.
func GateOpen[T asm.Float](gate T, bySign bool) bool {
	if bySign {
		return !math.Signbit(float64(gate))
	}
	return gate > 0
}

// Gated carries delta back through a ReLU whose value has its sign bit set where it is off.
func Gated[T asm.Float](delta, value T) T {
	if GateOpen(value, true) {
		return delta
	}
	return 0
}
