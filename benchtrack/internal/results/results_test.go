package results

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	header = "goos: linux\npkg: example.com/sort\ncpu: Abacus\n"
	name   = "BenchmarkSort/n=8-2   \t"
	first  = "    1000\t       250.0 ns/op\t       2 allocs/op\n"
	second = "    1000\t       500.0 ns/op\t       2 allocs/op\n"
	ending = "PASS\nok  \texample.com/sort\t0.5s\n"
	begun  = header + name + first
	whole  = begun + name + second + ending
)

// events returns output as go test -json gives it, with a result's name and its figures apart.
func events(output, lastAction string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	for line := range strings.Lines(output) {
		for _, piece := range strings.SplitAfterN(line, "\t", 2) {
			_ = encoder.Encode(event{"output", "example.com/sort", piece})
		}
	}
	_ = encoder.Encode(event{Action: lastAction, Package: "example.com/sort"})
	return text.String()
}

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	return encoded
}

func readAsFile(t *testing.T, text string) (*Set, error) {
	name := filepath.Join(t.TempDir(), "run")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadFile(name)
}

func TestEveryFormOfARunGivesItsSamples(t *testing.T) {
	printing := func(chatter string) string {
		return header + chatter + name + chatter + first + chatter + name + chatter + second + ending
	}
	log := "    sort_test.go:9: --- FAIL: BenchmarkA\t1\n        cpu: other\n        pkg: other\n        \n" +
		"        panic: none\n        PASS\n        BenchmarkA 1 2 ns/op\n"
	logging := begun + "--- BENCH: BenchmarkSort/n=8-2\n" + log + name + second + ending
	others := "?   \texample.com/Benchmark\t[no test files]\nPASS\nok  \texample.com/BenchmarkKit\t0.1s\n"
	for form, text := range map[string]string{
		"plain":                    whole,
		"UTF-8 with a mark":        "\ufeff" + whole,
		"UTF-16":                   utf16(unicode.LittleEndian, whole),
		"UTF-16, big end first":    utf16(unicode.BigEndian, whole),
		"JSON":                     events(whole, "pass"),
		"JSON in UTF-16":           utf16(unicode.LittleEndian, events(whole, "pass")),
		"JSON that prints":         events(printing("sorted\n"), "pass"),
		"tabs expanded":            strings.ReplaceAll(whole, "\t", "  "),
		"indented":                 "  " + strings.ReplaceAll(whole, "\n", "\n  "),
		"coloured":                 strings.ReplaceAll(whole, name, "\x1b[32m"+name+"\x1b[0m"),
		"verbose":                  header + "BenchmarkSort\nBenchmarkSort/n=8\nsorted\n" + name + first + name + second + ending,
		"logs":                     begun + "--- BENCH: BenchmarkSort/n=8-2\n    sort_test.go:9: about 3 ns/op\n" + name + second + ending,
		"logs anything":            logging,
		"logs anything, indented":  "  " + strings.ReplaceAll(logging, "\n", "\n  "),
		"logs anything, in JSON":   events(header+"BenchmarkSort\n"+log+name+first+log+name+second+ending, "pass"),
		"packages named Benchmark": others + whole + others,
		"a late skip":              begun + name + "       0\t               NaN ns/op\t       0 B/op\n" + name + second + ending,
		"prints lines":             printing("sorted\n8 items\n"),
		"prints with no line feed": printing("sorted 8"),
		"prints numbers":           printing("8 9\n"),
		"prints a setting":         begun + name + "sorted\npkg: other\n" + second + ending,
		"prints its own trade":     printing("Benchmarking the sort\n"),
		"prints a very long line":  printing("list: " + strings.Repeat("8 ", 40_000) + "\n"),
	} {
		set, err := readAsFile(t, text)
		if err != nil {
			t.Errorf("%s: %v", form, err)
			continue
		}
		b := set.Benchmarks[0]
		got := fmt.Sprintf("%d %v %.3g %v %s %t %q", len(set.Benchmarks), b.ID, b.Samples[Time], b.Samples[Allocs], set.Setting("cpu"), set.Finished, set.Warnings)
		if want := "1 {example.com/sort Sort/n=8-2} [2.5e-07 5e-07] [2 2] Abacus true []"; got != want {
			t.Errorf("%s: got %s, want %s", form, got, want)
		}
	}
}

func TestARunThatFailedOrCannotBeReadIsAnError(t *testing.T) {
	const trace = "\n\ngoroutine 7 [running]:\nexample.com/sort.BenchmarkMerge.func1(0xc000)\n\t/src/sort_test.go:9\n"
	for _, c := range []struct{ text, says string }{
		{begun + "--- FAIL: BenchmarkMerge\n    sort_test.go:9: wrong\nFAIL\n", "run:5: the run failed in BenchmarkMerge"},
		{begun + name + "--- FAIL: BenchmarkSort/n=8-2\n" + ending, "failed in BenchmarkSort/n=8-2"},
		{"--- FAIL: TestSort (0.00s)\n" + whole, "failed in TestSort"},
		{begun + "panic: wrong" + trace, "failed in BenchmarkMerge: panic: wrong"},
		{begun + name + "panic: wrong\n", "failed in BenchmarkSort/n=8-2: panic: wrong"},
		{begun + "BenchmarkMerge\nfatal error: out of memory\n", "failed in BenchmarkMerge: fatal error"},
		{begun + "SIGILL: illegal instruction" + trace, "failed in BenchmarkMerge: SIGILL"},
		{begun + name + "signal: killed\n", "failed in BenchmarkSort/n=8-2: signal: killed"},
		{begun + "exit status 3\n", "failed: exit status 3"},
		{whole + "FAIL\texample.com/heap [build failed]\n", "example.com/heap [build failed]"},
		{events(begun+"--- FAIL: BenchmarkMerge\n", "fail"), "failed in BenchmarkMerge"},
		{events(whole, "fail"), "FAIL example.com/sort"},
		{events(whole, "build-fail"), "FAIL example.com/sort"},
		{events(begun+name, "start"), "in the middle of the line"},
		{strings.TrimSuffix(events(whole, "pass"), "}\n"), "a damaged event"},
		{utf16(unicode.LittleEndian, begun+"FAIL\n"), "the run failed"},
		{begun + name, "ends before BenchmarkSort/n=8-2 has given its result"},
		{begun + name + "    1000\t       50", "BenchmarkSort/n=8-2"},
		{begun + name + "    1000\t       500.0 ns/", "only some samples have a time"},
		{begun + name + "sorted\n" + name + second, "BenchmarkSort/n=8-2 gave no result"},
		{begun + second, "run:5: cannot read the result"},
		{begun + name + "1000\t 1,5 ns/op\t 2 allocs/op\n", "in the result of BenchmarkSort/n=8-2"},
		{begun + "BenchmarkSort 1000 x ns/op\n", "BenchmarkSort"},
		{begun + name + "1\t NaN ns/op\n", "NaN sec/op is not a measurement"},
		{header + ending, "no benchmark results"},
	} {
		if _, err := readAsFile(t, c.text); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("got %v, want %q, from\n%s", err, c.says, c.text)
		}
	}
}
