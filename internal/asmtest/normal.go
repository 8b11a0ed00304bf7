package asmtest

import (
	"math"

	"github.com/basin/basin/asm"
)

// ExactRadius is what a radius word, as wide as T, stands for.
func ExactRadius[T asm.Float](word uint64) float64 {
	u := ByElement[T](float64(max(word, 1))/(1<<32), (float64(word%(1<<52))+0.5)/(1<<52))
	return math.Sqrt(-2 * math.Log(u))
}

// ExactAngle is what an angle word, as wide as T, stands for, in radians.
func ExactAngle[T asm.Float](word uint64) float64 {
	quarterTurns := ByElement[T](float64(int32(word<<1))/(1<<31), float64(word%(1<<52))/(1<<51)-1)
	halfTurns := float64(word >> (8*asm.SizeOf[T]() - 1))
	return (quarterTurns/2 - halfTurns) * math.Pi
}

// ExactNormals is the Box–Muller transform by package math.
func ExactNormals[T asm.Float](radius, angle uint64) (cos, sin float64) {
	r := ExactRadius[T](radius)
	sin, cos = math.Sincos(ExactAngle[T](angle))
	return r * cos, r * sin
}
