package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/basin/basin/benchtrack/internal/results"
)

// binary is the compiled tests of one package, and the folder in which go test would run them.
type binary struct{ file, folder string }

// renew moves to a new copy of the file, since every process of one file shares the memory that holds its code.
func (b *binary) renew() error {
	code, err := os.ReadFile(b.file)
	if err != nil {
		return err
	}
	old := b.file
	b.file += ".exe"
	if err := os.WriteFile(b.file, code, 0o755); err != nil {
		return err
	}
	_ = os.Remove(old) // it only saves space
	return nil
}

// effort is the size of a sample: so many bursts of so many calls.
type effort struct{ bursts, calls int }

// run starts one process. Its exit status proves little: it is 0 when a benchmark fails after its first burst.
func (p Plan) run(ctx context.Context, b *binary, pattern string, e effort) (*results.Set, error) {
	out, err := output(ctx, b.folder, []string{fmt.Sprint("GOMAXPROCS=", p.CPU)}, b.file,
		"-test.run=^$", "-test.benchmem", "-test.bench="+pattern, "-test.skip="+p.Skip,
		fmt.Sprintf("-test.benchtime=%dx", e.calls), fmt.Sprint("-test.count=", e.bursts))
	if err != nil {
		return nil, err
	}
	source := "the output of -bench " + pattern
	set, err := results.Parse(out, source)
	if err == nil && (!set.Finished || !strings.Contains(out, results.Passed)) {
		return nil, fmt.Errorf("%s stops before its %s line", source, results.Passed)
	}
	return set, err
}

// fastest returns a benchmark's fastest burst, with the least memory of any. It is nil if the benchmark skips itself.
func (p Plan) fastest(ctx context.Context, b *binary, id results.ID, e effort) (*benchfmt.Result, error) {
	name := id.Name
	if p.CPU > 1 {
		name = strings.TrimSuffix(name, fmt.Sprint("-", p.CPU))
	}
	set, err := p.run(ctx, b, "^Benchmark"+strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^")+"$", e)
	if err != nil || set.Skipped[id] {
		return nil, err
	}
	found := set.Find(id)
	if found == nil || len(found.Results) != e.bursts {
		return nil, fmt.Errorf("the benchmark %s does not give a result each time it is run", id.Name)
	}
	best := slices.MinFunc(found.Results, func(a, b *benchfmt.Result) int {
		first, _ := a.Value(results.Time)
		second, _ := b.Value(results.Time)
		return cmp.Compare(first, second)
	})
	// The runtime's own allocations only ever add, as other work does to the time.
	for i, v := range best.Values {
		if v.Unit == results.Bytes || v.Unit == results.Allocs {
			best.Values[i].Value = slices.Min(found.Samples[v.Unit])
		}
	}
	return best, nil
}
