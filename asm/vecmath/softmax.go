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

// CrossEntropy adds up -ln softmax(x)[label], in order, over the rows whose label is not negative.
// losses, unless it is nil, gets each of these. dx, if it has Data, gets the gradient of the mean
// of so many counted losses.
func CrossEntropy[T asm.Float](
	path asm.Path, losses []float64, dx, x *asm.Matrix[T], labels []int, counted int,
) (total float64) {
	asm.NoteMatrixRead(*x)
	if dx.Data == nil {
		dx = nil
	} else {
		asm.NoteMatrixWrite(*dx)
	}
	for b := (&block[T]{path: path}); b.next(x); {
		// A block ends before a row of padding, which is a block of its own.
		padding := slices.IndexFunc(labels[b.top:][:b.rows], func(label int) bool { return label < 0 })
		if padding >= 0 {
			b.rows = max(padding, 1)
		}
		if padding == 0 {
			if dx != nil {
				clear(dx.Data[b.top*dx.Stride:][:dx.Cols])
			}
			continue
		}
		var each [mostRows]float64
		b.crossEntropy(each[:b.rows], dx, x, labels[b.top:][:b.rows], T(counted))
		for _, loss := range each[:b.rows] {
			total += loss
		}
		if losses != nil {
			copy(losses[b.top:], each[:b.rows])
		}
	}
	return total
}

// crossEntropy sets the losses of the block's rows, and these rows of dx, if there is one.
func (b *block[T]) crossEntropy(losses []float64, dx, x *asm.Matrix[T], labels []int, counted T) {
	var chosen [mostRows]T // read before dx can overwrite them
	for i, label := range labels {
		chosen[i] = x.Data[(b.top+i)*x.Stride+label]
	}
	f := sumExp
	if dx != nil {
		f, b.out = writeExp, rowsFrom(dx, b.top)
	}
	b.exponentials(f)
	for i := range losses {
		// Only a wholly masked row sums to less than 1. Its loss is +Inf.
		losses[i] = float64(scalar.AtLeast(1, b.states[i].total))
	}
	Apply(b.path, PreciseLog, losses, losses, nil)
	for i := range losses {
		losses[i] += float64(b.states[i].shift) - float64(chosen[i])
	}
	if dx != nil {
		b.divideByTotals(counted)
		for i, label := range labels {
			dx.Data[(b.top+i)*dx.Stride+label] -= 1 / counted
		}
	}
}
