package suite

import (
	"time"

	"github.com/viterin/vek"
	"github.com/viterin/vek/vek32"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/cores"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/kernels"
)

// goLibraries holds the routines of gonum and vek for one precision.
type goLibraries[T kernels.Float] struct {
	gemm    func(tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)
	matMul  func(dst, x, y []T, k int) []T
	add     func(x, y []T)
	atLeast func(x []T, floor T)
}

var (
	single = goLibraries[float32]{gonum.Implementation{}.Sgemm, vek32.MatMul_Into, vek32.Add_Inplace, vek32.MaximumNumber_Inplace}
	double = goLibraries[float64]{gonum.Implementation{}.Dgemm, vek.MatMul_Into, vek.Add_Inplace, vek.MaximumNumber_Inplace}
)

// unpinned suits gonum and vek, which split their work among goroutines even on one thread.
func unpinned(e contest.Entry) contest.Entry {
	timed := e.Time
	e.Time = func(calls int) (elapsed time.Duration, err error) {
		cores.Unpinned(func() { elapsed, err = timed(calls) })
		return elapsed, err
	}
	return e
}

func (g goLibraries[T]) gonumProduct(l operand.Layer[T], op blas.Transpose, w kernels.Matrix[T]) {
	g.gemm(blas.NoTrans, op, l.M, l.N, l.K, 1, l.X.Data, l.K, w.Data, w.Stride, 0, l.Y.Data, l.N)
}

// layerEntries returns the Go libraries' products, each followed by vek's vector bias and ReLU.
func (g goLibraries[T]) layerEntries(t task[T], l operand.Layer[T]) []contest.Entry {
	entry := func(library, form string, product func()) contest.Entry {
		e := t.local(library, form, func() {
			product()
			for i := range l.M {
				g.add(l.Y.Row(i), l.Bias)
			}
			g.atLeast(l.Y.Data, 0)
		})
		e.Heat = t.heat(form)
		return unpinned(e)
	}
	wt := transposed(l.W)
	vekProduct := func() { g.matMul(l.Y.Data, l.X.Data, wt.Data, l.K) }
	vekUnprepared := func() { transposeInto(wt, l.W); vekProduct() }
	if l.M == 1 {
		vekUnprepared = func() { g.matMul(l.Y.Data, l.W.Data, l.X.Data, l.K) }
	}
	entries := []contest.Entry{
		entry("gonum", "gemm", func() { g.gonumProduct(l, blas.Trans, l.W) }),
		entry("vek", prepared+"-matmul", vekProduct),
		entry("vek", "matmul", vekUnprepared),
		entry("gonum", prepared+"-gemm", func() { g.gonumProduct(l, blas.NoTrans, wt) }),
	}
	if l.Flops() > 1e10 {
		// A call takes seconds, far behind the native peers: each library runs in one form.
		return entries[:2]
	}
	return entries
}
