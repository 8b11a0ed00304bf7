// Package history keeps benchmark runs in a folder and draws their trends.
package history

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/basin/basin/benchtrack/internal/reference"
	"github.com/basin/basin/benchtrack/internal/results"
	"github.com/basin/basin/benchtrack/internal/runner"
	"github.com/basin/basin/benchtrack/texttable"
)

// A run's file is Go benchmark output under a few more "key: value" lines.
const (
	formatKey     = results.HistoryKey
	formatVersion = 2
	extension     = ".txt"
)

// Run is one file of a history.
type Run struct {
	runner.Commit
	Recorded   time.Time
	References reference.Names // the first corrects for the machine's speed
	*results.Set
}

// speed returns that of the machine in this run, by the reference that is most like a benchmark. It is 0 without one.
func (r Run) speed(id results.ID) (speed float64, unit string) {
	machine := reference.Find(r.Set, r.References[0], id)
	if machine == nil {
		return 0, ""
	}
	return reference.Speed(machine)
}

// Record adds the output of a run to the history in dir and returns the new file's name.
func Record(dir string, c runner.Commit, now time.Time, references reference.Names, output string) (string, error) {
	now = now.UTC()
	header := fmt.Sprintf("%s: %d\ncommit: %s\ncommit-time: %s\nsubject: %s\nmodified: %t\n",
		formatKey, formatVersion, c.Hash, c.Time.UTC().Format(time.RFC3339), texttable.Printable(c.Subject), c.Modified)
	header += fmt.Sprintf("recorded: %s\nreference: %s\n", now.Format(time.RFC3339Nano), strings.Join(references, ","))
	contents := header + output
	name := filepath.Join(dir, fmt.Sprintf("%s-%.12s%s", now.Format("20060102T150405.000Z"), c.Hash, extension))
	if _, err := parse(name, contents); err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// A file gets its name only when it is whole.
	if err := writeDurably(name+".part", contents); err != nil {
		return "", err
	}
	return name, os.Rename(name+".part", name)
}

func writeDurably(name, contents string) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	_, err = file.WriteString(contents)
	return errors.Join(err, file.Sync(), file.Close())
}

var (
	errNewerFormat = errors.New("update benchtrack to read it")
	errNotARun     = fmt.Errorf("it does not start with a %q line", formatKey)

	// ErrIncomplete comes with the other runs of a history of which some failed or are damaged.
	ErrIncomplete = errors.New("the history is incomplete")

	// recordedName matches the names that Record gives.
	recordedName = regexp.MustCompile(`^\d{8}T\d{6}\.\d{3}Z-`)
)

// Load reads a history, in order of commit and then of recording. Files that
// cannot be used are left out, with a warning each. If any of those is a run,
// by its name or its contents, the error is [ErrIncomplete].
func Load(dir string) (runs []Run, warnings []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	var damaged []string
	for _, entry := range entries {
		name := entry.Name()
		if filepath.Ext(name) != extension {
			continue
		}
		contents, err := results.FileText(filepath.Join(dir, name))
		if err != nil {
			return nil, nil, err
		}
		switch run, err := parse(name, contents); {
		case errors.Is(err, errNewerFormat):
			return nil, nil, err
		case err != nil:
			warnings = append(warnings, "left out "+err.Error())
			if !errors.Is(err, errNotARun) || recordedName.MatchString(name) || strings.Contains(contents, "\ncommit-time: ") {
				damaged = append(damaged, name)
			}
		default:
			runs, warnings = append(runs, run), append(warnings, run.Warnings...)
		}
	}
	if len(runs) == 0 {
		return nil, warnings, fmt.Errorf("%s holds no recorded run", dir)
	}
	slices.SortFunc(runs, func(a, b Run) int { return cmp.Or(a.Time.Compare(b.Time), a.Recorded.Compare(b.Recorded)) })
	if len(damaged) > 0 {
		err = fmt.Errorf("%w: mend or remove %s in %s", ErrIncomplete, strings.Join(damaged, ", "), dir)
	}
	return runs, warnings, err
}

// field returns the first value of a key. The benchmarks may print the same key later.
func field(contents, key string) string {
	_, rest, _ := strings.Cut(contents, "\n"+key+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

func parse(name, contents string) (Run, error) {
	first, _, _ := strings.Cut(contents, "\n")
	number, found := strings.CutPrefix(first, formatKey+":")
	version, err := strconv.Atoi(strings.TrimSpace(number))
	if !found || err != nil || version < 1 {
		return Run{}, fmt.Errorf("%s: %w", name, errNotARun)
	}
	if version > formatVersion {
		return Run{}, fmt.Errorf("%s has history format %d, and this program knows %d: %w", name, version, formatVersion, errNewerFormat)
	}
	set, err := results.Read(contents, name)
	if err != nil {
		return Run{}, err
	}
	run := Run{Set: set, Commit: runner.Commit{
		Hash: field(contents, "commit"), Subject: field(contents, "subject"),
		Modified: field(contents, "modified") == "true",
	}}
	run.References = strings.Split(field(contents, "reference"), ",")
	if version == 1 {
		run.References = reference.Names{"Peak", "Copy"}
	}
	for key, into := range map[string]*time.Time{"commit-time": &run.Time, "recorded": &run.Recorded} {
		if *into, err = time.Parse(time.RFC3339, field(contents, key)); err != nil {
			return Run{}, fmt.Errorf("%s: %s: %w", name, key, err)
		}
	}
	if speed, _ := run.speed(results.ID{}); !(speed > 0) {
		return Run{}, fmt.Errorf("%s: it has no %s to correct by", name, run.References[0])
	}
	if len(run.References.Others(set)) == 0 {
		return Run{}, fmt.Errorf("%s: it has no benchmark but its reference", name)
	}
	return run, nil
}
