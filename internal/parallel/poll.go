package parallel

import "time"

// patience is about what it takes to put a thread to sleep and wake it again.
const patience = 50 * time.Microsecond

// poll keeps its thread awake until ready, and reports whether that came in time.
func poll(ready func() bool) bool {
	// The count ends it where the clock stands still, as in a test of package synctest.
	const mostTries = 1 << 13
	start := time.Now()
	for tries := 0; !ready(); tries++ {
		if tries == mostTries || time.Since(start) > patience {
			return false
		}
	}
	return true
}
