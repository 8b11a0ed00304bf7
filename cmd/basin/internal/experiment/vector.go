package experiment

import (
	"math"
	"slices"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// Records must have the same bits on every machine, so the products here are
// rounded explicitly: that forbids the compiler to fuse them with a sum.

func dot[T kernels.Float](a, b []T) float64 {
	sum := 0.0
	for i, v := range a {
		sum += float64(float64(v) * float64(b[i]))
	}
	return sum
}

func length[T kernels.Float](v []T) float64 { return math.Sqrt(dot(v, v)) }

// combine returns s·a + t·b.
func combine[T kernels.Float](s float64, a []T, t float64, b []T) []T {
	sum := make([]T, len(a))
	for i := range sum {
		sum[i] = T(float64(s*float64(a[i])) + float64(t*float64(b[i])))
	}
	return sum
}

func minus[T kernels.Float](a, b []T) []T { return combine(1, a, -1, b) }

func convert[To, From kernels.Float](values []From) []To {
	converted := make([]To, len(values))
	for i, v := range values {
		converted[i] = To(v)
	}
	return converted
}

func convertMatrix[T, From kernels.Float](m kernels.Matrix[From]) kernels.Matrix[T] {
	return kernels.Matrix[T]{Rows: m.Rows, Cols: m.Cols, Stride: m.Stride, Data: convert[T](m.Data)}
}

// centre subtracts the mean from values, in place.
func centre(values []float64) []float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	for i := range values {
		values[i] -= sum / float64(len(values))
	}
	return values
}

// withoutBiases returns a network's matrices, whose spectral norms bound its slope, as views of w.
func withoutBiases[T kernels.Float](network sgd.Network, w []T) []kernels.Matrix[T] {
	layers := sgd.Layers(network, w)
	for l, layer := range layers {
		layers[l] = layer.Slice(0, layer.Rows, 0, network.Widths[l])
	}
	return layers
}

func largestSize[T kernels.Float](v []T) float64 { return float64(max(slices.Max(v), -slices.Min(v))) }
