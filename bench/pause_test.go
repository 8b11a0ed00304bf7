package bench

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/kernels"
)

// BenchmarkGCPause collects garbage while another goroutine is inside large
// calls. Assembly cannot be preempted, so a kernel that stayed in it for long
// would hold up every stop of the world. The figures are how long those took to
// begin: the median, the 99th percentile and the worst, rounded up to the
// runtime's histogram. A loop in plain Go shows what the machine adds by itself.
func BenchmarkGCPause(b *testing.B) {
	serial := kernels.Threads(1)
	b.Run("call=PlainGo", func(b *testing.B) {
		dst := make([]int, 1<<16)
		pauses(b, func() {
			for i := range dst {
				dst[i] += i
			}
		})
	})
	b.Run("call=LinearReLU", func(b *testing.B) {
		// The portable path can be preempted anywhere, and would take seconds here.
		size := 1024
		if kernels.ActiveISA() == kernels.Generic {
			size = 256
		}
		l := operand.NewLayer[float32](operand.Cube(size))
		pauses(b, func() { kernels.LinearReLU(l.Y, l.X, l.W, l.Bias, serial) })
	})
	b.Run("call=Normal", func(b *testing.B) {
		dst := make([]float64, 1<<23)
		pauses(b, func() { kernels.Normal(dst, stream, 0, serial) })
	})
}

func pauses(b *testing.B, call func()) {
	needTwoThreads(b)
	var done atomic.Bool
	var caller sync.WaitGroup
	caller.Go(func() {
		for !done.Load() {
			call()
		}
	})
	before := stoppingTimes()
	for b.Loop() {
		time.Sleep(time.Millisecond) // lets the call get back into its kernel
		runtime.GC()
	}
	after := stoppingTimes()
	done.Store(true)
	caller.Wait()

	var stops []float64
	for i, count := range after.Counts {
		for range count - before.Counts[i] {
			stops = append(stops, after.Buckets[i+1])
		}
	}
	// The collector's own time and memory are not basin's to answer for.
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1e9*stops[len(stops)/2], "median-pause-ns")
	b.ReportMetric(1e9*stops[len(stops)*99/100], "p99-pause-ns")
	b.ReportMetric(1e9*stops[len(stops)-1], "worst-pause-ns")
}

func stoppingTimes() *metrics.Float64Histogram {
	sample := []metrics.Sample{{Name: "/sched/pauses/stopping/gc:seconds"}}
	metrics.Read(sample)
	return sample[0].Value.Float64Histogram()
}
