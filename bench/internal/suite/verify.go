package suite

import (
	"fmt"
	"math"
	"sync"

	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/kernels"
)

// poison keeps an earlier entry's output from passing for a later one's.
func poison[T kernels.Float](s []T) {
	for i := range s {
		s[i] = T(math.NaN())
	}
}

func epsilon[T kernels.Float]() float64 {
	if operand.Size[T]() == 4 {
		return 0x1p-23
	}
	return 0x1p-52
}

// within fails unless every value is within tolerance of its counterpart. NaN fails.
func within[T, U kernels.Float](got []T, want []U, tolerance float64) error {
	for i, w := range want {
		if !(math.Abs(float64(got[i])-float64(w)) <= tolerance) {
			return fmt.Errorf("wrong result: element %d is %g, want %g ± %.2g", i, got[i], w, tolerance)
		}
	}
	return nil
}

func widen[T kernels.Float](m kernels.Matrix[T]) kernels.Matrix[float64] {
	wide := operand.Matrix[float64](m.Rows, m.Cols)
	for i, v := range m.Data {
		wide.Data[i] = float64(v)
	}
	return wide
}

func transposeInto[T kernels.Float](dst, src kernels.Matrix[T]) {
	for i := range src.Rows {
		for j, v := range src.Row(i) {
			dst.Data[j*dst.Stride+i] = v
		}
	}
}

func transposed[T kernels.Float](m kernels.Matrix[T]) kernels.Matrix[T] {
	t := operand.Matrix[T](m.Cols, m.Rows)
	transposeInto(t, m)
	return t
}

// times returns m·v by plain loops.
func times(m kernels.Matrix[float64], v []float64) []float64 {
	product := make([]float64, m.Rows)
	for i := range product {
		for j, entry := range m.Row(i) {
			product[i] += entry * v[j]
		}
	}
	return product
}

// referenceProduct returns x·wᵀ in float64. Plain loops would take longer than
// the whole contest, so basin computes it, and it is accepted only if a random
// vector v shows (x·wᵀ)·v = x·(wᵀ·v) by plain loops.
func referenceProduct[T kernels.Float](l operand.Layer[T]) (kernels.Matrix[float64], error) {
	x, w, y := widen(l.X), widen(l.W), operand.Matrix[float64](l.M, l.N)
	kernels.Linear(y, x, w, nil)
	v := operand.Random[float64](1, l.N, 4).Data
	if err := within(times(y, v), times(x, times(transposed(w), v)), 4*epsilon[float64]()*float64(l.N*l.K)); err != nil {
		return y, fmt.Errorf("the reference product: %w", err)
	}
	return y, nil
}

// productTask is the task of writing finish(x·wᵀ) to l.Y, where finish is told the column.
func productTask[T kernels.Float](l operand.Layer[T], finish func(z float64, column int) float64) task[T] {
	reference := sync.OnceValues(func() ([]float64, error) {
		y, err := referenceProduct(l)
		for i, z := range y.Data {
			y.Data[i] = finish(z, i%l.N)
		}
		return y.Data, err
	})
	verify := func() error {
		want, err := reference()
		if err != nil {
			return err
		}
		// Every term is below 1. A product in half precision would be far outside this.
		return within(l.Y.Data, want, 4*epsilon[T]()*float64(l.K+1))
	}
	return task[T]{work: l.Flops(), result: l.Y.Data, verify: verify}
}

func plainProductTask[T kernels.Float](l operand.Layer[T]) task[T] {
	return productTask(l, func(z float64, _ int) float64 { return z })
}

// verifyNormal fails unless the first four moments are within five standard errors of N(0, 1)'s.
func verifyNormal[T kernels.Float](values []T) error {
	var sums [4]float64
	for _, v := range values {
		power := 1.0
		for k := range sums {
			power *= float64(v)
			sums[k] += power
		}
	}
	n := float64(len(values))
	moments, variances := [4]float64{0, 1, 0, 3}, [4]float64{1, 2, 15, 96}
	for k, sum := range sums {
		if !(math.Abs(sum/n-moments[k]) <= 5*math.Sqrt(variances[k]/n)) {
			return fmt.Errorf("wrong result: moment %d is %g, want %g", k+1, sum/n, moments[k])
		}
	}
	return nil
}
