package history

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/basin/basin/benchtrack/internal/results"
	"github.com/basin/basin/benchtrack/internal/runner"
)

var peak = []string{"Peak"}

// record writes a run for each cost, on a machine whose speed swings by half from run to run.
func record(t *testing.T, dir, cpu, subject string, costs []float64) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	for i, cost := range costs {
		speed, output := 1+0.5*random.Float64(), "commit: printed by a benchmark\ncpu: "+cpu+"\n"
		for range 10 {
			output += fmt.Sprintf("BenchmarkPeak/isa=avx2 1 1 ns/op %g GFLOP/s\nBenchmarkWork/isa=avx2 1 %g ns/op\n",
				100*speed, cost/speed*(1+0.01*random.Float64()))
		}
		commit := runner.Commit{Hash: fmt.Sprintf("c%06d%x", i, cpu), Subject: subject, Time: time.Unix(int64(i), 0)}
		// Old commits are recorded last, as when a history is filled in afterwards.
		if _, err := Record(dir, commit, time.Unix(int64(1000-i), 0), peak, output); err != nil {
			t.Fatal(err)
		}
	}
}

func load(t *testing.T, dir string) ([]Run, []string) {
	t.Helper()
	runs, warnings, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return runs, warnings
}

func TestShifts(t *testing.T) {
	for name, c := range map[string]struct {
		costs []float64
		want  []int
	}{
		"one run":             {[]float64{100}, nil},
		"only the machine":    {[]float64{100, 100, 100, 100, 100, 100, 100, 100}, nil},
		"slower, then mended": {[]float64{100, 100, 100, 110, 110, 110, 100, 100}, []int{3, 6}},
		"the latest run":      {[]float64{100, 120}, []int{1}},
		"under the minimum":   {[]float64{100, 100, 100, 103, 103, 103}, nil},
		"one odd run":         {[]float64{100, 100, 130, 100, 100}, nil},
		"a restless one":      {[]float64{100, 108, 109, 101, 94, 100, 107, 113, 104, 97}, nil},
	} {
		dir := t.TempDir()
		record(t, dir, "Zen", "Work", c.costs)
		runs, _ := load(t, dir)
		var got []int
		for _, s := range trends(runs)[0].shifts() {
			got = append(got, s.at)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: shifts at %v, want %v", name, got, c.want)
		}
	}
}

func TestPage(t *testing.T) {
	dir := t.TempDir()
	record(t, dir, "Zen", "<script>alert(1)</script>", []float64{100, 100, 120, 120})
	record(t, dir, "Xeon", "Elsewhere", []float64{300})
	if err := os.WriteFile(filepath.Join(dir, "notes.txt"), []byte("not a run"), 0o600); err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	runs, warnings := load(t, dir)
	if err := WritePage(&page, runs, warnings); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{
		"<svg": 2, `class="mark slower"`: 1, "20% time</b> at <code>c000002</code> &lt;script&gt;": 1,
		"left out notes.txt": 1, "<script": 0, "NaN": 0, "ZgotmplZ": 0,
	} {
		if got := strings.Count(page.String(), text); got != want {
			t.Errorf("%q is on the page %d times, want %d", text, got, want)
		}
	}
}

func TestFormatOneStaysReadable(t *testing.T) {
	runs, warnings := load(t, "testdata/format1")
	run := runs[0]
	if len(warnings) > 0 || len(run.Hash) != 40 || run.Setting("go") == "" || run.Setting("isa") != "avx512" || len(trends(runs)) != 1 {
		t.Errorf("read %+v with the warnings %q", run, warnings)
	}
}

func TestFormatTwoStaysReadable(t *testing.T) {
	runs, warnings := load(t, "testdata/format2")
	if speed, _ := runs[0].speed(results.ID{}); len(warnings) > 0 || speed < 1e8 || len(trends(runs)) != 1 {
		t.Errorf("read %+v with the warnings %q", runs[0], warnings)
	}
}

func TestATrendContinuesAcrossFormatsButNotAcrossReferences(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	// The machine runs at half the speed of the stored run.
	const output = "goos: linux\ngoarch: amd64\npkg: github.com/basin/basin/bench\ncpu: AMD EPYC\n" +
		"BenchmarkPeak/type=float32/isa=avx512 1 1 ns/op 58.525 GFLOP/s\n" +
		"BenchmarkExp/type=float32/isa=avx512/n=4096 1 1774.3 ns/op\nBenchmarkLoop 1 2 ns/op\n"
	for _, references := range [][]string{{"Peak", "Loop"}, {"Loop", "Peak"}} {
		if _, err := Record(dir, runner.Commit{Hash: references[0], Time: time.Unix(4e9, 0)}, time.Now(), references, output); err != nil {
			t.Fatal(err)
		}
	}
	var page strings.Builder
	runs, _ := load(t, dir)
	err := WritePage(&page, runs, nil)
	if text := page.String(); err != nil || strings.Count(text, "<svg") != 2 || strings.Count(text, ": 1.000× corrected") != 3 {
		t.Errorf("got %v and\n%s", err, text)
	}
}

func TestADamagedRunMakesTheHistoryIncomplete(t *testing.T) {
	for name, c := range map[string]struct {
		change func(run string) string
		want   error
	}{
		"from Windows":  {func(run string) string { return "\ufeff" + strings.ReplaceAll(run, "\n", "\r\n") }, nil},
		"emptied":       {func(string) string { return "" }, ErrIncomplete},
		"cut in a line": {func(run string) string { return run[:len(run)-4] }, ErrIncomplete},
		"failed":        {func(run string) string { return run + "--- FAIL: BenchmarkWork\n" }, ErrIncomplete},
		"no reference":  {func(run string) string { return strings.ReplaceAll(run, "BenchmarkPeak", "BenchmarkOther") }, ErrIncomplete},
	} {
		dir := t.TempDir()
		record(t, dir, "Zen", "Mend --- FAIL: BenchmarkWork at 5 ns/op", []float64{100, 100})
		files, _ := filepath.Glob(filepath.Join(dir, "*"))
		run, err := os.ReadFile(files[0])
		if err := errors.Join(err, os.WriteFile(files[0], []byte(c.change(string(run))), 0o600)); err != nil {
			t.Fatal(err)
		}
		runs, warnings, err := Load(dir)
		if !errors.Is(err, c.want) || len(runs)+len(warnings) != 2 || (len(warnings) == 0) != (c.want == nil) {
			t.Errorf("%s: %d runs, the warnings %q and the error %v", name, len(runs), warnings, err)
		}
	}
}

func TestAFailedRunIsNotRecorded(t *testing.T) {
	dir := t.TempDir()
	_, err := Record(dir, runner.Commit{}, time.Now(), peak, "BenchmarkPeak 1 1 ns/op 9 GFLOP/s\nBenchmarkWork 1 1 ns/op\npanic: wrong\n")
	if files, _ := os.ReadDir(dir); err == nil || len(files) > 0 {
		t.Errorf("got %v and the files %v", err, files)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	record(t, dir, "Zen", "Work", []float64{100})
	if err := os.WriteFile(filepath.Join(dir, "next.txt"), []byte("basin-history: 3\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, _, err := Load(dir); err == nil || !strings.Contains(err.Error(), "next.txt has history format 3") {
		t.Errorf("got %v", err)
	}
}
