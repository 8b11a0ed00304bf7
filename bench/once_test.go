package bench

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/basin/basin/bench/internal/limit"
	"github.com/basin/basin/bench/internal/results"
)

// TestEveryBenchmarkRunsOnce checks what the tools rely on, and no timing.
func TestEveryBenchmarkRunsOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes a few seconds")
	}
	output, err := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^$", "-test.bench=.", "-test.benchtime=1x").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	set, err := results.Read(bytes.NewReader(output), "output")
	if err != nil || len(set.Warnings) > 0 {
		t.Fatalf("the output is not in the benchmark format: %v\n%s", err, output)
	}
	for _, key := range []string{"go", "isa", "goarch"} {
		if set.Setting(key) == "" {
			t.Errorf("the header has no %s line", key)
		}
	}
	for _, b := range set.Benchmarks {
		if b.Base() == "GCPause" || limit.IsMachine(b.ID) {
			continue
		}
		hasSpeed := slices.Contains(b.Units, limit.Flops) || slices.Contains(b.Units, "B/s")
		if b.Part("isa") == "" || !hasSpeed || !slices.Contains(b.Units, results.Allocs) {
			t.Errorf("%s reports %q; want an isa part, a speed and allocations", b.Name, b.Units)
		}
	}
}
