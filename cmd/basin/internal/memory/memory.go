// Package memory holds a command's estimate of its needs against what the process can have.
package memory

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

const gib = 1 << 30

// Reserve refuses work that adds so many bytes to the heap, if they cannot fit. Otherwise it has the garbage collector
// keep within the memory that there is, less the spare bytes. Its error ends a sentence about the work.
func Reserve(bytes, spare float64) error {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	limit := float64(heapLimit(stats.HeapSys))
	if float64(stats.HeapAlloc)+bytes+spare > limit {
		runtime.GC()
		runtime.ReadMemStats(&stats)
	}
	if needed := float64(stats.HeapAlloc) + bytes + spare; needed > limit {
		return fmt.Errorf("needs about %.3g GiB of memory, and this process can have %.3g GiB", needed/gib, limit/gib)
	}
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(min(limit-spare, 1<<62))))
	return nil
}
