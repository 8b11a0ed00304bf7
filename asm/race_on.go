//go:build race

package asm

import (
	"runtime"
	"unsafe"
)

// RaceDetector says whether this build has it.
const RaceDetector = true

// NoteRead tells the race detector that assembly reads x.
func NoteRead[T Float](x []T) {
	if len(x) > 0 {
		runtime.RaceReadRange(unsafe.Pointer(&x[0]), len(x)*SizeOf[T]())
	}
}

// NoteWrite tells the race detector that assembly writes x.
func NoteWrite[T Float](x []T) {
	if len(x) > 0 {
		runtime.RaceWriteRange(unsafe.Pointer(&x[0]), len(x)*SizeOf[T]())
	}
}
