package gonumblas

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/blas"
)

// This file is a plain BLAS, in complex128, written from the routines' definitions.

// A view is a matrix by its elements.
type view struct {
	rows, cols int
	at         func(i, j int) complex128
}

func (v view) op(t blas.Transpose) view {
	switch t {
	case blas.Trans:
		return view{v.cols, v.rows, func(i, j int) complex128 { return v.at(j, i) }}
	case blas.ConjTrans:
		return view{v.cols, v.rows, func(i, j int) complex128 { return cmplx.Conj(v.at(j, i)) }}
	}
	return v
}

// An array is an operand in memory. It is NaN wherever a routine must not look.
type array struct {
	view
	data   []complex128
	stride int                // or a vector's increment
	index  func(i, j int) int // -1 for an element that is not stored
}

func (a *array) each(visit func(i, j int, element *complex128)) {
	for i := range a.rows {
		for j := range a.cols {
			if at := a.index(i, j); at >= 0 {
				visit(i, j, &a.data[at])
			}
		}
	}
}

// A trial is one call: random arguments by their names, of which a routine takes some.
type trial struct {
	random              *rand.Rand
	name                string // without its letter for the precision
	imaginary           bool
	side                blas.Side
	uplo                blas.Uplo
	tA, tB              blas.Transpose
	diag                blas.Diag
	m, n, k, kl, ku     int
	alpha, beta, result complex128
	arrays              map[string]*array
	called              func() // is told when the inputs are ready
}

func pick[E any](t *trial, options ...E) E { return options[t.random.IntN(len(options))] }

// number is small, so that every order of work is exact.
func (t *trial) number() complex128 {
	if t.imaginary {
		return complex(pick(t, 0., 1, -2, 0.5), pick(t, 0., 1, -1.5))
	}
	return complex(pick(t, 0., 1, -2, 0.5, 3, -1.5), 0)
}

func (t *trial) is(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(t.name, p) })
}

func (t *trial) newArray(name string, rows, cols, stride, length int, index func(i, j int) int) *array {
	a := &array{view{rows, cols, nil}, slices.Repeat([]complex128{cmplx.NaN()}, max(length, 0)), stride, index}
	a.each(func(_, _ int, element *complex128) { *element = t.number() })
	inputs := a.data
	a.at = func(i, j int) complex128 {
		if index(i, j) < 0 {
			return 0
		}
		return inputs[index(i, j)]
	}
	t.arrays[name] = a
	return a
}

func (t *trial) vector(name string, n int) *array {
	inc := pick(t, 1, 1, 1, 2, 3, -1, -2)
	first := max((1-n)*inc, 0)
	return t.newArray(name, n, 1, inc, max(first, (n-1)*inc)+1, func(i, _ int) int { return first + i*inc })
}

// general takes the size that the matrix has after op.
func (t *trial) general(name string, op blas.Transpose, rows, cols int) *array {
	if op != blas.NoTrans {
		rows, cols = cols, rows
	}
	stride := max(cols, 1) + pick(t, 0, 3)
	return t.newArray(name, rows, cols, stride, (rows-1)*stride+cols, func(i, j int) int { return i*stride + j })
}

func (t *trial) band(name string, rows, cols, below, above int) *array {
	stride := below + above + 1 + pick(t, 0, 2)
	return t.newArray(name, rows, cols, stride, rows*stride, func(i, j int) int {
		if j < i-below || j > i+above {
			return -1
		}
		return i*stride + below + j - i
	})
}

