// Package parallel spreads independent tasks over goroutines.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Threads is how many goroutines to use on work that is worth that many,
// given the caller's limit; 0 stands for GOMAXPROCS.
func Threads(limit, worth int) int {
	if worth <= 1 || limit == 1 {
		return 1
	}
	if limit == 0 {
		limit = runtime.GOMAXPROCS(0)
	}
	return min(limit, worth)
}

// For calls do for each task from 0 to tasks-1 on at most threads goroutines,
// the caller's among them, and returns when all are done. Tasks go to whoever
// is free, so a goroutine that starts late delays nothing.
func For(threads, tasks int, do func(task int)) {
	var next atomic.Int64
	var unfinished sync.WaitGroup
	unfinished.Add(tasks)
	work := func() {
		for task := int(next.Add(1)) - 1; task < tasks; task = int(next.Add(1)) - 1 {
			do(task)
			unfinished.Done()
		}
	}
	if helpers := min(threads, tasks) - 1; helpers > 0 {
		for range helpers {
			go work()
		}
		// The newest goroutine is kept for this thread, and another takes it only
		// after a sleep of some 60 µs. So the newest is one with nothing to do.
		go func() {}()
	}
	work()
	unfinished.Wait()
}
