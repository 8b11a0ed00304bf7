package matmul

import (
	"testing"

	"github.com/basin/basin/asm"
)

func TestPeakCountsItsOperations(t *testing.T) {
	for _, p := range asm.Usable() {
		want := 2 * 12 * 20_000 * map[string]int{"generic": 1, "neon": 2, "avx2": 4, "avx512": 8}[p.String()]
		if got := PeakFMA[float64](p, 20_000); got != want {
			t.Errorf("%v counts %d operations, want %d", p, got, want)
		}
	}
}
