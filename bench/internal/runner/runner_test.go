package runner

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/basin/basin/bench/internal/results"
)

// source has a benchmark that prints, and reports which revision it was built
// from, and others that go wrong, mostly with an exit status of 0.
const source = `package bench

import (
	"flag"
	"fmt"
	"syscall"
	"testing"
)

func BenchmarkWork(b *testing.B) {
	for _, name := range []string{"n=1.5", "n=1x5", "only=%[1]d"} {
		b.Run(name, func(b *testing.B) {
			fmt.Print("working\non ", 7)
			b.ReportMetric(%[1]d, "ns/op")
		})
	}
}

func BenchmarkBad(b *testing.B) {
	sampling, calls := flag.Lookup("test.count").Value.String() != "1", 0
	b.Run("late", func(b *testing.B) {
		if b.N == 1 {
			calls++
		}
		if calls == 2 {
			b.Error("wrong")
		}
	})
	b.Run("panic", func(b *testing.B) { panic("wrong") })
	b.Run("exit", func(b *testing.B) { syscall.Exit(0) })
	b.Run("skip", func(b *testing.B) {
		if sampling {
			b.Skip()
		}
	})
}
`

func TestTwoRevisionsRunWithoutTouchingTheWorkingTree(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles two programs")
	}
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("it needs git")
	}
	trimPaths = "-trimpath=false"
	repository := Repository(t.TempDir())
	git := func(args ...string) string {
		out, err := repository.git(t.Context(), []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}, args...)
		must(t, err)
		return out
	}
	write := func(name, contents string) {
		must(t, os.MkdirAll(filepath.Join(string(repository), "bench"), 0o755))
		must(t, os.WriteFile(filepath.Join(string(repository), "bench", name), []byte(contents), 0o600))
	}
	commit := func(subject string) {
		git("add", ".")
		git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", subject)
	}
	git("init")
	write("go.mod", "module bench\n\ngo 1.26\n")
	commit("Start")
	write("work_test.go", fmt.Sprintf(source, 1))
	commit("Add a benchmark")
	write("work_test.go", fmt.Sprintf(source, 2))
	state := func() string {
		return git("status", "--porcelain", "--ignored") + git("diff") + git("worktree", "list")
	}
	before := state()

	for revision, want := range map[string]string{"nonesuch": "knows no revision", "--all": "knows no revision", "HEAD~": "no benchmarks"} {
		if _, err := repository.Build(t.Context(), revision, t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("building %s: %v", revision, err)
		}
	}
	var binaries []Binary
	for _, revision := range []string{"HEAD", ""} {
		binary, err := repository.Build(t.Context(), revision, t.TempDir())
		must(t, err)
		binaries = append(binaries, binary)
		if c, err := repository.Describe(t.Context(), revision); err != nil || c.Subject != "Add a benchmark" || c.Modified != (revision == "") {
			t.Errorf("Describe(%q) = %+v, %v", revision, c, err)
		}
	}
	if after := state(); after != before {
		t.Errorf("the repository changed from\n%s\nto\n%s", before, after)
	}
	checkSamples(t, binaries)
}

func checkSamples(t *testing.T, binaries []Binary) {
	plan := Plan{Pattern: "Work", Rounds: 2, Burst: time.Nanosecond, Progress: func(int, int) {}}
	samples, err := plan.Run(t.Context(), binaries)
	must(t, err)
	must(t, samples.Retake(t.Context(), []string{"Work/n=1x5"}, 3))
	for side := range binaries {
		output := samples.Output(side)
		set, err := results.Read(bytes.NewReader(output), "output")
		must(t, err)
		var got []string
		for _, b := range set.Benchmarks {
			got = append(got, fmt.Sprint(b.Name, b.Samples[results.Time]))
		}
		twice, thrice := fmt.Sprintf("[%[1]de-09 %[1]de-09]", side+1), fmt.Sprintf("[%[1]de-09 %[1]de-09 %[1]de-09]", side+1)
		want := []string{"Work/n=1.5" + twice, "Work/n=1x5" + thrice, fmt.Sprint("Work/only=", side+1, twice)}
		if !slices.Equal(got, want) || set.Setting("goos") == "" {
			t.Errorf("got %q, want %q and a header, from\n%s", got, want, output)
		}
	}
	for pattern, want := range map[string]string{
		"Nothing": "no benchmark matches", "Bad/late": "failed in BenchmarkBad/late", "Bad/panic": "BenchmarkBad",
		"Bad/exit": "stops before its PASS", "Bad/skip": "bursts of BenchmarkBad/skip gave 0",
	} {
		plan.Pattern = pattern
		if _, err := plan.Run(t.Context(), binaries); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", pattern, err, want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
