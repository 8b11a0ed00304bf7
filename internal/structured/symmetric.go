package structured

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/gemm"
	"github.com/basin/basin/internal/scratch"
)

// MultiplySymmetric is C = alpha·A·B + beta·C, where A is the symmetric matrix of which
// a is one half. B and C are both transposed, or neither. A limit of 0 threads stands
// for GOMAXPROCS.
func MultiplySymmetric[T asm.Float](path asm.Path, threads int, alpha T, a Triangle[T], b Matrix[T], beta T, c Matrix[T]) {
	multiply := func(a, b Matrix[T], beta T, c Matrix[T]) {
		p := Product(alpha, a, b, beta, c)
		p.Run(path, threads)
	}
	if n := a.order(); n <= gemm.Chain {
		stride := asm.OddLines[T](n)
		data, loan := scratch.Borrow[T](n * stride)
		whole := Matrix[T]{Stored: asm.Matrix[T]{Rows: n, Cols: n, Data: data, Stride: stride}}
		mirror(path, whole, a)
		// It is its own transpose, and a product reads row-major operands fastest.
		whole.Transposed = c.Transposed
		multiply(whole, b, beta, c)
		loan.Return()
		return
	}
	if !a.Upper {
		a = a.Transpose()
	}
	half := a.half(gemm.Chain)
	top, bottom, right := a.split(half)
	b0, b1 := b.splitRows(half)
	c0, c1 := c.splitRows(half)
	MultiplySymmetric(path, threads, alpha, top, b0, beta, c0)
	multiply(right.Transpose(), b0, beta, c1)
	multiply(right, b1, 1, c0)
	MultiplySymmetric(path, threads, alpha, bottom, b1, 1, c1)
}

// mirror fills a row-major dst from one half.
func mirror[T asm.Float](path asm.Path, dst Matrix[T], src Triangle[T]) {
	if src.Transposed {
		src = src.Transpose()
	}
	n, side := src.order(), asm.LineWidth[T]()
	to, from := &dst.Stored, &src.Stored
	for i0 := 0; i0 < n; i0 += side {
		i1 := min(i0+side, n)
		j0, j1 := 0, i0
		if src.Upper {
			j0, j1 = i1, n
		}
		if j0 < j1 {
			strip := src.block(i0, i1, j0, j1)
			assign(path, dst.block(i0, i1, j0, j1), strip)
			assign(path, dst.block(j0, j1, i0, i1), strip.Transpose())
		}
		for i := i0; i < i1; i++ {
			j0, j1 = i0, i+1
			if src.Upper {
				j0, j1 = i, i1
			}
			for j := j0; j < j1; j++ {
				x := from.Data[i*from.Stride+j]
				to.Data[i*to.Stride+j], to.Data[j*to.Stride+i] = x, x
			}
		}
	}
}
