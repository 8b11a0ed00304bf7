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
		n.measure(b)
		b.out, b.b, b.c = rowsFrom(y, b.top), everyRow(n.Gain), everyRow(bias)
		b.take(normalize)
	}
}

// measure finds each row's shift, drift and scale. The shift is the mean as well as
// one sum can find it, and the drift is the mean of what that leaves. So a row whose
// mean dwarfs its spread loses nothing.
func (n *Norm[T]) measure(b *block[T]) {
	states, count := b.each(), T(b.cols)
	if n.Centred {
		b.take(sum)
		for i := range states {
			states[i].shift, states[i].total = states[i].total/count, 0
		}
	}
	b.take(moments)
	for i := range states {
		s := &states[i]
		if n.Centred {
			s.drift = s.total / count
		}
		variance := scalar.AtLeast(0, s.second/count-scalar.Rounded(s.drift*s.drift))
		s.scale = T(1 / math.Sqrt(float64(variance)+float64(n.Epsilon)))
		if math.IsInf(float64(s.second), 1) {
			s.scale = T(math.NaN()) // a scale of 0 would pass for a result
		}
		s.total, s.second = 0, 0
	}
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
		n.measure(b)
		b.b, b.c = rowsFrom(dy, b.top), everyRow(n.Gain)
		if dgain != nil {
			b.out = everyRow(dgain)
			b.take(addGainGrad)
		}
		for i := 0; dbias != nil && i < b.rows; i++ {
			AddScaled(path, dbias, 1, dy.Data[(b.top+i)*dy.Stride:])
		}
		b.take(normGradSums)
		for i := range b.rows {
			s := &b.states[i]
			if s.total, s.second = s.total/T(b.cols), s.second/T(b.cols); !n.Centred {
				s.total = 0
			}
		}
		b.out = rowsFrom(dx, b.top)
		b.take(normGrad)
	}
}
