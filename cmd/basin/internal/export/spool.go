package export

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"
	"os"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/tensorfile"
)

// spool is an array on its way through a scratch file, with a slot for each replica.
type spool[T kernels.Float] struct{ file *os.File }

// slot is one replica's part of a spool. Slots may be filled side by side.
type slot[T kernels.Float] struct {
	w    *bufio.Writer // it keeps the first error for close
	left int
}

func (s spool[T]) slot(place, size int) *slot[T] {
	const mostBuffered = 32 << 10
	bytes := int64(size) * int64(binary.Size(T(0)))
	return &slot[T]{
		bufio.NewWriterSize(io.NewOffsetWriter(s.file, int64(place)*bytes), int(min(bytes, mostBuffered))), size,
	}
}

func (s *slot[T]) add(values []float64) {
	_ = binary.Write(s.w, binary.NativeEndian, narrow[T](values))
	s.left -= len(values)
}

// close fills with NaN what a replica that ended early left empty.
func (s *slot[T]) close() error {
	for blank := []float64{math.NaN()}; s.left > 0; {
		s.add(blank)
	}
	return s.w.Flush()
}

func narrow[T kernels.Float](values []float64) []T {
	narrowed := make([]T, len(values))
	for i, v := range values {
		narrowed[i] = T(v)
	}
	return narrowed
}

// array reads the spool back, in pieces.
func (s spool[T]) array(name string, shape ...int) tensorfile.Array {
	return tensorfile.FromFunc(name, shape, func(write func([]T) error) error {
		left := 1
		for _, n := range shape {
			left *= n
		}
		r, buffer := io.NewSectionReader(s.file, 0, math.MaxInt64), make([]T, 1<<14)
		for ; left > 0; left -= len(buffer) {
			buffer = buffer[:min(left, len(buffer))]
			if err := binary.Read(r, binary.NativeEndian, buffer); err != nil {
				return err
			}
			if err := write(buffer); err != nil {
				return err
			}
		}
		return nil
	})
}
