package reference

import (
	"fmt"
	"time"
)

// Loop is the name of the reference that benchtrack brings.
const Loop = "ReferenceLoop"

// state keeps the loop's work from being optimised away.
var state uint64

// SampleLoop times the loop, and returns a line of benchmark output. Histories rely on its work staying
// the same. Each step waits for the last, so its time follows the core's clock, and not the layout of its code.
func SampleLoop() string {
	const bursts, steps = 10, 200_000
	fastest := time.Hour
	for range bursts {
		start, x := time.Now(), state|3
		for range steps {
			x *= x
			x ^= 6
		}
		fastest, state = min(fastest, time.Since(start)), x
	}
	return fmt.Sprintf("Benchmark%s %d %g ns/op\n", Loop, steps, float64(fastest)/steps)
}
