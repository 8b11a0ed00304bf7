package engine

import (
	"github.com/basin/basin/asm/lanenet"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/interleave"
	"github.com/basin/basin/sgd/internal/mlp"
	"github.com/basin/basin/sgd/internal/sampler"
)

// minibatches returns what puts each step's examples in the tiles.
func (e *lanes[T]) minibatches(replicas []Replica[T]) (draw func()) {
	readers, data := make([]*sampler.Reader[int], len(replicas)), make([]mlp.Examples[T], len(replicas))
	for i, r := range replicas {
		readers[i], data[i] = r.Rows, r.Examples
	}
	group, batch, tiles := sampler.NewGroup(readers, e.width), e.Batch, e.tiles
	gather := func(start int, rows []int, count int) {
		for lane := range data {
			for i, row := range rows[lane*group.Stride:][:count] {
				tiles.put(lane, start+i, &data[lane], row)
			}
		}
	}
	// A table replaces the replicas' own examples, but each thread would have a copy of shared ones.
	const mostSharedValues = 1 << 20
	if !e.Shared || e.N <= mostSharedValues/e.columns() {
		table := e.fillTable(data)
		gather = func(start int, rows []int, count int) { table.Gather(tiles.data, start, rows, group.Stride, count) }
	}
	return func() {
		for done := 0; done < batch; {
			rows, count := group.Next(batch - done)
			gather(done, rows, count)
			done += count
		}
	}
}

func (e *lanes[T]) fillTable(data []mlp.Examples[T]) *lanenet.Table[T] {
	t := e.tiles
	if t.table == nil {
		t.table = lanenet.NewTable[T](e.path, e.N, e.columns(), e.Shared)
	} else if e.Shared {
		return t.table // as an earlier group filled it
	}
	if e.Shared {
		data = data[:1]
	}
	for lane := range data {
		x, y := &data[lane].X, &data[lane].Y
		for i := range e.N {
			row := t.table.Row(lane, i)
			row[t.inputs-1] = 1 // it stays if it is the biases' input
			copy(row, x.Data[i*x.Stride:][:x.Cols])
			for j := range y.Cols {
				row[t.inputs+j] = y.Data[i*y.Stride+j]
			}
		}
	}
	return t.table
}

// drawnImportances returns what draws each step's importances.
func (e *lanes[T]) drawnImportances(replicas []Replica[T]) (draw func()) {
	readers := make([]*sampler.Reader[T], len(replicas))
	for i, r := range replicas {
		readers[i] = r.Importances
	}
	group := sampler.NewGroup(readers, len(readers))
	return func() {
		values, n := group.Next(e.N)
		interleave.Rows(e.path, e.importances, kernels.Matrix[T]{Rows: len(readers), Cols: n, Stride: group.Stride, Data: values})
	}
}
