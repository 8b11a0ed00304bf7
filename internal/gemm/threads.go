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
	const leastRows = 6
	work := float64(max(p.M, leastRows)) * float64(p.N) * float64(p.K) * float64(asm.SizeOf[T]())
	return int(min(work/bytesPerThread, 1<<16))
}

func (p *Product[T]) runParallel(path asm.Path, limit int) {
	threads := parallel.Threads(limit, p.worthThreads())
	if threads == 1 {
		p.runRegion(path, region{0, p.M, 0, p.N})
		return
	}
	unit := asm.PanelWidth[T](asm.AVX512)
	colParts := min(threads, max(1, p.N/unit))
	rowParts := ceilDiv(threads, colParts)
	cols := roundUp(ceilDiv(p.N, colParts), unit)
	rows := ceilDiv(p.M, rowParts)
	across := ceilDiv(p.N, cols)
	shared := *p // the copy escapes, so that the serial call's need not
	parallel.For(threads, across*ceilDiv(shared.M, rows), func(task int) {
		i, j := task/across*rows, task%across*cols
		shared.runRegion(path, region{i, min(i+rows, shared.M), j, min(j+cols, shared.N)})
	})
}