// half is one triangle of a square matrix: full, banded or packed, and triangular,
// symmetric or Hermitian, as the routine's name says.
func (t *trial) half(name string, n int) (a *array) {
	upper, stride := t.uplo == blas.Upper, max(n, 1)+pick(t, 0, 3)
	switch {
	case t.name[1] == 'b' && upper:
		a = t.band(name, n, n, 0, t.k)
	case t.name[1] == 'b':
		a = t.band(name, n, n, t.k, 0)
	default:
		a = t.newArray(name, n, n, stride, n*stride, func(i, j int) int {
			switch {
			case i != j && (j > i) != upper:
				return -1
			case t.name[1] != 'p':
				return i*stride + j
			case upper:
				return i*n - i*(i+1)/2 + j
			}
			return i*(i+1)/2 + j
		})
	}
	unit, stored := t.is("t") && t.diag == blas.Unit, a.at
	for i := range n {
		a.data[a.index(i, i)] = pick(t, 2+0i, -0.5, 1)
		if unit {
			a.data[a.index(i, i)] = cmplx.NaN()
		}
	}
	a.at = func(i, j int) complex128 {
		switch {
		case unit && i == j:
			return 1
		case t.is("t") || a.index(i, j) >= 0:
			return stored(i, j)
		case t.is("h"):
			return cmplx.Conj(stored(j, i))
		}
		return stored(j, i)
	}
	return a
}

func product(a, b view) view {
	return view{a.rows, b.cols, func(i, j int) (sum complex128) {
		for k := range a.cols {
			sum += a.at(i, k) * b.at(k, j)
		}
		return sum
	}}
}

// update sets out to beta·out + alpha·first + alpha·second, with the second alpha conjugated
// for a Hermitian out. Where a factor is 0, what it multiplies must not be read.
func (t *trial) update(out *array, beta complex128, terms ...view) {
	if t.alpha == 0 {
		for _, a := range t.arrays {
			a.each(func(_, _ int, element *complex128) {
				if a != out {
					*element = cmplx.NaN()
				}
			})
		}
	}
	if beta == 0 {
		out.each(func(_, _ int, element *complex128) { *element = cmplx.NaN() })
	}
	t.set(out, func(i, j int) (sum complex128) {
		if beta != 0 {
			sum = beta * out.at(i, j)
		}
		for k, alpha := 0, t.alpha; k < len(terms) && alpha != 0; k++ {
			sum += alpha * terms[k].at(i, j)
			if t.is("h") {
				alpha = cmplx.Conj(alpha)
			}
		}
		return sum
	})
}

// set writes the result to new memory, since the views go on reading the inputs.
func (t *trial) set(out *array, value func(i, j int) complex128) {
	t.called()
	out.data = slices.Clone(out.data)
	out.each(func(i, j int, element *complex128) { *element = value(i, j) })
}

// triangular multiplies or solves. A right-hand side is made from its solution.
func (t *trial) triangular(a, b *array) {
	multiply := func(x view) view {
		if t.side == blas.Right {
			return product(x, a.op(t.tA))
		}
		return product(a.op(t.tA), x)
	}
	result := multiply(b.view)
	if t.name[2] == 's' {
		b.data = slices.Clone(b.data)
		b.each(func(i, j int, element *complex128) { *element = result.at(i, j) })
		result = b.view
	}
	if t.alpha == 0 {
		t.update(b, 0)
		return
	}
	t.set(b, func(i, j int) complex128 { return t.alpha * result.at(i, j) })
}

