package gemm

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/parallel"
)

// bytesPerThread is the least work, in FMAs times their element size, that pays
// for waking a thread.
const bytesPerThread = 24 << 20

func (p *Product[T]) worthThreads() int {
	// Reading an element of B from far away takes as long as several FMAs.
	const leastRows = 3
	work := float64(max(p.M, leastRows)) * float64(p.N) * float64(p.K) * float64(asm.SizeOf[T]())
	return int(min(work/bytesPerThread, 1<<16))
}

func (p *Product[T]) runParallel(path asm.Path, limit int) {
	threads := parallel.Threads(limit, p.worthThreads())
	if threads == 1 {
		p.runRegion(path, region{0, p.M, 0, p.N})
		return
	}
	rows, cols := p.taskSize(threads)
	across := ceilDiv(p.N, cols)
	shared := *p // the copy escapes, so that the serial call's need not
	parallel.For(threads, across*ceilDiv(shared.M, rows), func(task int) {
		i, j := task/across*rows, task%across*cols
		shared.runRegion(path, region{i, min(i+rows, shared.M), j, min(j+cols, shared.N)})
	})
}

// taskSize cuts C into a few tasks for each thread, so that a slow core holds up
// little. Columns are cut first, since tasks that share them each pack them.
func (p *Product[T]) taskSize(threads int) (rows, cols int) {
	const tasksPerThread = 4
	panel := asm.PanelWidth[T](asm.AVX512)
	across := min(tasksPerThread, p.N/(2*panel*threads)) * threads
	if across == 0 && p.M < threads*rowsPerPacking {
		across = threads
	}
	cols = roundUp(ceilDiv(p.N, max(across, 1)), panel)
	across = ceilDiv(p.N, cols)
	down := ceilDiv(threads, across)
	down = max(down, min(ceilDiv(tasksPerThread*threads, across), p.M/rowsPerPacking)/down*down)
	return roundUp(ceilDiv(p.M, down), 2), cols
}

// rowsPerPacking is how many rows make the cost of packing their B small.
const rowsPerPacking = 256
