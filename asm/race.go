package asm

// The race detector cannot see assembly, so whoever hands users' memory to a kernel
// notes it first. Without the detector these functions are empty.

// NoteMatrixRead is [NoteRead] for each row. The gaps between them may be another's.
func NoteMatrixRead[T Float](m Matrix[T]) {
	for i := 0; RaceDetector && i < m.Rows && m.Cols > 0; i++ {
		NoteRead(m.Data[i*m.Stride:][:m.Cols])
	}
}

// NoteMatrixWrite is [NoteWrite] for each row.
func NoteMatrixWrite[T Float](m Matrix[T]) {
	for i := 0; RaceDetector && i < m.Rows && m.Cols > 0; i++ {
		NoteWrite(m.Data[i*m.Stride:][:m.Cols])
	}
}
