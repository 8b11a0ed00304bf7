package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/basin/basin/benchtrack/internal/results"
)

// Each benchmark reports a time of its own making, so that no test depends on the clock.
const workSource = `package work

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"testing"
)

func BenchmarkData(b *testing.B) {
	_, source, _, _ := runtime.Caller(0)
	name := filepath.Join("testdata", "cost")
	if filepath.IsAbs(source) {
		name = filepath.Join(filepath.Dir(source), name)
	}
	text, _ := os.ReadFile(name)
	cost, _ := strconv.ParseFloat(string(text), 64)
	for b.Loop() {
	}
	b.ReportMetric(cost, "ns/op")
}

func BenchmarkNames(b *testing.B) {
	for _, name := range []string{"n=1.5", "n=1x5", "n=1x5/(a|b", "size-2"} {
		b.Run(name, func(b *testing.B) {
			fmt.Print("working\non ", 7)
			b.Log("the machine\ncpu: another")
			b.ReportMetric(1e5, "ns/op")
		})
	}
}

func BenchmarkSeconds(b *testing.B) { b.ReportMetric(3e9, "ns/op") }

func BenchmarkSetUp(b *testing.B) { b.ReportMetric(50+2e6/float64(b.N), "ns/op") }

var bursts int

// Its first burst is the fastest, and alone allocates. Its first trial, of two bursts, meets with noise.
func BenchmarkUnlucky(b *testing.B) {
	bursts++
	b.ReportMetric(1e6+float64(bursts), "ns/op")
	b.ReportMetric(float64(1/bursts), "allocs/op")
	if flag.Lookup("test.count").Value.String() == "2" {
		b.ReportMetric(2e6, "ns/op")
	}
}

func BenchmarkLateSkip(b *testing.B) {
	if b.N > 1 {
		b.Skip()
	}
	b.ReportMetric(5, "ns/op")
}

func BenchmarkBad(b *testing.B) {
	b.Run("late", func(b *testing.B) {
		if b.N > 1 {
			b.Error("wrong")
		}
	})
	b.Run("panic", func(b *testing.B) { panic("wrong") })
	b.Run("exit", func(b *testing.B) { syscall.Exit(0) })
	b.Run("count="+flag.Lookup("test.count").Value.String(), func(b *testing.B) {})
}
`

