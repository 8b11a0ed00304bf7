package vecmath

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// In all of these, the matrices are not empty, and the output may be one of the others.

// Softmax sets each row of y to e^x over its sum, or to 0 if all of x is -Inf.
func Softmax[T asm.Float](path asm.Path, y, x *asm.Matrix[T]) {
	asm.NoteMatrixRead(*x)
	asm.NoteMatrixWrite(*y)
	for b := (&block[T]{path: path}); b.next(x); {
		b.out = rowsFrom(y, b.top)
		b.exponentials(writeExp)
		b.divideByTotals(1)
	}
}

// exponentials shifts each row by its largest element, and leaves the sum in its total.
func (b *block[T]) exponentials(f Formula) {
	states, masked := b.each(), T(math.Inf(-1))
	for i := range states {
		states[i].total = masked
	}
	b.take(largest)
	for i := range states {
		s := &states[i]
		if s.total != masked {
			s.shift = s.total
		}
		s.total = 0
	}
	b.take(f)
}

// divideByTotals makes each row of out sum to 1/parts, unless it is all zeros.
func (b *block[T]) divideByTotals(parts T) {
	states := b.each()
	for i := range states {
		if s := &states[i]; s.total != 0 {
			s.scale = 1 / (s.total * parts)
		}
	}
	b.a = b.out
	b.take(scaled)
}

// SoftmaxGrad sets each row of dx to y·(dy - Σ y·dy).
func SoftmaxGrad[T asm.Float](path asm.Path, dx, dy, y *asm.Matrix[T]) {
	asm.NoteMatrixRead(*dy)
	asm.NoteMatrixRead(*y)
	asm.NoteMatrixWrite(*dx)
	for b := (&block[T]{path: path}); b.next(dy); {
		b.out, b.b = rowsFrom(dx, b.top), rowsFrom(y, b.top)
		b.take(sumProducts)
		for i := range b.rows {
			b.states[i].shift = b.states[i].total
		}
		b.take(softmaxGrad)
	}
}

// CrossEntropy is the mean over the rows of -ln softmax(x)[label], summed in order in
// float64. dx, unless it is nil, gets the gradient of that.
func CrossEntropy[T asm.Float](path asm.Path, dx, x *asm.Matrix[T], labels []int) T {
	asm.NoteMatrixRead(*x)
	f := sumExp
	if dx != nil {
		asm.NoteMatrixWrite(*dx)
		f = writeExp
	}
	loss := 0.0
	for b := (&block[T]{path: path}); b.next(x); {
		var chosen [mostRows]T // read before dx can overwrite them
		labels := labels[b.top:][:b.rows]
		for i, label := range labels {
			chosen[i] = x.Data[(b.top+i)*x.Stride+label]
		}
		if dx != nil {
			b.out = rowsFrom(dx, b.top)
		}
		b.exponentials(f)
		for i, s := range b.each() {
			// Only a wholly masked row sums to less than 1. Its loss is +Inf.
			loss += scalar.PreciseLog(float64(scalar.AtLeast(1, s.total))) + (float64(s.shift) - float64(chosen[i]))
		}
		if dx != nil {
			b.divideByTotals(T(x.Rows))
			for i, label := range labels {
				dx.Data[(b.top+i)*dx.Stride+label] -= 1 / T(x.Rows)
			}
		}
	}
	return T(loss / float64(x.Rows))
}
