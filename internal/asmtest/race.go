package asmtest

import (
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/basin/basin/asm"
)

// A Race is two calls that touch the same memory, one of them to write.
type Race [2]func()

const raceVariable = "BASIN_TEST_RACE"

// RacesAreReported runs each race in a process of its own, and wants the detector to
// report it. It is the whole of a top-level test.
//
// One call ends before the other begins, in both orders. That is the hardest case: any
// synchronisation that the first leaves for the second would hide the race.
func RacesAreReported(t *testing.T, races map[string]Race) {
	t.Helper()
	if !asm.RaceDetector {
		t.Skip("needs -race")
	}
	cases := map[string]Race{}
	for name, race := range races {
		cases[name], cases[name+", reversed"] = race, Race{race[1], race[0]}
	}
	if name := os.Getenv(raceVariable); name != "" {
		before := runtime.NumGoroutine()
		go cases[name][0]()
		for runtime.NumGoroutine() > before { // a wait that the detector does not see
			runtime.Gosched()
		}
		cases[name][1]()
		return
	}
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
		child.Env = append(os.Environ(), raceVariable+"="+name, "GORACE=atexit_sleep_ms=0", "GOMAXPROCS=1")
		if output, _ := child.CombinedOutput(); !strings.Contains(string(output), "DATA RACE") {
			t.Errorf("%s: no race was reported:\n%s", name, output)
		}
	}
}
