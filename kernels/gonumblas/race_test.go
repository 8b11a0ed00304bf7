package gonumblas

import (
	"sync"
	"testing"

	"gonum.org/v1/gonum/blas"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
)

func TestConcurrentMistakesAreReported(t *testing.T) {
	races := map[string]asmtest.Race{}
	for _, r := range []routine{symm, syrk, trsm, ger} {
		c := newCall(r.variants()[0], shape{64, 64, 64}, [3]int{}, 1, 1, gonums64)
		run := func() { c.run(ours64) }
		races[r.String()+"'s input"] = asmtest.Race{run, func() { c.a[1] = 1 }}
		races[r.String()+"'s output"] = asmtest.Race{run, func() { c.c[40] = 1 }}
	}
	asmtest.RacesAreReported(t, races)
}

// Writing back what was read would change no value here, but the race detector would see it.
func TestConcurrentUseOfTheOtherTriangle(t *testing.T) {
	if !asm.RaceDetector {
		t.Skip("needs -race")
	}
	const n = 70
	for r := symm; r <= trsm; r++ {
		for _, v := range r.variants() {
			c := newCall(v, shape{n, n, n}, [3]int{}, 1, 1, gonums64)
			half, want := c.a, c.clone()
			if r.among(syrk, syr2k) {
				half = c.c
			}
			fill := func(half []float64) {
				for at := range half {
					if i, j := at/n, at%n; i != j && (j < i) == (v.uplo == blas.Upper) {
						half[at] = 7
					}
				}
			}
			var both sync.WaitGroup
			both.Go(func() { fill(half) })
			c.run(ours64)
			both.Wait()
			if want.run(ours64); r.among(syrk, syr2k) {
				fill(want.c)
			}
			asmtest.SameBits(t, c.String(), c.c, want.c)
		}
	}
}
