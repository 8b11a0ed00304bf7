package results

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// FileText returns the contents of a file, which are UTF-8 unless a byte-order mark says otherwise.
func FileText(name string) (string, error) {
	contents, err := os.ReadFile(name)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), contents)
	return string(text), err
}

// mendedLines does what benchfmt cannot: it finds failures, and joins the results that a benchmark's own
// printing has split. It returns a line for each line of text, with every result whole and other chatter blank.
func mendedLines(text, name string) ([]string, error) {
	lines, err := unwrapEvents(strings.Split(text, "\n"), name)
	if err != nil {
		return nil, err
	}
	var m mender
	for i, line := range lines {
		if lines[i], err = m.mend(line, lines[i+1:]); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
	}
	if m.awaited != "" {
		return nil, fmt.Errorf("%s: the run ends before %s has given its result", name, m.awaited)
	}
	return lines, nil
}

// event is a line of go test -json.
type event struct{ Action, Package, Output string }

// unwrapEvents puts the output that JSON events carry in their place. A line of
// output may come in pieces, and stands where its last piece does.
func unwrapEvents(lines []string, name string) ([]string, error) {
	pieces := map[string]string{}
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if !eventStart.MatchString(line) {
			continue
		}
		var e event
		if err := json.Unmarshal([]byte(line), &e); err != nil && strings.Contains(line, `"Action"`) {
			return nil, fmt.Errorf("%s:%d: a damaged event of go test -json: %w", name, i+1, err)
		}
		lines[i] = ""
		output := pieces[e.Package] + e.Output
		switch {
		case e.Action == "fail" || e.Action == "build-fail":
			lines[i] = "FAIL " + e.Package
		case strings.HasSuffix(output, "\n"):
			lines[i], pieces[e.Package] = strings.TrimSuffix(output, "\n"), ""
		default:
			pieces[e.Package] = output
		}
	}
	for _, unfinished := range pieces {
		if unfinished != "" {
			return nil, fmt.Errorf("%s: the run ends in the middle of the line %q", name, unfinished)
		}
	}
	return lines, nil
}

const (
	benchmarkName = `Benchmark(?:[^\p{Ll}\s]\S*)?`
	measurement   = `\t *(?:[-+]?[\d.]+(?:e[-+]?\d+)?|NaN|[-+]Inf) \S+ *`
)

var (
	eventStart = regexp.MustCompile(`^\{\s*"(?:Time|Action|ImportPath)"`)
	colour     = regexp.MustCompile("\x1b\\[[0-9;]*m")

	// go test prints a name and a tab, runs the benchmark, and then prints the
	// figures. What the benchmark prints itself comes before and between them.
	announcement = regexp.MustCompile(`(` + benchmarkName + `) *\t`)
	figures      = regexp.MustCompile(`\d+(?:` + measurement + `)+\s*$`)
	// Other programs, and editors, put blanks where go test has tabs.
	spacedResult = regexp.MustCompile(`^` + benchmarkName + `\s+\d+(?:\s+[-+\d.NI]|\s*$)`)
	timing       = regexp.MustCompile(`\sns/op\b`)
	bareName     = regexp.MustCompile(`^` + benchmarkName + `$`)
	metadata     = regexp.MustCompile(`^(?:\p{Ll}[^\s\p{Lu}]*:(?:\s|$)|Unit\s)`)
	firstSetting = regexp.MustCompile(`goos: \w+$`)     // it follows what the first benchmark has printed
	logged       = regexp.MustCompile(`^\S+\.go:\d+: `) // by b.Log
	// These hold free text, which may look like a result: go test's line on a package, and a history's subject.
	prose = regexp.MustCompile(`^(?:ok  \t|\?   \t|subject: )`)

	failedBenchmark = regexp.MustCompile(`--- FAIL: (\S+)`)
	failure         = regexp.MustCompile(`^(?:FAIL(?:\s|$)|panic: |fatal error: |exit status \d+$|signal: \w|SIG[A-Z]+: |\*\*\* Test killed|WARNING: DATA RACE)`)
	stackFrame      = regexp.MustCompile(`^\S+\.(Benchmark\w*)[.(\[]`)
)

// Passed is the line that ends a package's run. The "ok" of go test proves less: it also follows an early exit with 0.
const Passed = "PASS"

// mender follows a run line by line.
type mender struct {
	awaited  string // the benchmark whose name has come, and whose figures have not
	running  string // the last that go test -v has named
	logDepth int    // how far the further lines of a b.Log are indented at least, or 0 outside one
}

// mend returns what a line contributes. The lines that follow help to explain a failure.
func (m *mender) mend(line string, following []string) (string, error) {
	indented := strings.TrimRight(colour.ReplaceAllString(line, ""), "\r")
	line = strings.TrimLeft(indented, " \t\ufeff")
	trimmed := strings.TrimSpace(line)
	if m.awaited == "" && (m.inLog(line, len(indented)-len(line)) || prose.MatchString(line)) {
		return "", nil
	}
	rest := line
	if at := announcement.FindStringSubmatchIndex(line); at != nil {
		if m.awaited != "" {
			return "", fmt.Errorf("%s gave no result that can be read", m.awaited)
		}
		m.awaited, rest = line[at[2]:at[3]], line[at[1]:]
	}
	if err := m.failed(strings.TrimSpace(rest), following); err != nil {
		return "", err
	}
	at := figures.FindStringIndex(rest)
	switch {
	case m.awaited != "" && at != nil && !timing.MatchString(rest[:at[0]]):
		whole := m.awaited + "\t" + strings.TrimSpace(rest[at[0]:])
		m.awaited = ""
		return whole, nil
	case spacedResult.MatchString(line) && (m.awaited == "" || rest != line && timing.MatchString(line)):
		m.awaited = ""
		return trimmed, nil
	case timing.MatchString(line) && !logged.MatchString(line):
		return "", fmt.Errorf("cannot read the result %.200q", trimmed)
	case m.awaited != "":
		return "", nil
	}
	return m.between(trimmed), nil
}

// inLog reports whether a line is from b.Log, which indents its first line, and its others further.
func (m *mender) inLog(line string, indent int) bool {
	if m.logDepth > 0 && indent >= m.logDepth {
		return true
	}
	m.logDepth = 0
	if indent > 0 && logged.MatchString(line) {
		m.logDepth = indent + 1
	}
	return m.logDepth > 0
}

// between returns what a line contributes that is no part of a result.
func (m *mender) between(line string) string {
	switch {
	case bareName.MatchString(line):
		m.running = line
	case line == Passed:
		m.running = ""
		return line
	case metadata.MatchString(line) && len(line) < longestSetting:
		return line
	}
	return firstSetting.FindString(line)
}

// longestSetting keeps a benchmark's long printout from overflowing benchfmt's buffer.
const longestSetting = 1 << 15

// failed returns an error, which names the benchmark if anything does, for a line that reports a failure.
func (m *mender) failed(line string, following []string) error {
	if match := failedBenchmark.FindStringSubmatch(line); match != nil {
		return fmt.Errorf("the run failed in %s", match[1])
	}
	if !failure.MatchString(line) {
		return nil
	}
	var traced string
	if i := slices.IndexFunc(following, stackFrame.MatchString); i >= 0 {
		traced = stackFrame.FindStringSubmatch(following[i])[1]
	}
	if culprit := cmp.Or(m.awaited, m.running, traced); culprit != "" {
		return fmt.Errorf("the run failed in %s: %.200s", culprit, line)
	}
	return fmt.Errorf("the run failed: %.200s", strings.Join(strings.Fields(line), " "))
}
