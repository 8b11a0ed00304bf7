package cores

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func pinThread() (restore func(), err error) {
	const thisThread = 0
	var allotted unix.CPUSet
	if err := unix.SchedGetaffinity(thisThread, &allotted); err != nil {
		return nil, fmt.Errorf("reading the CPU affinity: %w", err)
	}
	// The last core is kept, since the first tends to serve the interrupts.
	last := allotted
	for core := 0; last.Count() > 1; core++ {
		last.Clear(core)
	}
	if err := unix.SchedSetaffinity(thisThread, &last); err != nil {
		return nil, fmt.Errorf("setting the CPU affinity: %w", err)
	}
	return func() { _ = unix.SchedSetaffinity(thisThread, &allotted) }, nil
}
