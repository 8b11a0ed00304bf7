package vecmath

import (
	"math"
	"slices"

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

// CrossEntropy is the mean of -ln softmax(x)[label] over the rows whose label is not
// negative, summed in order in float64. dx, unless it is nil, gets the gradient of that.
func CrossEntropy[T asm.Float](path asm.Path, dx, x *asm.Matrix[T], labels []int) T {
	asm.NoteMatrixRead(*x)
	if dx != nil {
		asm.NoteMatrixWrite(*dx)
	}
	counted := 0
	for _, label := range labels {
		if label >= 0 {
			counted++
		}
	}
	loss, b := 0.0, block[T]{path: path}
	for b.next(x) {
		labels := labels[b.top:][:b.rows]
		// A block ends before a row of padding, which is a block of its own.
		switch padding := slices.IndexFunc(labels, func(label int) bool { return label < 0 }); {
		case padding < 0:
			loss = b.addLosses(loss, dx, x, labels, T(counted))
		case padding > 0:
			b.rows = padding
			loss = b.addLosses(loss, dx, x, labels[:padding], T(counted))
		default:
			b.rows = 1
			if dx != nil {
				clear(dx.Data[b.top*dx.Stride:][:dx.Cols])
			}
		}
	}
	return T(loss / float64(counted))
}

// addLosses adds those of the block's rows to loss, and sets these rows of dx, if there is one.
func (b *block[T]) addLosses(loss float64, dx, x *asm.Matrix[T], labels []int, counted T) float64 {
	var chosen [mostRows]T // read before dx can overwrite them
	for i, label := range labels {
		chosen[i] = x.Data[(b.top+i)*x.Stride+label]
	}
	f := sumExp
	if dx != nil {
		f, b.out = writeExp, rowsFrom(dx, b.top)
	}
	b.exponentials(f)
	for i, s := range b.each() {
		// Only a wholly masked row sums to less than 1. Its loss is +Inf.
		loss += scalar.PreciseLog(float64(scalar.AtLeast(1, s.total))) + (float64(s.shift) - float64(chosen[i]))
	}
	if dx != nil {
		b.divideByTotals(counted)
		for i, label := range labels {
			dx.Data[(b.top+i)*dx.Stride+label] -= 1 / counted
		}
	}
	return loss
}
