package gate

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/basin/basin/benchtrack/internal/results"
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
		set, err := results.Read(text, "test")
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
	stray := lines("A", 5, 100, 1, "ns/op 500 B/op") + lines("A", 5, 100, 1, "ns/op 1500 B/op")
	steady := strings.ReplaceAll(stray, "A 1 ", "A 1000 ")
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
		{"large but noisy", timed(10, 100, 100), timed(10, 115, 100), ExitUnusable, "Cannot tell. Too noisy"},
		{"within twice the minimum", base, timed(10, 90, 22), ExitClean, string(Near)},
		{"one sample", timed(1, 100, 0), timed(1, 200, 0), ExitUnusable, "take at least 4 of each"},
		{"few pairs", "interleaved: x\n" + timed(5, 100, 1), "interleaved: x\n" + timed(5, 200, 1), ExitUnusable, "at least 6"},
		{"files of two interleavings", "interleaved: x\n" + timed(5, 100, 1), "interleaved: y\n" + timed(5, 200, 1), ExitRegression, "SLOWER"},
		{"first allocation", allocating(10, 0), allocating(10, 1), ExitRegression, "ALLOCATES: 0 allocs/op to 1 allocs/op, cost from 0"},
		{"one more allocation", allocating(10, 7), allocating(10, 8), ExitRegression, "ALLOCATES: 7 allocs/op to 8"},
		{"allocations that waver", allocating(6, 14) + allocating(4, 15), allocating(4, 14) + allocating(6, 15), ExitClean, "allocs/op: no rise"},
		{"the runtime's bytes in one call", stray, stray, ExitClean, "B/op: no rise"},
		{"as many in each of 1000 calls", steady, steady, ExitUnusable, "B/op: too noisy"},
		{"allocations newly reported", base, allocating(10, 3), ExitUnusable, "give -benchmem to both"},
		{"a rate alone", lines("A", 10, 100, 1, "frames/s"), lines("A", 10, 80, 1, "frames/s"), ExitRegression, "SLOWER"},
		{"no direction", lines("A", 10, 100, 1, "widgets"), lines("A", 10, 80, 1, "widgets"), ExitUnusable, string(NoTiming)},
		{"appeared", base, base + lines("B", 1, 1, 0, "ns/op"), ExitClean, "Appeared:\n  B\n"},
		{"vanished", base + lines("B", 1, 1, 0, "ns/op"), base, ExitUnusable, "Vanished:\n  B\n"},
		{"nothing in common", base, lines("B", 10, 1, 0, "ns/op"), ExitUnusable, "no benchmark in common"},
		{"one name in two packages", "pkg: p\n" + base + "pkg: q\n" + base, "pkg: p\n" + base + "pkg: q\n" + timed(10, 120, 1), ExitRegression, "  q A: SLOWER"},
		{"the old run alone counts allocations", allocating(10, 3), base, ExitUnusable, "give -benchmem to both"},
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

func TestWhatIsNotJudgedOrHasRegressedNeverPasses(t *testing.T) {
	timed := func(n int, first float64) string { return lines("A", n, first, 1, "ns/op") }
	using := func(n int, memory string) string { return lines("A", n, 100, 1, "ns/op "+memory) }
	others := func(n int) (text string) {
		for i := range 39 {
			text += lines(fmt.Sprint("B", i), n, 100, 1, "ns/op")
		}
		return text
	}
	base, steady := timed(10, 100), lines("B", 10, 100, 1, "ns/op")
	for name, c := range map[string]struct {
		before, after string
		status        int
	}{
		"most have too few samples":  {base + others(2), base + others(2), ExitUnusable},
		"one has too few":            {timed(1, 100) + steady, timed(1, 2000) + steady, ExitUnusable},
		"one has no timing":          {lines("A", 10, 1, 0, "widgets") + steady, lines("A", 10, 1, 0, "widgets") + steady, ExitUnusable},
		"renamed":                    {base + steady, lines("C", 10, 1000, 1, "ns/op") + steady, ExitUnusable},
		"skipped late":               {base + steady, "BenchmarkA 0 NaN ns/op\n" + steady, ExitUnusable},
		"on more cores":              {lines("A-2", 10, 100, 1, "ns/op") + steady, lines("A-4", 10, 1000, 1, "ns/op") + steady, ExitUnusable},
		"more bytes":                 {using(10, "4096 B/op 1 allocs/op"), using(10, "1073741824 B/op 1 allocs/op"), ExitRegression},
		"more bytes in one sample":   {using(1, "4096 B/op"), using(1, "1073741824 B/op"), ExitUnusable},
		"an old outlier":             {using(9, "0 allocs/op") + using(1, "60 allocs/op"), using(10, "50 allocs/op"), ExitRegression},
		"a sample of 0":              {base + steady, "BenchmarkA 1 0 ns/op\n" + timed(9, 1000) + steady, ExitRegression},
		"a rate of 0":                {lines("A", 10, 100, 1, "x/s"), "BenchmarkA 1 0 x/s\n" + lines("A", 9, 10, 1, "x/s"), ExitRegression},
		"6 samples of 7, among 40":   {timed(7, 100) + others(7), timed(1, 100) + timed(6, 5000) + others(7), ExitUnusable},
		"3 samples of 7":             {timed(7, 100), timed(4, 100) + timed(3, 5000), ExitUnusable},
		"50% slower, and noisy":      {lines("A", 6, 100, 300, "ns/op") + steady, lines("A", 6, 150, 450, "ns/op") + steady, ExitUnusable},
		"6% slower, not significant": {timed(7, 100) + others(7), timed(1, 99) + timed(6, 106) + others(7), ExitUnusable},
	} {
		report, err := compare(t, DefaultPolicy, c.before, c.after)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if text := report.Format(false); report.ExitStatus() != c.status || strings.Contains(text, "No regression") {
			t.Errorf("%s: status %d, want %d, with\n%s", name, report.ExitStatus(), c.status, text)
		}
	}
}

func TestOnlyWhatIsNamedMayVanish(t *testing.T) {
	kept := "pkg: m/heap\n" + lines("Push", 10, 100, 1, "ns/op")
	before := kept + "pkg: m/sort\n" + lines("Ints/n=8-2", 10, 100, 1, "ns/op")
	for status, names := range map[int][]string{
		ExitClean:    {"Ints", "BenchmarkInts", "Ints/n=8", "Ints/n=8-2", "m/sort", "m/sort Ints"},
		ExitUnusable: {"", "Int", "nts", "Ints/n=", "n=8", "m/heap", "m/heap Ints", "."},
	} {
		for _, name := range names {
			policy := DefaultPolicy
			policy.Removed = []string{name}
			if report, err := compare(t, policy, before, kept); err != nil || report.ExitStatus() != status {
				t.Errorf("-removed %q does not give %d; the error is %v", name, status, err)
			}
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
		{"within twice the minimum", a, lines("A", 10, 90, 22, "ns/op"), ExitUnusable},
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
			findings[i] = Finding{Before: &results.Benchmark{}, Evidence: Paired(timings(random, 15, 1, 0))}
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
