// Package parallel spreads independent tasks over goroutines.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/basin/basin/asm"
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
// Waking a thread takes as long as a small job. So the caller polls for the last tasks
// before it sleeps, and the others poll for the next job before they end: each for at most
// 50 µs.
//
// If a task panics or ends its goroutine, no more are begun. Once those under way
// have ended, the same happens to the caller.
func For(threads, tasks int, do func(task int)) {
	j := &job{tasks: tasks, do: do}
	j.unfinished.Store(int64(tasks))
	j.finished.Add(min(tasks, 1))
	if helpers := min(threads, tasks) - 1; helpers > 0 {
		j.earlierJobs = jobs.Load()
		for range helpers {
			go j.help()
		}
		// The newest goroutine is kept for this thread, and another takes it only
		// after a sleep of some 60 µs. So the newest is one with nothing to do.
		go func() {}()
		if !asm.RaceDetector { // it would take the count as an order between callers, and miss their races
			jobs.Add(1)
		}
	}
	returned := false
	defer func() {
		if !returned {
			j.abandon()
			j.wait()
		}
	}()
	j.work()
	returned = true
	j.wait()
	if repeat := j.failure.Load(); repeat != nil {
		(*repeat)()
	}
}

// jobs counts those that have started their goroutines.
var jobs atomic.Int64

type job struct {
	tasks        int
	do           func(task int)
	earlierJobs  int64
	next         atomic.Int64
	unfinished   atomic.Int64
	finished     sync.WaitGroup
	callerSleeps atomic.Bool
	// failure repeats how the first helper to fail did so.
	failure atomic.Pointer[func()]
}

func (j *job) work() {
	for task := int(j.next.Add(1)) - 1; task < j.tasks; task = int(j.next.Add(1)) - 1 {
		j.do(task)
		j.finish(1)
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
	// A thread that is still awake finds the next job's goroutines at once. But a caller that
	// sleeps is next in line for this one.
	poll(func() bool { return jobs.Load() > j.earlierJobs+1 || j.callerSleeps.Load() })
}

func (j *job) finish(tasks int) {
	if j.unfinished.Add(-int64(tasks)) == 0 {
		j.finished.Done()
	}
}

func (j *job) wait() {
	if !poll(func() bool { return j.unfinished.Load() == 0 }) {
		j.callerSleeps.Store(true)
		j.finished.Wait()
	}
}

// abandon writes off the task that failed, and those that nobody has taken.
func (j *job) abandon() {
	taken := min(int(j.next.Swap(int64(j.tasks))), j.tasks)
	j.finish(1 + j.tasks - taken)
}
