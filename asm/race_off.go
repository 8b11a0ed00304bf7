//go:build !race

package asm

// RaceDetector says whether this build has it.
const RaceDetector = false

// NoteRead tells the race detector that assembly reads a slice.
func NoteRead[T Float]([]T) {}

// NoteWrite tells the race detector that assembly writes a slice.
func NoteWrite[T Float]([]T) {}
