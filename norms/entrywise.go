package norms

import (
	"fmt"
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

// Frobenius returns the square root of the sum of the entries' squares. Like
// all the entrywise norms, it is summed in float64.
func Frobenius[T kernels.Float](a kernels.Matrix[T], opts ...Option) float64 {
	w, s := workspaces.Get(), resolve[T](opts)
	defer workspaces.Put(w)
	_, size := measure[float64](w, checked("a", a), &s)
	return size.unscale(math.Sqrt(size.total))
}

// L21 returns the sum of the Euclidean norms of the rows or, with [ByColumns],
// of the columns.
func L21[T kernels.Float](a kernels.Matrix[T], opts ...Option) float64 { return PQ(a, 2, 1, opts...) }

// PQ returns the (p,q) norm: the q-norm of the vector of the rows' p-norms or,
// with [ByColumns], of the columns'. It panics unless p and q are at least 1;
// either may be +Inf. The relative error is that of the sums plus about 1e-15.
func PQ[T kernels.Float](a kernels.Matrix[T], p, q float64, opts ...Option) float64 {
	switch {
	case !(p >= 1 && q >= 1):
		panic(fmt.Sprintf("norms: p = %g and q = %g are not both at least 1", p, q))
	case p == 2 && q == 2:
		return Frobenius(a, opts...)
	}
	w, s := workspaces.Get(), resolve[T](opts)
	defer workspaces.Put(w)
	groups, size := groupNorms(w, checked("a", a), p, &s)
	if size.trivial() {
		return size.total
	}
	return size.unscale(vectorNorm(s.path, groups, q))
}

// maxSharedExponent is the highest p at which all groups can share one divisor. A group whose
// powers then underflow is below 2⁻⁶⁰ of the largest.
const maxSharedExponent = 16

// groupNorms returns the p-norms of the rows or columns, unless the magnitude is trivial.
func groupNorms[T kernels.Float](w *workspace, a asm.Matrix[T], p float64, s *settings) (x []float64, size magnitude) {
	if power, ok := asPower(p); ok {
		_, size = fit[float64](w, a, s, func(a asm.Matrix[T]) float64 {
			x = groupTotals(w, a, power, s)
			return sum(s.path, x)
		})
		if !size.trivial() {
			takeRoots(s.path, x, p, 1)
		}
		return x, size
	}
	a, size = measure[float64](w, a, s)
	switch {
	case size.trivial():
	case math.IsInf(p, 1):
		x = groupTotals(w, a, matvec.Largest, s)
	case p <= maxSharedExponent:
		x = normsByBlocks(w, a, p, s)
	default:
		x = normsOneByOne(w, a, p, s)
	}
	return x, size
}

// asPower is the exponent p for the kernels that multiply, if they have it.
func asPower(p float64) (power matvec.Power, ok bool) {
	power = matvec.Power(min(p, float64(matvec.MaxPower)))
	return power, float64(power) == p
}

// normsByBlocks raises the entries' ratios to the largest of all, some rows at a time.
func normsByBlocks[T kernels.Float](w *workspace, a asm.Matrix[T], p float64, s *settings) []float64 {
	const blockEntries = 1 << 15
	largest, height := wholeTotal(w, a, matvec.Largest, s), min(max(blockEntries/a.Cols, 1), a.Rows)
	w.exact.t, w.exact.y = resize(w.exact.t, a.Rows), resize(w.exact.y, height*a.Cols)
	if s.byColumns {
		w.exact.t = resize(w.exact.t, a.Cols)
	}
	totals := w.exact.t
	clear(totals)
	for i := 0; i < a.Rows; i += height {
		rows := a.RowRange(i, min(i+height, a.Rows))
		block := dense(rows.Rows, a.Cols, w.exact.y[:rows.Rows*a.Cols])
		matvec.Convert(s.path, block, 1, rows)
		matvec.RaiseRatios(s.path, block.Data, largest, p)
		if s.byColumns {
			addScaled(s.path, totals, 1, groupTotals(w, block, 1, s))
		} else {
			copy(totals[i:], groupTotals(w, block, 1, s))
		}
	}
	takeRoots(s.path, totals, p, largest)
	return totals
}

func normsOneByOne[T kernels.Float](w *workspace, a asm.Matrix[T], p float64, s *settings) []float64 {
	groups, groupStep, length, step := a.Rows, a.Stride, a.Cols, 1
	if s.byColumns {
		groups, groupStep, length, step = length, step, groups, groupStep
	}
	w.exact.t, w.exact.y = resize(w.exact.t, groups), resize(w.exact.y, length)
	norms, group := w.exact.t, w.exact.y
	for i := range norms {
		for j := range group {
			group[j] = math.Abs(float64(a.Data[i*groupStep+j*step]))
		}
		norms[i] = vectorNorm(s.path, group, p)
	}
	return norms
}

// vectorNorm is the p-norm of x, which is not negative, and which it uses up.
func vectorNorm(path asm.Path, x []float64, p float64) float64 {
	if p == 1 {
		return sum(path, x)
	}
	largest := vecmath.AbsMax(path, x)
	const negligible = 0x1p-1000 // beside any matrix that is in range
	if largest < negligible || math.IsInf(p, 1) {
		return largest
	}
	if power, ok := asPower(p); ok {
		var total [1]float64
		vecmath.Map(path, vecmath.Div, x, x, []float64{largest}, nil)
		matvec.RowPowers(path, total[:], asRow(x), power)
		return largest * root(total[0], p)
	}
	matvec.RaiseRatios(path, x, largest, p)
	return largest * root(sum(path, x), p)
}

// takeRoots replaces each total, of which some are positive, by factor times its p'th root.
func takeRoots(path asm.Path, totals []float64, p, factor float64) {
	switch {
	case p == 1 && factor == 1:
	case p == 2 && factor == 1:
		vecmath.Map(path, vecmath.Sqrt, totals, totals, nil, nil)
	default:
		largest := vecmath.AbsMax(path, totals)
		matvec.RaiseRatios(path, totals, largest, 1/p)
		setScaled(path, totals, factor*root(largest, p), totals)
	}
}

// root is the p'th root of a positive x. Whole powers of two stay out of the logarithm, whose
// rounding would grow with them.
func root(x, p float64) float64 {
	if p == 2 {
		return math.Sqrt(x)
	}
	exponent := math.Ilogb(x)
	whole := math.Round(float64(exponent) / p)
	rest := math.FMA(math.FMA(-whole, p, float64(exponent)), math.Ln2, scalar.Log(math.Ldexp(x, -exponent)))
	return math.Ldexp(scalar.PreciseExp(rest/p), int(whole))
}
