package gonumblas

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/basin/basin/asm"
)

// A race is the least times, in nanoseconds, of one call made two ways.
type race struct {
	name         string
	gonums, ours float64
}

func (r race) ratio() float64 { return r.gonums / r.ours }

// timeRace alternates the two, so that both see the same machine.
func timeRace(name string, rounds, repeats int, gonums, ours func()) race {
	timed := func(f func()) float64 {
		start := time.Now()
		for range repeats {
			f()
		}
		return float64(time.Since(start)) / float64(repeats)
	}
	r := race{name, math.Inf(1), math.Inf(1)}
	for range rounds {
		r.gonums, r.ours = min(r.gonums, timed(gonums)), min(r.ours, timed(ours))
	}
	return r
}

// A scoreboard keeps the calls that the kernels take apart from those that are
// handed to gonum, which can only lose the time it takes to decide.
type scoreboard struct{ taken, handedOver []race }

func raceCall[T asm.Float](s *scoreboard, c *call[T], work int, gonums, ours library[T]) {
	measure := func(rounds int) race {
		return timeRace(c.String(), rounds, 1+4000/(work+40), func() { c.run(gonums) }, func() { c.run(ours) })
	}
	r := measure(3)
	if r.ratio() < 1.1 { // the close ones deserve a better measurement
		r = measure(25)
	}
	if isTaken(c) {
		s.taken = append(s.taken, r)
	} else {
		s.handedOver = append(s.handedOver, r)
	}
}

func raceGemm[T asm.Float](s *scoreboard, gonums, ours library[T]) {
	for _, size := range shapes([]int{1, 2, 3, 5, 8, 16, 33, 128, 600, 4000}, 100_000) {
		for _, tA := range transposes {
			for _, tB := range transposes {
				// gonum is at its fastest with a beta of 1.
				raceCall(s, newGemm[T](tA, tB, size[0], size[1], size[2], 0, 1, 1), size[0]*size[1]*size[2], gonums, ours)
			}
		}
	}
}

func raceGemv[T asm.Float](s *scoreboard, gonums, ours library[T]) {
	sizes := []int{1, 2, 4, 8, 16, 24, 33, 64, 128, 200, 1000}
	for _, m := range sizes {
		for _, n := range sizes {
			for _, tA := range transposes {
				for _, inc := range [][2]int{{1, 1}, {1, 3}, {3, 1}, {3, 3}} {
					raceCall(s, newGemv[T](tA, m, n, 0, inc[0], inc[1], 1, 1), m*n, gonums, ours)
				}
			}
		}
	}
}

func (s *scoreboard) report(b *testing.B) {
	if len(s.taken) == 0 {
		b.Skip("the kernels take no calls on this path")
	}
	slices.SortFunc(s.taken, func(a, b race) int { return cmp.Compare(a.ratio(), b.ratio()) })
	slices.SortFunc(s.handedOver, func(a, b race) int { return cmp.Compare(a.ours-a.gonums, b.ours-b.gonums) })
	for _, r := range s.taken[:5] {
		b.Logf("%.2f  %s (%.0f ns)", r.ratio(), r.name, r.ours)
	}
	handedOver := s.handedOver[len(s.handedOver)/2]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(s.taken)), "calls-taken")
	b.ReportMetric(s.taken[len(s.taken)/2].ratio(), "median-ratio")
	b.ReportMetric(s.taken[0].ratio(), "worst-ratio")
	b.ReportMetric(handedOver.ours-handedOver.gonums, "handover-ns")
}

// BenchmarkBesideGonum shows where the limits of route.go belong. It logs the five worst calls.
func BenchmarkBesideGonum(b *testing.B) {
	run := func(name string, single func(*scoreboard, library[float32], library[float32]), double func(*scoreboard, library[float64], library[float64])) {
		b.Run(name, func(b *testing.B) {
			var s scoreboard
			for b.Loop() {
				s = scoreboard{}
				single(&s, gonums32, ours32)
				double(&s, gonums64, ours64)
			}
			s.report(b)
		})
	}
	run("Gemm", raceGemm[float32], raceGemm[float64])
	run("Gemv", raceGemv[float32], raceGemv[float64])
}
