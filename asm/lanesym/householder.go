package lanesym

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matvec"
)

// A row is taken for zeros where its squares sum to less than negligible times the squared
// trace. A reflection made from it could underflow.
const negligible = 0x1p-120

// tridiagonalize is Householder's reduction of one lane's matrix G, from the last row up.
// Reflection k clears all but one element of row k, and changes the rows above to G − u·wᵀ − w·uᵀ.
func (b *Batch) tridiagonalize(path asm.Path, lane int) {
	g, trace := asm.Matrix[float64]{Data: b.single[:], Stride: singleStride}, 0.0
	for i := range b.Order {
		for j := range b.Lower[i][:i+1] {
			entry := b.Lower[i][j][lane]
			g.Data[i*g.Stride+j], g.Data[j*g.Stride+i] = entry, entry
		}
		trace += g.Data[i*g.Stride+i]
	}
	b.Trace[lane], b.coupling[0][lane], b.coupling[b.Order][lane] = trace, 0, 0

	var space [MaxOrder]float64
	for k := b.Order - 1; k > 1; k-- {
		u, w := g.Data[k*g.Stride:][:k], space[:k]
		length, tau := reflect(u, trace*trace*negligible)
		g.Rows, g.Cols = k, k
		clear(w)
		matvec.Axpys(path, w, 1, g, u)
		along := dot(u, w) * (tau * 0.5)
		for j := range w {
			w[j] = math.FMA(-along, u[j], w[j]) * tau
			b.Lower[k][j][lane] = u[j]
		}
		matvec.SubtractPair(path, g, u, w)
		b.Lower[k][k][lane], b.coupling[k][lane], b.tau[k][lane] = g.Data[k*g.Stride+k], length, tau
	}
	b.Lower[0][0][lane] = g.Data[0]
	if b.Order > 1 {
		b.coupling[1][lane], b.Lower[1][1][lane] = g.Data[g.Stride], g.Data[g.Stride+1]
	}
}

// reflect turns x into the u of the reflection that would leave only its last element, as length.
func reflect(x []float64, floor float64) (length, tau float64) {
	squares, last := dot(x, x), x[len(x)-1]
	length = math.Sqrt(squares)
	if last > 0 {
		length = 0 - length
	}
	if squares > floor {
		tau = 1 / math.FMA(-last, length, squares)
	}
	x[len(x)-1] = last - length
	return length, tau
}

func dot(x, y []float64) (sum float64) {
	for i := range x {
		sum = math.FMA(x[i], y[i], sum)
	}
	return sum
}

// Tridiagonal is, after [Batch.Solve], row k of a lane's tridiagonal matrix: its diagonal, and
// what joins it to the next row. The signs are chosen so that this is not negative.
func (b *Batch) Tridiagonal(lane, k int) (diagonal, coupling float64) {
	return b.Lower[k][k][lane], math.Abs(b.coupling[k+1][lane])
}

// Restore turns an eigenvector of a lane's [Batch.Tridiagonal] into that of its matrix.
func (b *Batch) Restore(lane int, x []float64) {
	sign := 1.0
	for k := 1; k < b.Order; k++ {
		if b.coupling[k][lane] < 0 {
			sign = -sign
		}
		x[k] *= sign
		if k == 1 {
			continue
		}
		u, along := b.Lower[k][:k], 0.0
		for j := range u {
			along = math.FMA(u[j][lane], x[j], along)
		}
		along *= b.tau[k][lane]
		for j := range u {
			x[j] = math.FMA(-along, u[j][lane], x[j])
		}
	}
}
