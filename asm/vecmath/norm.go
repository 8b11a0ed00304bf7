package vecmath

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// A Norm scales each row to a mean square of 1, and then by a gain for each column.
// Its matrices are not empty, and the output may be one of the others.
type Norm[T asm.Float] struct {
	// Centred takes the row's mean away first: a layer norm, and otherwise an RMS norm.
	Centred bool
	Gain    []T // nil stands for ones
	Epsilon T   // is added to the mean square
}

// Forward sets y to the normalized x, times the gain, plus a bias that may be nil.
func (n *Norm[T]) Forward(path asm.Path, y, x *asm.Matrix[T], bias []T) {
	asm.NoteMatrixRead(*x)
	asm.NoteRead(n.Gain)
	asm.NoteRead(bias)
	asm.NoteMatrixWrite(*y)
	for b := (&block[T]{path: path}); b.next(x); {
		b.out = rowsFrom(y, b.top)
		n.measure(b)
		if b.rows == 0 {
			n.forwardWide(path, b.out.row(0, b.cols), b.a.row(0, b.cols), bias)
			b.rows = 1
			continue
		}
		b.b, b.c = everyRow(n.Gain), everyRow(bias)
		b.take(normalize)
	}
}

// measure finds each row's shift, drift and scale. The shift is the mean as well as
// one sum can find it, and the drift is the mean of what that leaves. It ends the block
// before the first row for which that is not good enough, and which needs a [wideRow].
func (n *Norm[T]) measure(b *block[T]) {
	states, count := b.each(), T(b.cols)
	if n.Centred {
		b.take(sum)
		for i := range states {
			states[i].shift, states[i].total = states[i].total/count, 0
		}
		b.take(moments)
	} else {
		b.take(sumSquares)
	}
	for i := range states {
		s := &states[i]
		if n.Centred {
			s.drift = s.total / count
		}
		cancelled := scalar.Rounded(s.drift * s.drift)
		squares := float64(scalar.AtLeast(0, s.second/count-cancelled)) + float64(n.Epsilon)
		if !inRange[T](squares - float64(cancelled)) {
			b.rows = i
			return
		}
		s.scale, s.total, s.second = T(1/math.Sqrt(squares)), 0, 0
	}
}

// inRange reports whether a mean square is finite, and so large that squares which
// underflowed do not count. One comparison of the bits costs short rows least.
func inRange[T asm.Float](x float64) bool {
	least := math.Float64bits(0x1p-1020)
	if asm.SizeOf[T]() == 4 {
		least = math.Float64bits(0x1p-124)
	}
	return math.Float64bits(x)-least <= math.Float64bits(math.MaxFloat64)-least
}

// Backward sets the gradients of x, the gain and the bias, from the gradient dy of y.
// The last two are sums over the rows in order, and may be nil.
func (n *Norm[T]) Backward(path asm.Path, dx *asm.Matrix[T], dgain, dbias []T, dy, x *asm.Matrix[T]) {
	asm.NoteMatrixRead(*x)
	asm.NoteMatrixRead(*dy)
	asm.NoteRead(n.Gain)
	asm.NoteMatrixWrite(*dx)
	asm.NoteWrite(dgain)
	asm.NoteWrite(dbias)
	clear(dgain)
	clear(dbias)
	for b := (&block[T]{path: path}); b.next(x); {
		b.b, b.c = rowsFrom(dy, b.top), everyRow(n.Gain)
		n.measure(b)
		n.measureGradient(b)
		if b.rows == 0 {
			AddScaled(path, dbias, 1, b.b.row(0, b.cols))
			n.backwardWide(path, rowsFrom(dx, b.top).row(0, b.cols), dgain, b.b.row(0, b.cols), b.a.row(0, b.cols))
			b.rows = 1
			continue
		}
		if dgain != nil || dbias != nil {
			b.out, b.c = everyRow(dgain), everyRow(dbias)
			b.take(addGainGrads)
		}
		b.out, b.c = rowsFrom(dx, b.top), everyRow(n.Gain)
		b.take(normGrad)
	}
}

// measureGradient finds the two means that normGrad takes away, and ends the block
// before a row where they overflow.
func (n *Norm[T]) measureGradient(b *block[T]) {
	if b.rows == 0 {
		return
	}
	b.take(normGradSums)
	states, count, centred := b.each(), T(b.cols), n.Centred
	for i := range states {
		s := &states[i]
		if (s.total+s.second)*0 != 0 {
			b.rows = i
			return
		}
		s.second /= count
		if centred {
			s.total /= count
		} else {
			s.total = 0
		}
	}
}
