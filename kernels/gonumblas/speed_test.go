package gonumblas

import (
	"cmp"
	"flag"
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
)

var measureSpeed = flag.Bool("speed", false, "run TestSpeedBesideGonum, which logs timings")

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

func (s *scoreboard) log(t *testing.T) {
	if len(s.taken) == 0 {
		t.Skip("the kernels take no calls on this path")
	}
	slices.SortFunc(s.taken, func(a, b race) int { return cmp.Compare(a.ratio(), b.ratio()) })
	t.Logf("%d calls taken, at a median %.1f times gonum's speed; the worst:", len(s.taken), s.taken[len(s.taken)/2].ratio())
	for _, r := range s.taken[:5] {
		t.Logf("  %.2f  %s (%.0f ns)", r.ratio(), r.name, r.ours)
	}
	slices.SortFunc(s.handedOver, func(a, b race) int { return cmp.Compare(a.ours-a.gonums, b.ours-b.gonums) })
	median, high := s.handedOver[len(s.handedOver)/2], s.handedOver[len(s.handedOver)*9/10]
	t.Logf("%d calls handed over, at a median cost of %.1f ns, and %.1f ns at the 90th percentile",
		len(s.handedOver), median.ours-median.gonums, high.ours-high.gonums)
}

// TestSpeedBesideGonum measures; it passes whatever the timings are.
func TestSpeedBesideGonum(t *testing.T) {
	if !*measureSpeed {
		t.Skip("needs -speed")
	}
	t.Run("Gemm", func(t *testing.T) {
		var s scoreboard
		raceGemm(&s, gonums32, ours32)
		raceGemm(&s, gonums64, ours64)
		s.log(t)
	})
	t.Run("Gemv", func(t *testing.T) {
		var s scoreboard
		raceGemv(&s, gonums32, ours32)
		raceGemv(&s, gonums64, ours64)
		s.log(t)
	})
	t.Run("Mul", func(t *testing.T) {
		const n = 512
		a, b, c := mat.NewDense(n, n, asmtest.Random[float64](1, n*n)), mat.NewDense(n, n, asmtest.Random[float64](2, n*n)), new(mat.Dense)
		r := timeRace("Mul", 10, 1,
			func() { blas64.Use(gonum.Implementation{}); c.Mul(a, b) },
			func() { blas64.Use(Implementation{}); c.Mul(a, b) })
		blas64.Use(gonum.Implementation{})
		t.Logf("mat.Dense.Mul at %d²: %.2f ms, %.1f times gonum's speed", n, r.ours/1e6, r.ratio())
	})
}
