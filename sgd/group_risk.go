package sgd

import (
	"fmt"
	"slices"
	"sync"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/engine"
	"github.com/basin/basin/sgd/internal/mlp"
)

// GroupRisk returns a function that evaluates a risk at each column of w, as a [GroupObserver]
// is shown it. Give it one risk for all columns, or one for each. The values have the bits of
// [Risk.Evaluate], and on small networks come several times as fast. The examples must not change.
func GroupRisk[T kernels.Float](risks ...*Risk[T]) func(w kernels.Matrix[T]) []float64 {
	risks = slices.Clone(risks)
	inLanes := sync.OnceValue(func() func(w []T) []float64 { return termSums(risks) })
	return func(w kernels.Matrix[T]) []float64 {
		must(checkMatrix("w", w))
		if len(risks) == 0 || len(risks) > 1 && len(risks) != w.Cols {
			panic(fmt.Sprintf("sgd: %d risks for the %d columns of w", len(risks), w.Cols))
		}
		first, column, values := risks[0], make([]T, w.Rows), make([]float64, w.Cols)
		must(first.checkLength("a column of w", column))
		lanes := asm.Lanes[T](first.machine.Path)
		if w.Stride == lanes && len(w.Data) >= w.Rows*lanes && inLanes() != nil {
			for j, sum := range inLanes()(w.Data[:w.Rows*lanes])[:w.Cols] {
				values[j] = first.loss.Mean(sum, first.data.X.Rows)
			}
			return values
		}
		for j := range values {
			for d := range column {
				column[d] = w.Data[d*w.Stride+j]
			}
			values[j] = risks[j%len(risks)].Evaluate(column, nil)
		}
		return values
	}
}

// termSums is nil unless the risks differ only in their examples' values, and the lane kernel serves them.
func termSums[T kernels.Float](risks []*Risk[T]) func(w []T) []float64 {
	first, data := risks[0], []mlp.Examples[T]{}
	for _, r := range risks {
		sameNet := slices.Equal(r.net.Layers, first.net.Layers) && r.net.Bias == first.net.Bias &&
			r.net.Activation == first.net.Activation
		if !sameNet || r.loss != first.loss || r.data.X.Rows != first.data.X.Rows {
			return nil
		}
		data = append(data, r.data)
	}
	problem := engine.Problem[T]{Net: first.net, Loss: first.loss, N: first.data.X.Rows, Shared: len(risks) == 1}
	return problem.TermSums(first.machine.Path, data)
}