// reference makes the routine's operands, and leaves its results in them.
func (t *trial) reference() {
	adjoint := blas.Trans
	if t.is("h", "gerc", "dotc") {
		adjoint = blas.ConjTrans
	}
	m, n, k := t.m, t.n, t.k
	order := map[blas.Side]int{blas.Left: m, blas.Right: n}[t.side]
	switch name := t.name; {
	case name == "gemm":
		a, b := t.general("A", t.tA, m, k), t.general("B", t.tB, k, n)
		t.update(t.general("C", blas.NoTrans, m, n), t.beta, product(a.op(t.tA), b.op(t.tB)))
	case t.is("symm", "hemm"):
		a, b := t.half("A", order).view, t.general("B", blas.NoTrans, m, n).view
		if t.side == blas.Right {
			a, b = b, a
		}
		t.update(t.general("C", blas.NoTrans, m, n), t.beta, product(a, b))
	case t.is("syrk", "herk"):
		a := t.general("A", t.tA, n, k).op(t.tA)
		t.update(t.half("C", n), t.beta, product(a, a.op(adjoint)))
	case t.is("syr2k", "her2k"):
		a, b := t.general("A", t.tA, n, k).op(t.tA), t.general("B", t.tA, n, k).op(t.tA)
		t.update(t.half("C", n), t.beta, product(a, b.op(adjoint)), product(b, a.op(adjoint)))
	case t.is("trmm", "trsm"):
		t.triangular(t.half("A", order), t.general("B", blas.NoTrans, m, n))
	case t.is("t"):
		t.side, t.alpha = blas.Left, 1
		t.triangular(t.half("A", n), t.vector("x", n))
	case t.is("gemv", "gbmv"):
		a := t.general("A", blas.NoTrans, m, n).op(t.tA)
		if name == "gbmv" {
			a = t.band("A", m, n, t.kl, t.ku).op(t.tA)
		}
		if m == 0 || n == 0 { // BLAS returns at once
			t.beta = 1
		}
		t.update(t.vector("y", a.rows), t.beta, product(a, t.vector("x", a.cols).view))
	case strings.HasSuffix(name, "mv"):
		t.update(t.vector("y", n), t.beta, product(t.half("A", n).view, t.vector("x", n).view))
	case t.is("ger"):
		t.update(t.general("A", blas.NoTrans, m, n), 1, product(t.vector("x", m).view, t.vector("y", n).op(adjoint)))
	case t.is("syr2", "spr2", "her2", "hpr2"):
		x, y := t.vector("x", n).view, t.vector("y", n).view
		t.update(t.half("A", n), 1, product(x, y.op(adjoint)), product(y, x.op(adjoint)))
	case t.is("syr", "spr", "her", "hpr"):
		x := t.vector("x", n).view
		t.update(t.half("A", n), 1, product(x, x.op(adjoint)))
	default:
		t.levelOne(t.vector("x", n), t.vector("y", n), adjoint)
	}
}

func (t *trial) levelOne(x, y *array, adjoint blas.Transpose) {
	// rotate multiplies each pair of elements by a matrix.
	rotate := func(xx, xy, yx, yy complex128) {
		t.set(x, func(i, j int) complex128 { return xx*x.at(i, j) + xy*y.at(i, j) })
		t.set(y, func(i, j int) complex128 { return yx*x.at(i, j) + yy*y.at(i, j) })
	}
	sum, squares, largest, at := 0.0, 0.0, -1.0, -1
	for i := 0; i < t.n && x.stride > 0; i++ { // routines on one vector take a negative increment for no elements
		re, im := real(x.at(i, 0)), imag(x.at(i, 0))
		size := math.Abs(re) + math.Abs(im)
		sum, squares = sum+size, squares+re*re+im*im
		if size > largest {
			largest, at = size, i
		}
	}
	switch t.name {
	case "axpy":
		t.update(y, 1, x.view)
	case "copy":
		rotate(1, 0, 1, 0)
	case "swap":
		rotate(0, 1, 1, 0)
	case "rot":
		rotate(t.alpha, t.beta, -t.beta, t.alpha)
	case "scal":
		rotate(map[bool]complex128{true: t.alpha, false: 1}[x.stride > 0], 0, 0, 1)
	case "asum":
		t.result = complex(sum, 0)
	case "nrm2":
		t.result = complex(math.Sqrt(squares), 0)
	case "amax":
		t.result = complex(float64(at), 0)
	case "dsdot":
		t.result = t.alpha + product(x.op(adjoint), y.view).at(0, 0)
	default:
		t.result = product(x.op(adjoint), y.view).at(0, 0)
	}
	t.called()
}
