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
//
// If a task panics or ends its goroutine, no more are begun. Once those under way
// have ended, the same happens to the caller.
func For(threads, tasks int, do func(task int)) {
	j := &job{tasks: tasks, do: do}
	j.unfinished.Add(tasks)
	if helpers := min(threads, tasks) - 1; helpers > 0 {
		for range helpers {
			go j.help()
		}
		// The newest goroutine is kept for this thread, and another takes it only
		// after a sleep of some 60 µs. So the newest is one with nothing to do.
		go func() {}()
	}
	returned := false
	defer func() {
		if !returned {
			j.abandon()
			j.unfinished.Wait()
		}
	}()
	j.work()
	returned = true
	j.unfinished.Wait()
	if repeat := j.failure.Load(); repeat != nil {
		(*repeat)()
	}
}

type job struct {
	tasks      int
	do         func(task int)
	next       atomic.Int64
	unfinished sync.WaitGroup
	// failure repeats how the first helper to fail did so.
	failure atomic.Pointer[func()]
}

func (j *job) work() {
	for task := int(j.next.Add(1)) - 1; task < j.tasks; task = int(j.next.Add(1)) - 1 {
		j.do(task)
		j.unfinished.Done()
	}
}

func (j *job) help() {
	returned := false
	defer func() {
		if returned {
			return
		}
		repeat := runtime.Goexit
		if value := recover(); value != nil {
			repeat = func() { panic(value) }
		}
		j.failure.CompareAndSwap(nil, &repeat)
		j.abandon()
	}()
	j.work()
	returned = true
}

// abandon writes off the task that failed, and those that nobody has taken.
func (j *job) abandon() {
	taken := min(int(j.next.Swap(int64(j.tasks))), j.tasks)
	j.unfinished.Add(-1 - (j.tasks - taken))
}
