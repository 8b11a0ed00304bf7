package sgd

import (
	"math"
	"math/big"

	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/kernels"
)

// quasiUniform is the first n points of a Halton sequence whose digits are
// scrambled by fixed permutations. Without those, the columns of large bases
// would move in step.
func quasiUniform[T kernels.Float](n, dims int) kernels.Matrix[T] {
	points := kernels.NewMatrix[T](n, dims)
	column := make([]float64, n)
	base := 1
	for dim := range dims {
		base = nextPrime(base)
		scrambledDigits(column, base)
		for i, x := range column {
			points.Data[i*dims+dim] = T(x)
		}
	}
	return points
}

// quasiNormal is those points, in pairs of columns, through the Box–Muller transform.
func quasiNormal[T kernels.Float](n, dims int) kernels.Matrix[T] {
	points := kernels.NewMatrix[T](n, dims)
	radial, angular := make([]float64, n), make([]float64, n)
	base := 1
	for dim := 0; dim < dims; dim += 2 {
		for _, column := range [][]float64{radial, angular} {
			base = nextPrime(base)
			scrambledDigits(column, base)
		}
		for i, turn := range angular {
			radius, row := math.Sqrt(-2*scalar.Log(radial[i])), points.Row(i)
			row[dim] = T(radius * scalar.CosPi(turn+turn))
			if dim+1 < dims {
				row[dim+1] = T(radius * scalar.CosPi(turn+turn-0.5))
			}
		}
	}
	return points
}

func nextPrime(n int) int {
	for n++; !big.NewInt(int64(n)).ProbablyPrime(0); {
		n++
	}
	return n
}

// scrambledDigits sets x[i] to the fraction whose digits are those of i, last
// first, each place through a permutation of its own. It adds one place at a
// time to the values that the earlier places have settled.
func scrambledDigits(x []float64, base int) {
	const seed = 0x68616c746f6e // any constant would do
	stream := kernels.Stream{Seed: seed, ID: uint64(base)}
	x[0] = 0
	cell, settled := 1.0, 1
	for place := 0; settled < len(x); place++ {
		cell /= float64(base)
		digits := permutation(base, stream, uint64(place*base))
		used := min(base, (len(x)-1)/settled+1)
		for digit := used - 1; digit >= 0; digit-- {
			block := x[digit*settled:]
			for i := range min(settled, len(block)) {
				block[i] = x[i] + float64(float64(digits[digit])*cell)
			}
		}
		settled = min(used*settled, len(x))
	}
	for i := range x {
		x[i] += float64(cell / 2)
	}
}

func permutation(n int, s kernels.Stream, offset uint64) []int {
	order, uniform := make([]int, n), make([]float64, n)
	kernels.Uniform(uniform, s, offset)
	for i, u := range uniform {
		j := int(u * float64(i+1))
		order[i], order[j] = order[j], i
	}
	return order
}
