package asmtest

import (
	"runtime"
	"runtime/metrics"
)

// GoroutinesStarted is how many the process starts while f runs.
func GoroutinesStarted(f func()) int {
	created := func() uint64 {
		sample := []metrics.Sample{{Name: "/sched/goroutines-created:goroutines"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	runtime.GC() // so that its workers exist already
	before := created()
	f()
	return int(created() - before)
}
