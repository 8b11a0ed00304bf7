package gate

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/basin/basin/bench/internal/results"
)

// lines returns n samples of a benchmark, spread evenly upwards from first.
func lines(name string, n int, first, spread float64, units string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "Benchmark%s 1 %g %s\n", name, first+spread*float64(i)/float64(n), units)
	}
	return text.String()
}

func compare(t *testing.T, p Policy, before, after string) (*Report, error) {
	t.Helper()
	read := func(text string) *results.Set {
		set, err := results.Read(strings.NewReader(text), "test")
		if err != nil {
			t.Fatal(err)
		}
		return set
	}
	return p.Compare(read(before), read(after))
}

func TestVerdicts(t *testing.T) {
	timed := func(n int, first, spread float64) string { return lines("A", n, first, spread, "ns/op") }
	allocating := func(n, allocs int) string { return lines("A", n, 100, 1, fmt.Sprintf("ns/op %d allocs/op", allocs)) }
	base, header := timed(10, 100, 1), "goos: plan9\n"
	for _, c := range []struct {
		name, before, after string
		status              int
		says                string
	}{
		{"same", base, base, ExitClean, string(Same)},
		{"all samples equal", timed(10, 100, 0), timed(10, 100, 0), ExitClean, string(Same)},
		{"slower", base, timed(10, 110, 1), ExitRegression, "A: SLOWER, cost +10.0%"},
		{"faster", base, timed(10, 90, 1), ExitClean, string(Faster)},
		{"significant but small", base, timed(10, 103, 1), ExitClean, string(Small)},
		{"large but noisy", timed(10, 100, 100), timed(10, 115, 100), ExitClean, "Cannot tell. Too noisy"},
		{"one sample", timed(1, 100, 0), timed(1, 200, 0), ExitUnusable, "take at least 4 of each"},
		{"few pairs", "interleaved: x\n" + timed(5, 100, 1), "interleaved: x\n" + timed(5, 200, 1), ExitUnusable, "at least 6"},
		{"files of two interleavings", "interleaved: x\n" + timed(5, 100, 1), "interleaved: y\n" + timed(5, 200, 1), ExitRegression, "SLOWER"},
		{"first allocation", allocating(1, 0), allocating(1, 1), ExitRegression, "ALLOCATES: 0 to 1"},
		{"one more allocation", allocating(10, 7), allocating(10, 8), ExitRegression, "ALLOCATES: 7 to 8"},
		{"allocations that waver", allocating(6, 7) + allocating(4, 8), allocating(4, 7) + allocating(6, 8), ExitClean, string(Same)},
		{"allocations newly reported", base, allocating(10, 3), ExitClean, "as the old run does not count them"},
		{"a rate alone", lines("A", 10, 100, 1, "frames/s"), lines("A", 10, 80, 1, "frames/s"), ExitRegression, "SLOWER"},
		{"no direction", lines("A", 10, 100, 1, "widgets"), lines("A", 10, 80, 1, "widgets"), ExitUnusable, string(NoTiming)},
		{"appeared", base, base + lines("B", 1, 1, 0, "ns/op"), ExitClean, "Appeared:\n  B\n"},
		{"vanished", base + lines("B", 1, 1, 0, "ns/op"), base, ExitClean, "Vanished:\n  B\n"},
		{"nothing in common", base, lines("B", 10, 1, 0, "ns/op"), ExitUnusable, "no benchmark in common"},
		{"one name in two packages", "pkg: p\n" + base + "pkg: q\n" + base, "pkg: p\n" + base + "pkg: q\n" + timed(10, 120, 1), ExitRegression, "  q A: SLOWER"},
		{"the old run alone counts allocations", allocating(10, 3), base, ExitClean, "as the new run does not count them: give -benchmem"},
		{"killed between two lines", header + base + "PASS\n", header + base, ExitUnusable, "Cannot tell. A run did not finish."},
		{"killed in a later package", header + base + "PASS\n" + header + base, header + base + "PASS\n", ExitUnusable, "the old run has results that no PASS"},
		{"an early exit with 0", header + base + "PASS\n", header + base + "ok  \tp\t1s\n" + header + base + "PASS\n", ExitUnusable, "did not finish"},
		{"both without an ending", header + base, header + base, ExitClean, "may have been cut short"},
		{"results alone", base, header + base + "PASS\n", ExitClean, string(Same)},
	} {
		report, err := compare(t, DefaultPolicy, c.before, c.after)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		if text := report.Format(false); report.ExitStatus() != c.status || !strings.Contains(text, c.says) {
			t.Errorf("%s: status %d, want %d and %q in\n%s", c.name, report.ExitStatus(), c.status, c.says, text)
		}
	}
}

