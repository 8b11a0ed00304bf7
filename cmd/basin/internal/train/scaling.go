package train

import (
	"math"

	"github.com/basin/basin/kernels"
)

// scaling turns each input x into (x − mean)·scale. The last input is 1, and stays so. Weights on the
// scaled inputs can therefore be folded into weights on the plain ones, which are all that a model stores.
type scaling struct{ means, scales []float32 }

// standardScaling centres the columns of x, and gives those that vary a standard deviation.
func standardScaling(x kernels.Matrix[float32], deviation float64) scaling {
	sums, squares := make([]float64, x.Cols), make([]float64, x.Cols)
	for i := range x.Rows {
		for j, v := range x.Row(i) {
			sums[j] += float64(v)
			squares[j] += float64(v) * float64(v) // exact, so fusing changes nothing
		}
	}
	s := scaling{make([]float32, x.Cols-1), make([]float32, x.Cols-1)}
	for j := range s.means {
		mean := sums[j] / float64(x.Rows)
		s.means[j], s.scales[j] = float32(mean), 1
		if variance := squares[j]/float64(x.Rows) - float64(mean*mean); variance > 1e-12 {
			s.scales[j] = float32(deviation / math.Sqrt(variance))
		}
	}
	return s
}

func (s scaling) inverse() scaling {
	inverse := scaling{make([]float32, len(s.means)), make([]float32, len(s.means))}
	for j, scale := range s.scales {
		inverse.means[j], inverse.scales[j] = -s.means[j]*scale, 1/scale
	}
	return inverse
}

// fold rewrites a first layer that takes the scaled inputs as one that takes the plain ones.
func (s scaling) fold(layer kernels.Matrix[float32]) {
	for i := range layer.Rows {
		row := layer.Row(i)
		for j, scale := range s.scales {
			row[j] *= scale
			row[len(s.scales)] -= float32(row[j] * s.means[j]) // the conversion forbids a fused multiply-add
		}
	}
}

// apply copies the examples that are picked, or all of them if pick is nil, with scaled inputs.
func (s scaling) apply(e examples, pick func(row int) bool) examples {
	var rows []int
	for row := range e.X.Rows {
		if pick == nil || pick(row) {
			rows = append(rows, row)
		}
	}
	x, truth := kernels.NewMatrix[float32](len(rows), e.X.Cols), kernels.NewMatrix[float32](len(rows), 1)
	for i, row := range rows {
		dst, src := x.Row(i), e.X.Row(row)
		for j, scale := range s.scales {
			dst[j] = (src[j] - s.means[j]) * scale
		}
		dst[len(s.scales)], truth.Data[i] = 1, e.truth.At(row, 0)
	}
	return examples{x, truth}
}
