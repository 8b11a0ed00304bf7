package norms

import (
	"fmt"
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/kernels"
)

// Frobenius returns the square root of the sum of the entries' squares. Like
// all the entrywise norms, it is summed in float64.
func Frobenius[T kernels.Float](a kernels.Matrix[T], opts ...Option) float64 {
	w, s := borrowWorkspace(), resolve[T](opts)
	defer w.release()
	size := measure(w, checked("a", a), &s)
	return math.Sqrt(size.squares) / size.scale
}

// L21 returns the sum of the Euclidean norms of the rows or, with [ByColumns],
// of the columns.
func L21[T kernels.Float](a kernels.Matrix[T], opts ...Option) float64 {
	w, s, m := borrowWorkspace(), resolve[T](opts), checked("a", a)
	defer w.release()
	size := measure(w, m, &s)
	if size.squares == 0 || !size.finite() {
		return size.squares
	}
	groups := w.rowSquares
	if s.byColumns {
		w.exact.y = resize(w.exact.y, m.Cols)
		groups = w.exact.y
		setColumnSquares(groups, m, size.scale)
	}
	total := 0.0
	for _, squares := range groups {
		total += math.Sqrt(squares)
	}
	return total / size.scale
}

func setColumnSquares[T kernels.Float](sums []float64, a asm.Matrix[T], scale float64) {
	clear(sums)
	for i := range a.Rows {
		for j, entry := range rowOf(a, i) {
			x := scale * float64(entry)
			sums[j] += float64(x * x)
		}
	}
}

// PQ returns the (p,q) norm: the q-norm of the vector of the rows' p-norms or,
// with [ByColumns], of the columns'. It panics unless p and q are at least 1;
// either may be +Inf. The relative error is that of the sums plus about 1e-15.
func PQ[T kernels.Float](a kernels.Matrix[T], p, q float64, opts ...Option) float64 {
	switch {
	case !(p >= 1 && q >= 1):
		panic(fmt.Sprintf("norms: p = %g and q = %g are not both at least 1", p, q))
	case p == 2 && q == 1:
		return L21(a, opts...)
	case p == 2 && q == 2:
		return Frobenius(a, opts...)
	}
	w, s, m := borrowWorkspace(), resolve[T](opts), checked("a", a)
	defer w.release()
	size := measure(w, m, &s)
	if size.squares == 0 || !size.finite() {
		return size.squares
	}
	groups, groupStep, length, step := m.Rows, m.Stride, m.Cols, 1
	if s.byColumns {
		groups, groupStep, length, step = length, step, groups, groupStep
	}
	w.exact.t, w.exact.y = resize(w.exact.t, groups), resize(w.exact.y, length)
	groupNorms, group := w.exact.t, w.exact.y
	for i := range groupNorms {
		for j := range group {
			group[j] = size.scale * float64(m.Data[i*groupStep+j*step])
		}
		groupNorms[i] = vectorNorm(group, p)
	}
	return vectorNorm(groupNorms, q) / size.scale
}

// vectorNorm is the p-norm of x. It raises only ratios to the largest entry to
// the power p, so no p can overflow.
func vectorNorm(x []float64, p float64) float64 {
	total := 0.0
	if p == 1 {
		for _, entry := range x {
			total += math.Abs(entry)
		}
		return total
	}
	largest := largestEntry(asRow(x))
	if largest == 0 || math.IsInf(p, 1) {
		return largest
	}
	for _, entry := range x {
		total += pow(math.Abs(entry)/largest, p)
	}
	return largest * pow(total, 1/p)
}
