package operand

import (
	"math/rand/v2"
	"testing"
)

// Two revisions must be timed on the same operands.
func TestRandomDrawsAsTheStandardLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	for i, got := range Random[float64](10, 10, 3).Data {
		if want := 2*random.Float64() - 1; got != want {
			t.Fatalf("entry %d is %v, want %v", i, got, want)
		}
	}
}
