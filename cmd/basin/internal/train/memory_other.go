//go:build !linux

package train

import "math"

// heapLimit knows only the size of the address space, since these systems grow their swap as it is needed.
func heapLimit(uint64) uint64 { return math.MaxInt }
