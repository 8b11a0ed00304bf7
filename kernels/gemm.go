package kernels

import (
	"github.com/basin/basin/internal/gemm"
	"github.com/basin/basin/internal/layout"
	"github.com/basin/basin/internal/option"
)

// Transpose says whether [Gemm] takes a matrix as it is, or transposed.
type Transpose bool

// The two ways to take a matrix.
const (
	NoTrans Transpose = false
	Trans   Transpose = true
)

// Gemm sets c = alpha·op(a)·op(b) + beta·c, where op transposes as tA and tB
// say. With beta 0, c is not read; with alpha 0, a and b are not.
func Gemm[T Float](tA, tB Transpose, alpha T, a, b Matrix[T], beta T, c Matrix[T], opts ...Option) {
	m, k := tA.apply(a.Rows, a.Cols)
	_, n := tB.apply(b.Rows, b.Cols)
	bRows, bCols := tB.apply(k, n)
	usual := c.is(m, n) && a.is(a.Rows, a.Cols) && b.is(bRows, bCols) &&
		layout.Apart(c.Data, a.Data) && layout.Apart(c.Data, b.Data)
	if !usual {
		checkTransposes(tA, tB, &a, &b, &c)
		check("Gemm", 1, expect("c", &c, m, n), expect("a", &a, a.Rows, a.Cols), expect("b", &b, bRows, bCols))
	}
	var p gemm.Product[T]
	setOutput(&p, &c, k)
	setView(&p.A, &a, tA)
	setView(&p.B, &b, tB)
	p.Alpha, p.Beta = alpha, beta
	p.Run(option.Resolve(opts))
}

func checkTransposes[T Float](tA, tB Transpose, a, b, c *Matrix[T]) {
	m, aTerms := tA.apply(a.Rows, a.Cols)
	bTerms, n := tB.apply(b.Rows, b.Cols)
	rows, cols := tB.apply(aTerms, c.Cols)
	blameTransposed("Gemm", "b", b, m == c.Rows, rows, cols)
	rows, cols = tA.apply(c.Rows, bTerms)
	blameTransposed("Gemm", "a", a, n == c.Cols, rows, cols)
}

// apply swaps what belongs to rows and to columns if t is Trans.
func (t Transpose) apply(ofRows, ofCols int) (int, int) {
	if t == Trans {
		return ofCols, ofRows
	}
	return ofRows, ofCols
}

// setOutput and setView fill a product in place, field by field: copying a
// struct that was just written stalls the CPU for much of a small call's time.

func setOutput[T Float](p *gemm.Product[T], c *Matrix[T], terms int) {
	p.M, p.N, p.K = c.Rows, c.Cols, terms
	p.C, p.CStride, p.Alpha = c.Data, c.Stride, 1
}

func setView[T Float](v *gemm.View[T], m *Matrix[T], t Transpose) {
	v.Data = m.Data
	v.RowStride, v.ColStride = t.apply(m.Stride, 1)
}
