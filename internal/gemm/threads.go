package gemm

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/parallel"
)

const (
	tasksPerThread = 4
	rowsPerPacking = 96 // that make the cost of packing their B small
)

func (p *Product[T]) runParallel(path asm.Path, r route) {
	rows, cols := p.taskSize(r)
	across := ceilDiv(p.N, cols)
	shared := *p // the copy escapes, so that the serial call's need not
	parallel.For(r.threads, across*ceilDiv(shared.M, rows), func(task int) {
		i, j := task/across*rows, task%across*cols
		shared.runRegion(path, r, region{i, min(i+rows, shared.M), j, min(j+cols, shared.N)})
	})
}

// taskSize cuts C into a few tasks for each thread, so that a slow core holds up
// little. Columns are cut first, since tasks that share them each pack them.
func (p *Product[T]) taskSize(r route) (rows, cols int) {
	threads := r.threads
	// But int8 tasks that share rows would each quantize them.
	if each := p.M / (2 * blockRows * threads); r.driver == quantizing && each > 0 {
		return ceilDiv(p.M, min(each, tasksPerThread)*threads), p.N
	}
	cols = roundUp(ceilDiv(p.N, tasksPerThread*threads), widestPanel[T]())
	across := ceilDiv(p.N, cols)
	down := ceilDiv(threads, across)
	down = max(down, min(ceilDiv(tasksPerThread*threads, across), p.M/rowsPerPacking)/down*down)
	return roundUp(ceilDiv(p.M, down), 2), cols
}
