package parallel

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestEachTaskRunsOnce(t *testing.T) {
	for _, threads := range []int{1, 3, 200} {
		runs := make([]int, 100)
		For(threads, len(runs), func(task int) { runs[task]++ })
		if slices.Min(runs) != 1 || slices.Max(runs) != 1 {
			t.Errorf("on %d threads, the tasks ran %v times", threads, runs)
		}
	}
}

// meet returns a function that waits until two goroutines have called it.
func meet(t *testing.T) func() {
	arrived := make(chan struct{})
	return func() {
		select {
		case arrived <- struct{}{}:
		case <-arrived:
		case <-time.After(5 * time.Minute):
			t.Error("no second thread started")
		}
	}
}

func TestASecondThreadStarts(t *testing.T) {
	wait := meet(t)
	For(2, 2, func(int) { wait() })
}

func onHelper() bool {
	stack := make([]byte, 4096)
	return strings.Contains(string(stack[:runtime.Stack(stack, false)]), ".help")
}

func TestAFailureOnAnyThreadReachesTheCaller(t *testing.T) {
	mistake := errors.New("a mistake")
	for _, c := range []struct {
		name string
		fail func()
		want error
	}{{"panic", func() { panic(mistake) }, mistake}, {"Goexit", runtime.Goexit, nil}} {
		for _, helperFails := range []bool{false, true} {
			var running atomic.Int32
			var caller sync.WaitGroup
			wait := meet(t)
			caller.Go(func() {
				defer func() {
					if got, _ := recover().(error); !errors.Is(got, c.want) || running.Load() != 0 {
						t.Errorf("%s, on a helper %v: recovered %v with %d tasks running", c.name, helperFails, got, running.Load())
					}
				}()
				For(2, 50, func(task int) {
					running.Add(1)
					defer running.Add(-1)
					if task < 2 {
						wait()
						if onHelper() == helperFails {
							c.fail()
						}
						time.Sleep(time.Millisecond)
					}
				})
				t.Errorf("%s, on a helper %v: For returned", c.name, helperFails)
			})
			caller.Wait()
		}
	}
}

func TestNoTasksReturnAtOnce(t *testing.T) {
	For(2, 0, func(task int) { t.Errorf("task %d ran", task) })
}

// The bubble's clock stands still while a goroutine runs, and the test ends only when all have.
func TestPollingEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var done atomic.Int32
		For(3, 3, func(task int) {
			time.Sleep(time.Duration(task+1) * time.Second)
			done.Add(1)
		})
		For(3, 3, func(int) { done.Add(1) })
		if done.Load() != 6 {
			t.Errorf("%d tasks had ended, want 6", done.Load())
		}
	})
}
