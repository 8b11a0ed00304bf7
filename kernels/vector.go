package kernels

import (
	"unsafe"

	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/option"
)

// Exp sets dst[i] = e^src[i], within 4 ulp. It underflows gradually to 0, and overflows
// to +Inf. dst may be src.
func Exp[T Float](dst, src []T, opts ...Option) {
	checkVector("Exp", "dst", dst, "src", src)
	apply(vecmath.PreciseExp, dst, src, nil, opts)
}

// Log sets dst[i] to the natural logarithm of src[i], within 4 ulp. That of ±0 is -Inf,
// and that of a negative number NaN. dst may be src.
func Log[T Float](dst, src []T, opts ...Option) {
	checkVector("Log", "dst", dst, "src", src)
	apply(vecmath.PreciseLog, dst, src, nil, opts)
}

// apply takes a nil b if f does not read it.
func apply[T Float](f vecmath.Formula, dst, a, b []T, opts []Option) {
	path, limit := option.Resolve(opts)
	if threads := threadsFor(limit, len(dst)); threads > 1 {
		spread(threads, len(dst), 1, func(i, j int) { vecmath.Apply(path, f, dst[i:j], a[i:], b[min(i, len(b)):]) })
		return
	}
	vecmath.Apply(path, f, dst, a, b)
}

// Scale sets dst = scale·x. dst may be x.
func Scale[T Float](dst []T, scale T, x []T, opts ...Option) {
	checkVector("Scale", "dst", dst, "x", x)
	path, limit := option.Resolve(opts)
	if threads := threadsFor(limit, len(dst)); threads > 1 {
		spread(threads, len(dst), 1, func(i, j int) { vecmath.Scale(path, dst[i:j], scale, x[i:]) })
		return
	}
	vecmath.Scale(path, dst, scale, x)
}

// AddScaled sets dst += scale·x, with one rounding for each element. dst may be x.
func AddScaled[T Float](dst []T, scale T, x []T, opts ...Option) {
	checkVector("AddScaled", "dst", dst, "x", x)
	path, limit := option.Resolve(opts)
	if threads := threadsFor(limit, len(dst)); threads > 1 {
		spread(threads, len(dst), 1, func(i, j int) { vecmath.AddScaled(path, dst[i:j], scale, x[i:]) })
		return
	}
	vecmath.AddScaled(path, dst, scale, x)
}

// Mul sets dst[i] = x[i]·y[i]. dst may be x or y.
func Mul[T Float](dst, x, y []T, opts ...Option) {
	multiply("Mul", vecmath.Mul, dst, x, y, opts)
}

// AddMul sets dst[i] += x[i]·y[i], with one rounding. dst may be x or y.
func AddMul[T Float](dst, x, y []T, opts ...Option) {
	multiply("AddMul", vecmath.MulAdd, dst, x, y, opts)
}

func multiply[T Float](c caller, op vecmath.Op, dst, x, y []T, opts []Option) {
	switch {
	case len(x) == len(y):
	case len(dst) == len(y):
		failLength(c, "x", len(x), len(y))
	default:
		failLength(c, "y", len(y), len(x))
	}
	checkVector(c, "dst", dst, "x", x)
	checkVector(c, "dst", dst, "y", y)
	path, limit := option.Resolve(opts)
	if threads := threadsFor(limit, len(dst)); threads > 1 {
		spread(threads, len(dst), 1, func(i, j int) { vecmath.Map(path, op, dst[i:j], x[i:j], y[i:j], dst[i:j]) })
		return
	}
	vecmath.Map(path, op, dst, x, y, dst)
}

// Dot is the sum of x[i]·y[i], in an order that depends on their length alone. That is
// not the order of [Linear], whose last bits may differ.
func Dot[T Float](x, y []T, opts ...Option) T {
	if len(y) != len(x) {
		failLength("Dot", "y", len(y), len(x))
	}
	path, _ := option.Resolve(opts)
	if vecmath.IsShortDot(path, len(x)) {
		return vecmath.ShortDot(path, unsafe.SliceData(x), unsafe.SliceData(y), len(x))
	}
	return vecmath.Dot(path, x, y)
}

// TransposeInto sets dst = srcᵀ. The two must not overlap.
func TransposeInto[T Float](dst, src Matrix[T], opts ...Option) {
	check("TransposeInto", 1, expect("dst", &dst, src.Cols, src.Rows), expect("src", &src, src.Rows, src.Cols))
	if src.empty() {
		return
	}
	path, limit := option.Resolve(opts)
	if threads := threadsFor(limit, src.Rows*src.Cols); threads > 1 {
		const mostCols = valuesPerTask / 256 // so that tasks write long pieces of dst's rows
		dst, src := dst, src
		spread(threads, src.Rows, min(src.Cols, mostCols), func(i, j int) {
			columns := dst.Slice(0, dst.Rows, i, j)
			matmul.TransposeMatrix(path, columns.unchecked(), src.rows(i, j))
		})
		return
	}
	matmul.TransposeMatrix(path, dst.unchecked(), src.unchecked())
}
