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

func raceCall[T asm.Float](s *scoreboard, c *call[T], gonums, ours *library[T]) {
	measure := func(rounds int) race {
		repeats := 1 + int(4000/(c.work(shape{c.m, c.n, c.k})+40))
		return timeRace(c.String(), rounds, repeats, func() { c.run(gonums) }, func() { c.run(ours) })
	}
	r := measure(3)
	if r.ratio() < 1.1 { // the close ones deserve a better measurement
		r = measure(25)
	}
	if c.pays() && c.try() {
		s.taken = append(s.taken, r)
	} else {
		s.handedOver = append(s.handedOver, r)
	}
}

func raceVariant[T asm.Float](s *scoreboard, v variant, gonums, ours *library[T]) {
	sizes, limit, gaps := []int{1, 2, 3, 5, 8, 12, 16, 24, 33, 64, 128, 400, 4000}, 850_000, [][3]int{{}}
	switch {
	case v.routine == gemm:
		sizes, limit = []int{1, 2, 3, 5, 8, 16, 33, 128, 600, 4000}, 100_000
	case v.routine >= gemv:
		sizes, limit = []int{1, 2, 4, 8, 12, 16, 24, 33, 48, 64, 96, 128, 200, 400, 768, 1000}, 1_000_000
		gaps = [][3]int{{0, 0, 0}, {0, 0, 2}, {0, 2, 0}, {2, 2, 2}}
	}
	for _, shape := range v.shapes(sizes, limit) {
		for _, gaps := range gaps {
			// gonum is at its fastest with an alpha and a beta of 1, but we skip a Scal by 1.
			c := newCall(v, shape, gaps, 1, 1, gonums)
			if v.routine == scal {
				c.alpha = -1
			}
			if v.diag != '-' {
				nearIdentity(c.a, c.lda)
			}
			raceCall(s, c, gonums, ours)
		}
	}
}

// nearIdentity lets a triangle act on its own result again and again. gonum would skip zeros.
func nearIdentity[T asm.Float](a []T, stride int) {
	for i := range a {
		if a[i] *= 0x1p-40; i%(stride+1) == 0 {
			a[i] = 1
		}
	}
}

func (s *scoreboard) report(b *testing.B) {
	if len(s.taken) == 0 {
		b.Skip("the kernels take no calls on this path")
	}
	slices.SortFunc(s.taken, func(a, b race) int { return cmp.Compare(a.ratio(), b.ratio()) })
	slices.SortFunc(s.handedOver, func(a, b race) int { return cmp.Compare(a.ours-a.gonums, b.ours-b.gonums) })
	for _, r := range s.taken[:min(5, len(s.taken))] {
		b.Logf("%.2f  %s (%.0f ns)", r.ratio(), r.name, r.ours)
	}
	handedOver := s.handedOver[len(s.handedOver)/2]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(s.taken)), "calls-taken")
	b.ReportMetric(s.taken[len(s.taken)/2].ratio(), "median-ratio")
	b.ReportMetric(s.taken[0].ratio(), "worst-ratio")
	b.ReportMetric(handedOver.ours-handedOver.gonums, "handover-ns")
}

// BenchmarkBesideGonum shows where the limits of route.go belong. It logs each routine's five worst calls.
func BenchmarkBesideGonum(b *testing.B) {
	for r := range routines {
		b.Run(r.String(), func(b *testing.B) {
			var s scoreboard
			for b.Loop() {
				s = scoreboard{}
				for _, v := range r.variants() {
					raceVariant(&s, v, gonums32, ours32)
					raceVariant(&s, v, gonums64, ours64)
				}
			}
			s.report(b)
		})
	}
}
