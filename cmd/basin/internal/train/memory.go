package train

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/basin/basin/sgd"
)

// reserveMemory refuses a run on so many rows if it cannot fit. Otherwise it has the
// garbage collector keep within the memory that there is.
func (p *Problem) reserveMemory(rows int) error {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	limit, needed := heapLimit(stats.HeapSys), p.bytesNeeded(rows)
	if stats.HeapAlloc+needed > limit {
		runtime.GC()
		runtime.ReadMemStats(&stats)
	}
	if needed += stats.HeapAlloc; needed > limit {
		const gib = 1 << 30
		return fmt.Errorf("training the widths %v, which make %d weights, on %d rows needs about %.3g GiB of memory, "+
			"and this process can have %.3g GiB: lower --hidden, or give it more",
			p.network.Widths, p.network.Dim(), rows, float64(needed)/gib, float64(limit)/gib)
	}
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(limit-p.spareBytes())))
	return nil
}

// bytesNeeded estimates the most that a run adds to the heap at any one time.
func (p *Problem) bytesNeeded(rows int) uint64 {
	s, weights := p.settings, uint64(p.network.Dim())
	var units, largestLayer uint64
	for i, width := range p.network.Widths {
		if units += uint64(width); i > 0 {
			largestLayer = max(largestLayer, uint64(width)*uint64(p.network.Widths[i-1]))
		}
	}
	// The start, the weights, their gradient and the outcome, and then the optimizer's state.
	values := 4 * weights
	if s.hasMomentum() {
		values += weights
	} else if s.Optimizer == adam {
		values += 2 * weights
	}
	if p.hasBounds() {
		values = max(values, 2*weights+4*largestLayer) // the bounds take two float64 copies of a layer
	}
	batch := min(uint64(*cmp.Or(s.Batch, new(0))), maxValues/units)
	if s.Rule == gaussian {
		batch = 0
	}
	values += 2 * units * max(batch, uint64(min(rows, scoredTogether)))
	perRow := uint64(p.network.Widths[0]) + 1
	if p.network.Loss != sgd.CrossEntropy {
		perRow += uint64(p.outputs())
	}
	return 4*(values+uint64(rows)*perRow) + p.spareBytes()
}

// spareBytes is room for a copy of the weights that is garbage, but not yet collected.
func (p *Problem) spareBytes() uint64 { return 4 * uint64(p.network.Dim()) }
