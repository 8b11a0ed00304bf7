// Package history keeps benchmark runs in a folder and draws their trends.
package history

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/basin/basin/bench/internal/limit"
	"github.com/basin/basin/bench/internal/results"
	"github.com/basin/basin/bench/internal/runner"
	"github.com/basin/basin/bench/internal/texttable"
)

// A run's file is Go benchmark output under a few more "key: value" lines.
const (
	formatKey     = "basin-history"
	formatVersion = 1
	extension     = ".txt"
)

// Run is one file of a history.
type Run struct {
	runner.Commit
	Recorded time.Time
	*results.Set
}

// Record adds the output of a run to the history in dir and returns the new file's name.
// The benchmarks print the Go version, the CPU and the path themselves.
func Record(dir string, commit runner.Commit, now time.Time, output []byte) (string, error) {
	header := fmt.Sprintf("%s: %d\ncommit: %s\ncommit-time: %s\nsubject: %s\nmodified: %t\nrecorded: %s\n",
		formatKey, formatVersion, commit.Hash, commit.Time.UTC().Format(time.RFC3339), texttable.Printable(commit.Subject),
		commit.Modified, now.UTC().Format(time.RFC3339Nano))
	contents := append([]byte(header), output...)
	name := filepath.Join(dir, fmt.Sprintf("%s-%.12s%s", now.UTC().Format("20060102T150405.000Z"), commit.Hash, extension))
	if _, err := parse(name, contents); err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// A file gets its name only when it is whole.
	if err := os.WriteFile(name+".part", contents, 0o644); err != nil {
		return "", err
	}
	return name, os.Rename(name+".part", name)
}

var errNewerFormat = errors.New("update basin to read it")

// Load reads a history, in order of commit and then of recording. Files that
// are not runs are left out, with a warning each.
func Load(dir string) (runs []Run, warnings []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != extension {
			continue
		}
		contents, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, nil, err
		}
		switch run, err := parse(entry.Name(), contents); {
		case errors.Is(err, errNewerFormat):
			return nil, nil, err
		case err != nil:
			warnings = append(warnings, "left out "+err.Error())
		default:
			runs, warnings = append(runs, run), append(warnings, run.Warnings...)
		}
	}
	if len(runs) == 0 {
		return nil, warnings, fmt.Errorf("%s holds no recorded run", dir)
	}
	slices.SortFunc(runs, func(a, b Run) int { return cmp.Or(a.Time.Compare(b.Time), a.Recorded.Compare(b.Recorded)) })
	return runs, warnings, nil
}

func parse(name string, contents []byte) (Run, error) {
	first, _, _ := bytes.Cut(contents, []byte("\n"))
	field, found := strings.CutPrefix(string(first), formatKey+":")
	version, err := strconv.Atoi(strings.TrimSpace(field))
	if !found || err != nil || version < 1 {
		return Run{}, fmt.Errorf("%s: it does not start with a %q line", name, formatKey)
	}
	if version > formatVersion {
		return Run{}, fmt.Errorf("%s has history format %d, and this program knows %d: %w", name, version, formatVersion, errNewerFormat)
	}
	set, err := results.Read(bytes.NewReader(contents), name)
	if err != nil {
		return Run{}, err
	}
	run := Run{Set: set, Commit: runner.Commit{
		Hash: set.Setting("commit"), Subject: set.Setting("subject"), Modified: set.Setting("modified") == "true",
	}}
	for key, into := range map[string]*time.Time{"commit-time": &run.Time, "recorded": &run.Recorded} {
		if *into, err = time.Parse(time.RFC3339, set.Setting(key)); err != nil {
			return Run{}, fmt.Errorf("%s: %s: %w", name, key, err)
		}
	}
	if limit.Find(set, limit.Peak, results.ID{}) == nil {
		return Run{}, fmt.Errorf("%s: it has no peak loop to correct by", name)
	}
	return run, nil
}
