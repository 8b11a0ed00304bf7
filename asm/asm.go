// Package asm is the root of basin's unchecked micro-kernels: the table of paths,
// and what all kernels share. Each family of kernels has a package below it.
// They serve this module alone and are not public API: they may change in any
// release. Use package kernels.
//
// A kernel exists once in portable Go, which defines its bits, and once in
// generated assembly for each other [Path]. An exported function takes the path
// first and switches on it. An optional kernel is a faster way to the bits of a
// basic one, and exists only on the paths whose [Traits] offer it. Files named
// *_gen_* are written by the generators in gen/.
//
// The scheduler cannot interrupt assembly, so a call into it is kept to about
// 100 µs: by the exported function where it takes slices, and by the caller where
// it takes pointers.
package asm

import "unsafe"

// Float is an element type.
type Float interface{ float32 | float64 }

// SizeOf is the size of T in bytes.
func SizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// Lanes is how many elements a vector holds.
func Lanes[T Float](p Path) int { return int(uint(Paths[p].VectorBytes) / uint(SizeOf[T]())) }

// Advance is the address n elements after p, which must lie in the same array.
func Advance[T Float](p *T, n int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(p), n*SizeOf[T]()))
}

// ElementsPerCall bounds one call of an element-wise kernel.
const ElementsPerCall = 1 << 15