const otherSource = `package other

import "testing"

func BenchmarkData(b *testing.B) { b.ReportMetric(%d, "ns/op") }
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, name, contents string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o755))
	must(t, os.WriteFile(name, []byte(contents), 0o600))
}

func git(t *testing.T, args ...string) string {
	t.Helper()
	args = append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)
	out, err := exec.CommandContext(t.Context(), "git", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func commit(t *testing.T, folder, subject string) {
	t.Helper()
	git(t, "-C", folder, "add", ".")
	git(t, "-C", folder, "commit", "-m", subject)
}

// expect runs a command line, and returns what it printed.
func expect(t *testing.T, line string, status int, says ...string) string {
	t.Helper()
	var out strings.Builder
	got := run(t.Context(), strings.Fields(line), &out, &out)
	if got != status || slices.ContainsFunc(says, func(s string) bool { return !strings.Contains(out.String(), s) }) {
		t.Errorf("%s: status %d, want %d and %q in\n%s", line, got, status, says, &out)
	}
	return out.String()
}

// enterRepository makes one whose module lies in a subfolder. HEAD~2 has no benchmarks, and HEAD~ does not
// build. The data are a submodule, and the working tree's make work's BenchmarkData 50% slower than HEAD's.
func enterRepository(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil || testing.Short() {
		t.Skip("it needs git, and compiles programs")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Chdir(t.TempDir())
	git(t, "init")
	write(t, "go/go.mod", "module example.com/m\n\ngo 1.26\n")
	commit(t, ".", "Start")
	write(t, "go/work/work_test.go", workSource+"var _ = missing\n")
	commit(t, ".", "Break the build")
	write(t, "go/work/work_test.go", workSource)
	write(t, "go/other/other_test.go", fmt.Sprintf(otherSource, 400_000))
	write(t, "go/tagged/other_test.go", "//go:build never\n\n"+otherSource)
	write(t, "go/work/testdata/broken_test.go", "func BenchmarkBroken")
	write(t, "go/work/testdata/cost", "200000")
	git(t, "init", "go/work/testdata")
	commit(t, "go/work/testdata", "Add data")
	commit(t, ".", "Add benchmarks")
	write(t, "go/work/testdata/cost", "300000")
}

func TestAnyRepository(t *testing.T) {
	enterRepository(t)
	state := func() string {
		return git(t, "status", "--porcelain", "--ignored") + git(t, "diff") + git(t, "worktree", "list")
	}
	before := state()
	t.Run("compare", testCompare)
	t.Run("samples", testSamples)
	t.Run("history", testHistory)
	t.Run("refusals", testRefusals)
	if after := state(); after != before {
		t.Errorf("the repository changed from\n%s\nto\n%s", before, after)
	}
}

func testCompare(t *testing.T) {
	out := t.TempDir()
	expect(t, "compare -base HEAD -rounds 7 -bench Data -out "+out, 1,
		"example.com/m/work Data: SLOWER, cost +50.0%", "REGRESSION in 1 of 2 compared", "14+14")
	expect(t, fmt.Sprintf("gate %[1]s/old.txt %[1]s/new.txt", out), 1, "REGRESSION in 1 of 2 compared")
}

// recordRun runs record with some arguments, and reads the file that it names last.
func recordRun(t *testing.T, args string) *results.Set {
	t.Helper()
	out := strings.TrimSpace(expect(t, "record -rounds 1 "+args, 0))
	set, err := results.ReadFile(out[strings.LastIndex(out, "\n")+1:])
	must(t, err)
	return set
}

func testSamples(t *testing.T) {
	t.Chdir("go/work")
	set := recordRun(t, ". -rev HEAD -cpu 2 -skip Bad|Data -history "+t.TempDir())
	var got []string
	for _, b := range set.Benchmarks {
		got = append(got, fmt.Sprint(b.Name, " ", b.Results[0].Iters))
	}
	want := []string{"Names/n=1.5-2 3", "Names/n=1x5-2 3", "Names/n=1x5/(a|b-2 3", "Names/size-2-2 3", "Seconds-2 1"}
	if !slices.Equal(got[:5], want) || got[6] != "Unlucky-2 1" {
		t.Errorf("the calls in a burst are %q, want %q and 1 for Unlucky", got, want)
	}
	if seconds := set.Benchmarks[5].Median(results.Time); seconds > 65e-9 {
		t.Errorf("a call of 50 ns takes %g s, with its share of a set-up of 2 ms", seconds)
	}
	if b := set.Benchmarks[6]; b.Results[0].Values[0].OrigValue != 1e6+1 || b.Median(results.Allocs) != 0 {
		t.Errorf("a sample is not the least of its bursts: %v", b.Samples)
	}
}

func testHistory(t *testing.T) {
	expect(t, "report", 2, "no history")
	recorded := recordRun(t, "-bench Data -rev HEAD")
	if recorded.Setting("modified") != "false" || !strings.HasPrefix(recorded.Setting("go"), "go1.") {
		t.Errorf("recorded %v", recorded.Config)
	}
	t.Chdir("go")
	expect(t, "record -bench Data -rounds 1 example.com/m/work", 0)
	page, err := os.ReadFile(strings.TrimSpace(expect(t, "report", 0)))
	must(t, err)
	for text, want := range map[string]int{"<svg": 2, "<circle": 3, "latest 300.0µs": 1, "&#43;</code>": 1, "NaN": 0} {
		if got := strings.Count(string(page), text); got != want {
			t.Errorf("%q is on the page %d times, want %d", text, got, want)
		}
	}
}

func testRefusals(t *testing.T) {
	for line, says := range map[string]string{
		"compare -base nonesuch":            "knows no revision",
		"compare -base --all":               "knows no revision",
		"compare -base HEAD~2":              `revision "HEAD~2" has no benchmarks in ./...`,
		"compare -base HEAD~":               `revision "HEAD~" does not build`,
		"show ./go/other ./go/typo":         "no benchmarks in ./go/typo",
		"show " + t.TempDir():               "give a relative path",
		"show ./go/other -bench Nothing":    "no benchmark that matches",
		"show ./go/other -reference Absent": "there is no BenchmarkAbsent",
		"show ./go/work -bench Bad/late":    "FAIL: BenchmarkBad/late",
		"show ./go/work -bench Bad/panic":   "BenchmarkBad",
		"show ./go/work -bench Bad/exit":    "stops before its PASS",
		"show ./go/work -bench Bad/count":   "does not give a result each time",
	} {
		if out := expect(t, line, 2, says); strings.Contains(out, "round 1") {
			t.Errorf("%s has measured before it failed", line)
		}
	}
}
