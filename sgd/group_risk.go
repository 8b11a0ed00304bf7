package sgd

import (
	"fmt"
	"slices"
	"sync"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/engine"
	"github.com/basin/basin/sgd/internal/interleave"
	"github.com/basin/basin/sgd/internal/mlp"
)

// GroupRisk returns a function that evaluates a risk at many weights at once: at each column of w, which
// is how a [GroupObserver] is shown them. Give it one risk for all columns, or one for each. The values have
// the bits of [Risk.Evaluate], and on small networks come several times as fast. The examples must not change.
// The function may be called concurrently, and gives a new slice each time.
func GroupRisk[T kernels.Float](risks ...*Risk[T]) func(w kernels.Matrix[T]) []float64 {
	if len(risks) == 0 || slices.ContainsFunc(risks, func(r *Risk[T]) bool { return r == nil || r.net == nil }) {
		panic("sgd: GroupRisk needs risks that NewRisk or a Teacher has made")
	}
	risks = slices.Clone(risks)
	lanes := asm.Lanes[T](risks[0].machine.Path)
	var groups []func(w kernels.Matrix[T]) []float64
	for group := range slices.Chunk(risks, lanes) {
		groups = append(groups, laneRisks(group, lanes))
	}
	return func(w kernels.Matrix[T]) (values []float64) {
		must(checkMatrix("w", w))
		if len(risks) > 1 && len(risks) != w.Cols {
			panic(fmt.Sprintf("sgd: %d risks for the %d columns of w", len(risks), w.Cols))
		}
		must(risks[0].checkLength("a column of w", make([]T, w.Rows)))
		for j := 0; j < w.Cols; j += lanes {
			evaluate := groups[j/lanes%len(groups)]
			values = append(values, evaluate(w.Slice(0, w.Rows, j, min(j+lanes, w.Cols)))...)
		}
		return values
	}
}

// laneRisks is [GroupRisk] for no more columns than a vector has lanes.
func laneRisks[T kernels.Float](risks []*Risk[T], lanes int) func(w kernels.Matrix[T]) []float64 {
	inLanes := sync.OnceValue(func() func(w []T) []float64 { return termSums(risks) })
	return func(w kernels.Matrix[T]) []float64 {
		values := make([]float64, w.Cols)
		// Idle lanes cost as much as busy ones.
		if 4*w.Cols < lanes || inLanes() == nil {
			var column []T
			for j := range values {
				column = interleave.Lane(column, w.Data[:(w.Rows-1)*w.Stride+w.Cols], j, w.Stride)
				values[j] = risks[j%len(risks)].Evaluate(column, nil)
			}
			return values
		}
		group := asm.Aligned[T](w.Rows * lanes)
		for d := range w.Rows {
			copy(group[d*lanes:], w.Row(d))
		}
		for j, sum := range inLanes()(group)[:w.Cols] {
			values[j] = risks[0].loss.Mean(sum, risks[0].data.X.Rows)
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
