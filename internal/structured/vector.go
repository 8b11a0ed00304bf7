package structured

import "github.com/basin/basin/asm"

// strip is how many stored rows of a triangle act on a vector together.
const strip = 8

// ApplyToVector does the operation with an alpha of 1. It divides by the diagonal, so it
// needs no reciprocals. The triangle is read once, along its stored rows.
func (t Triangle[T]) ApplyToVector(path asm.Path, op Operation, x []T) {
	n, sign := t.order(), T(1)
	if op == Solve {
		sign = -1
	}
	strips, downwards := (n+strip-1)/strip, t.Upper != (op == Solve)
	// Stored rows give their part of x all its terms, or transposed give its terms to the rest.
	cornerFirst := t.Transposed == (op == Solve)
	for s := range strips {
		if !downwards {
			s = strips - 1 - s
		}
		i0, i1 := s*strip, min((s+1)*strip, n)
		j0, j1 := 0, i0
		if t.Upper != t.Transposed {
			j0, j1 = i1, n
		}
		if cornerFirst {
			t.applyCorner(op, downwards, i0, x[i0:i1])
		}
		switch {
		case j0 == j1:
		case t.Transposed:
			beside := t.block(j0, j1, i0, i1)
			beside.AddProduct(path, x[j0:j1], sign, x[i0:i1])
		default:
			beside := t.block(i0, i1, j0, j1)
			beside.AddProduct(path, x[i0:i1], sign, x[j0:j1])
		}
		if !cornerFirst {
			t.applyCorner(op, downwards, i0, x[i0:i1])
		}
	}
}

// applyCorner is for the small triangle that starts at a place on the diagonal.
func (t *Triangle[T]) applyCorner(op Operation, downwards bool, start int, x []T) {
	view := t.View()
	a, down, along := view.Data[start*(t.Stored.Stride+1):], view.RowStride, view.ColStride
	for i := range x {
		if !downwards {
			i = len(x) - 1 - i
		}
		// The nearest element comes last: a solve has only just found it.
		var sum T
		if t.Upper {
			for k := len(x) - 1; k > i; k-- {
				sum += a[i*down+k*along] * x[k]
			}
		} else {
			for k, element := range x[:i] {
				sum += a[i*down+k*along] * element
			}
		}
		diagonal := T(1)
		if !t.Unit {
			diagonal = a[i*(down+along)]
		}
		switch {
		case op == Multiply:
			x[i] = diagonal*x[i] + sum
		case t.Unit:
			x[i] -= sum
		default:
			x[i] = (x[i] - sum) / diagonal
		}
	}
}