func TestStrict(t *testing.T) {
	strict := DefaultPolicy
	strict.Strict = true
	a, b := lines("A", 10, 100, 1, "ns/op"), lines("B", 10, 100, 1, "ns/op")
	for _, c := range []struct {
		name, before, after string
		status              int
	}{
		{"appeared", a, a + b, ExitClean},
		{"vanished", a + b, a, ExitUnusable},
		{"vanished beside a regression", a + b, lines("A", 10, 150, 1, "ns/op"), ExitRegression},
		{"both without an ending", "goos: plan9\n" + a, "goos: plan9\n" + a, ExitUnusable},
		{"from benchtrack", "interleaved: x\ngoos: plan9\n" + a, "interleaved: x\ngoos: plan9\n" + a, ExitClean},
	} {
		report, err := compare(t, strict, c.before, c.after)
		if err != nil {
			t.Fatal(err)
		}
		text := report.Format(false)
		if report.ExitStatus() != c.status || strings.Contains(text, "No regression found") != (c.status == ExitClean) {
			t.Errorf("%s: status %d, want %d, with\n%s", c.name, report.ExitStatus(), c.status, text)
		}
	}
}

func TestPairsMustBeComplete(t *testing.T) {
	paired := func(n int) string { return "interleaved: x\n" + lines("A", n, 100, 1, "ns/op") }
	if _, err := compare(t, DefaultPolicy, paired(10), paired(9)); err == nil || !strings.Contains(err.Error(), "BenchmarkA has 10 samples and then 9") {
		t.Errorf("got %v", err)
	}
}

func TestDifferentCPUsAreRefused(t *testing.T) {
	base := lines("A", 10, 100, 1, "ns/op")
	zen, xeon := "cpu: Zen\n"+base, "cpu: Xeon\n"+base
	for _, pair := range [][2]string{{zen, xeon}, {zen + xeon, zen + xeon}, {"goarch: arm64\n" + base, "goarch: amd64\n" + base}} {
		if _, err := compare(t, DefaultPolicy, pair[0], pair[1]); err == nil {
			t.Error("different CPUs were compared")
		}
		lenient := DefaultPolicy
		lenient.AnyCPU = true
		if report, err := compare(t, lenient, pair[0], pair[1]); err != nil || len(report.Warnings) != 1 {
			t.Errorf("with AnyCPU: %v", err)
		}
	}
}

// Uncorrected, nearly every one of these comparisons would raise an alarm.
func TestManyBenchmarksRaiseFewFalseAlarms(t *testing.T) {
	const comparisons, benchmarks = 200, 100
	random, alarms := rand.New(rand.NewPCG(3, 4)), 0
	for range comparisons {
		findings := make([]Finding, benchmarks)
		for i := range findings {
			findings[i].Evidence = Paired(timings(random, 15, 1, 0))
		}
		report := Report{Policy: Policy{Alpha: 0.05}, Findings: findings}
		report.judge(findings)
		if report.ExitStatus() == ExitRegression {
			alarms++
		}
	}
	if alarms > comparisons/20 {
		t.Errorf("%d false alarms in %d comparisons", alarms, comparisons)
	}
}

func TestNamesStayText(t *testing.T) {
	base := lines("A/<img>|*x*\x1b[2J", 10, 100, 1, "ns/op")
	report, err := compare(t, DefaultPolicy, base, base)
	if err != nil {
		t.Fatal(err)
	}
	if text := report.Format(false); strings.Contains(text, "\x1b") {
		t.Errorf("an escape reached the terminal: %q", text)
	}
	if text := report.Format(true); !strings.Contains(text, `| A/&lt;img>\|\*x\*`) {
		t.Errorf("markup reached the Markdown:\n%s", text)
	}
}
