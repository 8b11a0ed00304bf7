// Package asm holds basin's unchecked micro-kernels. It serves this module
// alone and is not public API: it may change in any release. Use package
// kernels.
//
// Each kernel exists three times, as generated AVX-512, generated AVX2 and
// portable Go, and the three give the same bits. An exported function takes the
// [Path] first and switches on it. Only [PackedLayer] and [ShallowLayer] have no
// portable form: they are shorter ways to the result of [Multiply]. Files named
// *_gen_* are written by the generators in gen/.
//
// The scheduler cannot interrupt assembly, so a call into it is kept to about
// 100 µs: by the function here where it takes slices, and by the caller where
// it takes pointers.
package asm

import "unsafe"

// Float is an element type.
type Float interface{ float32 | float64 }

// SizeOf is the size of T in bytes.
func SizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// Lanes is how many elements a vector holds. The portable code works in AVX2's
// units.
func Lanes[T Float](p Path) int {
	if p == AVX512 {
		return 64 / SizeOf[T]()
	}
	return 32 / SizeOf[T]()
}

// Advance is the address n elements after p, which must lie in the same array.
func Advance[T Float](p *T, n int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(p), n*SizeOf[T]()))
}

// elementsPerCall bounds one call of an element-wise kernel.
const elementsPerCall = 1 << 15
