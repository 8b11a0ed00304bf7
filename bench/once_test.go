package bench

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/perf/benchfmt"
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
	checked := 0
	for reader := benchfmt.NewReader(bytes.NewReader(output), "output"); reader.Scan(); {
		switch r := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			t.Error(r)
		case *benchfmt.Result:
			if base := string(r.Name.Base()); base == "GCPause" || base == "Copy" {
				continue
			}
			checked++
			has := func(unit string) bool { _, ok := r.Value(unit); return ok }
			hasPath := strings.Contains(r.Name.String(), "/isa=") && r.GetConfig("isa") != ""
			if !hasPath || !has(flopsUnit) && !has("B/s") || !has("allocs/op") {
				t.Errorf("%s reports %v; want an isa part and setting, a speed and allocations", r.Name, r.Values)
			}
		}
	}
	if checked == 0 {
		t.Errorf("there is no result in\n%s", output)
	}
}
