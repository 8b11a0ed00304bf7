package gonumblas

import (
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/internal/layout"
	"github.com/basin/basin/kernels"
)

// FromDense returns a matrix that shares d's memory.
func FromDense(d *mat.Dense) kernels.Matrix[float64] { return kernels.Matrix[float64](d.RawMatrix()) }

// ToDense returns a Dense that shares m's memory. A matrix without elements
// gives the empty Dense, since gonum has no other. It panics if m's fields do not
// fit together.
func ToDense(m kernels.Matrix[float64]) *mat.Dense {
	if problem := layout.Problem("m", m.Rows, m.Cols, m.Stride, len(m.Data)); problem != "" {
		panic("gonumblas.ToDense: " + problem)
	}
	d := new(mat.Dense)
	if m.Rows > 0 && m.Cols > 0 {
		// gonum takes all of Data for the matrix, as when it looks for overlap.
		m.Data = m.Data[:(m.Rows-1)*m.Stride+m.Cols]
		d.SetRawMatrix(blas64.General(m))
	}
	return d
}

// FromGeneral32 returns a matrix that shares g's memory. A blas64.General needs
// no such function: it converts to a kernels.Matrix[float64] and back.
func FromGeneral32(g blas32.General) kernels.Matrix[float32] {
	return kernels.Matrix[float32]{Rows: g.Rows, Cols: g.Cols, Data: g.Data, Stride: g.Stride}
}

// ToGeneral32 returns a General that shares m's memory.
func ToGeneral32(m kernels.Matrix[float32]) blas32.General {
	// BLAS refuses a stride of 0 even where there are no columns.
	return blas32.General{Rows: m.Rows, Cols: m.Cols, Data: m.Data, Stride: max(m.Stride, 1)}
}
