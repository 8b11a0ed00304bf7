package sgd

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/layout"
	"github.com/basin/basin/kernels"
)

// must turns an error into the panic that a caller's mistake gets.
func must(err error) {
	if err != nil {
		panic(err.Error())
	}
}

// checkSize requires a finite number that is not negative.
func checkSize(name string, x float64) error {
	if !(x >= 0) || math.IsInf(x, 0) {
		return fmt.Errorf("sgd: %s is %v; it must be finite and not negative", name, x)
	}
	return nil
}

func checkMatrix[T kernels.Float](name string, m kernels.Matrix[T]) error {
	if problem := layout.Problem(name, m.Rows, m.Cols, m.Stride, len(m.Data)); problem != "" {
		return errors.New("sgd: " + problem)
	}
	return nil
}

// checkEntries requires a matrix to be finite.
func checkEntries[T kernels.Float](name string, m kernels.Matrix[T], path asm.Path) error {
	if path != asm.Generic && m.Stride == m.Cols && allFinite(m.Data[:m.Rows*m.Cols], path) {
		return nil
	}
	for i := range m.Rows {
		if j := firstNotFinite(m.Row(i)); j >= 0 {
			return fmt.Errorf("sgd: %s has %v in row %d, column %d", name, m.At(i, j), i, j)
		}
	}
	return nil
}

// allFinite sums 0 times each value, which only NaN and ±Inf make anything but 0.
func allFinite[T kernels.Float](values []T, path asm.Path) bool {
	var buffer [256]T
	for piece := range slices.Chunk(values, len(buffer)) {
		sums := buffer[:len(piece)]
		vecmath.Map(path, vecmath.MulAdd, sums, piece, []T{0}, sums)
	}
	return firstNotFinite(buffer[:min(len(buffer), len(values))]) < 0
}

// firstNotFinite is an index of NaN or ±Inf, or -1.
func firstNotFinite[T kernels.Float](values []T) int {
	for i, x := range values {
		if x*0 != 0 {
			return i
		}
	}
	return -1
}

func checkFinite[T kernels.Float](name string, values []T) error {
	if i := firstNotFinite(values); i >= 0 {
		return fmt.Errorf("sgd: %s has %v at index %d", name, values[i], i)
	}
	return nil
}
