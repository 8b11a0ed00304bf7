package cores

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// allotted is the set of cores that the process had before it was first pinned.
var allotted = sync.OnceValues(func() (set unix.CPUSet, err error) {
	err = unix.SchedGetaffinity(0, &set)
	return set, err
})

func pin(single bool) error {
	set, err := allotted()
	if err != nil {
		return fmt.Errorf("reading the CPU affinity: %w", err)
	}
	// The last core is kept, since the first tends to serve the interrupts.
	for core := 0; single && set.Count() > 1; core++ {
		set.Clear(core)
	}
	// Affinity belongs to a thread, and the runtime has several.
	threads, err := os.ReadDir("/proc/self/task")
	if err != nil {
		return err
	}
	for _, thread := range threads {
		id, err := strconv.Atoi(thread.Name())
		if err == nil {
			err = unix.SchedSetaffinity(id, &set)
		}
		if err != nil && !errors.Is(err, unix.ESRCH) {
			return fmt.Errorf("setting the CPU affinity: %w", err)
		}
	}
	return nil
}
