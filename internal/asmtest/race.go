package asmtest

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/basin/basin/asm"
)

// A Race is two calls that touch the same memory, one of them to write.
type Race [2]func()

const raceVariable = "BASIN_TEST_RACE"

// RacesAreReported runs each race in a process of its own, and wants the detector to
// report it. It is the whole of a top-level test.
func RacesAreReported(t *testing.T, races map[string]Race) {
	t.Helper()
	if !asm.RaceDetector {
		t.Skip("needs -race")
	}
	if name := os.Getenv(raceVariable); name != "" {
		var both sync.WaitGroup
		both.Go(races[name][0])
		both.Go(races[name][1])
		both.Wait()
		return
	}
	for _, name := range slices.Sorted(maps.Keys(races)) {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), raceVariable+"="+name, "GORACE=atexit_sleep_ms=0")
		if output, _ := child.CombinedOutput(); !strings.Contains(string(output), "DATA RACE") {
			t.Errorf("%s: no race was reported:\n%s", name, output)
		}
	}
}
