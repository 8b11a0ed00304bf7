//go:build !linux

package memory

import "math"

// heapLimit is only a bound on what can be meant, since these systems grow their swap as it is needed.
func heapLimit(uint64) uint64 { return min(math.MaxInt, 256*gib) }
