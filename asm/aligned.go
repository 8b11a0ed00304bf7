package asm

import "unsafe"

// Aligned makes n zeros that start on a cache line, so that no vector of them
// straddles two.
func Aligned[T Float](n int) []T {
	const cacheLine = 64
	data := make([]T, n+cacheLine/SizeOf[T]())
	skip := int(-uintptr(unsafe.Pointer(&data[0]))%cacheLine) / SizeOf[T]()
	return data[skip : skip+n : skip+n]
}
