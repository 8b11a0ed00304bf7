package cores

import (
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestPinHoldsOnlyTheCaller(t *testing.T) {
	check := func(when string, want int) {
		var set unix.CPUSet
		if err := unix.SchedGetaffinity(0, &set); err != nil || set.Count() != want {
			t.Errorf("%s: %d cores, want %d; %v", when, set.Count(), want, err)
		}
	}
	release, err := Pin()
	if err != nil {
		t.Fatal(err)
	}
	check("pinned", 1)
	Unpinned(func() { check("beside the pinned", runtime.NumCPU()) })
	release()
	check("released", runtime.NumCPU())
}
