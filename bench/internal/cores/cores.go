// Package cores keeps a measurement on one core.
package cores

import (
	"runtime"
	"sync"
)

// Pin ties the calling goroutine, and the processes that it starts, to one core
// where the system allows that. It is always the same core, so rivals share its
// caches and its neighbours.
//
// The runtime's other threads stay free. Its monitor polls hard for some
// milliseconds after every pause, and on the same core that costs Go code a
// fifth of its speed.
func Pin() (release func(), err error) {
	runtime.LockOSThread()
	restore, err := pinThread()
	if err != nil {
		runtime.UnlockOSThread()
		return nil, err
	}
	return func() {
		restore()
		runtime.UnlockOSThread()
	}, nil
}

// Unpinned calls f outside any pinning of the caller. Code that starts
// goroutines needs that, or it pays for a change of thread at every hand-over.
func Unpinned(f func()) {
	var done sync.WaitGroup
	done.Go(f)
	done.Wait()
}
