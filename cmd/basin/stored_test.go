package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/basin/basin/cmd/basin/internal/result"
)

// inCopyOf moves into a copy of a folder of testdata, and returns the path of the original.
func inCopyOf(t *testing.T, name string) (stored string) {
	t.Helper()
	stored = filepath.Join(testdata, name)
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", os.DirFS(stored)); err != nil {
		t.Fatal(err)
	}
	return stored
}

var testdata, _ = filepath.Abs("testdata") // a failure shows when it is read

// eachStoredFormat runs a test in a copy of what each format version wrote. stored is the original.
func eachStoredFormat(t *testing.T, test func(t *testing.T, stored string)) {
	for format := 1; format <= result.Format; format++ {
		name := fmt.Sprint("format", format)
		t.Run(name, func(t *testing.T) { test(t, inCopyOf(t, name)) })
	}
}

// mustReuseAll checks that a run of one experiment has computed nothing.
func mustReuseAll(t *testing.T, o outcome) {
	t.Helper()
	counts := regexp.MustCompile(`reusing (\d+) of (\d+) `).FindStringSubmatch(o.stderr)
	if counts == nil || counts[1] != counts[2] || strings.Contains(o.stderr, "no results") {
		t.Errorf("not every record was read: %s", o.stderr)
	}
}

func matches(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}

// mustKeepTables checks that the tables in one experiment's folder have all the stored columns, with their values.
func mustKeepTables(t *testing.T, folder, stored string) {
	t.Helper()
	read := func(path string) [][]string {
		rows, err := csv.NewReader(strings.NewReader(contentOf(t, path))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		return rows
	}
	for _, path := range matches(t, filepath.Join(stored, "*.csv")) {
		name := filepath.Base(path)
		got, want := read(filepath.Join(folder, name)), read(path)
		for j, column := range want[0] {
			k := slices.Index(got[0], column)
			if k < 0 || len(got) != len(want) && name != "verdicts.csv" {
				t.Fatalf("%s/%s lacks the column %s, or some rows", folder, name, column)
			}
			for i := 1; i < len(want) && name != "verdicts.csv"; i++ { // its claims may change
				if !sameCell(got[i][k], corrected(path, column, want[i][j])) {
					t.Errorf("%s/%s, row %d: %s is %s, and was %s", folder, name, i, column, got[i][k], want[i][j])
				}
			}
		}
	}
}

// corrected returns what a stored cell should have been: the first release's SGLD bound has 16 for 8 under its root.
func corrected(path, column, cell string) string {
	isFirsts := regexp.MustCompile(`testdata.(format1|first)\b.*sgld_bound.csv$`).MatchString(path)
	if v, err := strconv.ParseFloat(cell, 64); err == nil && isFirsts && strings.HasPrefix(column, "bound") {
		return fmt.Sprint(v * math.Sqrt2)
	}
	return cell
}

// sameCell allows for a statistic's sixth digit, which may differ between platforms.
func sameCell(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return a == b || errX == nil && errY == nil && math.Abs(x-y) <= 2e-5*math.Abs(y)
}

func TestStoredRunsOpenWhole(t *testing.T) {
	eachStoredFormat(t, func(t *testing.T, stored string) {
		for _, settings := range matches(t, "*.toml") {
			name := strings.TrimSuffix(settings, ".toml")
			folder := filepath.Join("results", name)
			for _, table := range matches(t, filepath.Join(folder, "*.csv")) {
				if err := os.Remove(table); err != nil {
					t.Fatal(err)
				}
			}
			mustReuseAll(t, mustRun(t, "run", settings, "--out", "results"))
			mustKeepTables(t, folder, filepath.Join(stored, folder))
		}
		mustRun(t, "merge", "shards", "--out", "merged")
		mustKeepTables(t, filepath.Join("merged", "stagnation"), filepath.Join(stored, "results", "stagnation"))
	})
}

// New records may join stored ones only if they are what the old program would have made.
func TestStoredSettingsGiveTheStoredResults(t *testing.T) {
	eachStoredFormat(t, func(t *testing.T, stored string) {
		mustRun(t, slices.Concat([]string{"run", "--out", "again"}, matches(t, "*.toml"))...)
		for _, folder := range matches(t, filepath.Join(stored, "results", "*")) {
			mustKeepTables(t, filepath.Join("again", filepath.Base(folder)), folder)
		}
	})
}

func TestStoredWeightsOpenAndAreTrainedAgain(t *testing.T) {
	eachStoredFormat(t, func(t *testing.T, stored string) {
		measure := func() string { return mustRun(t, "norms", "trained/weights.safetensors", "--json", "--upper").stdout }
		mustKeepKeys(t, measure(), contentOf(t, "norms.json"))
		mustRun(t, strings.Fields("train rows.csv --target y --hidden 4 --epochs 3 --out trained")...)
		mustKeepKeys(t, measure(), contentOf(t, "norms.json"))
		record := contentOf(t, filepath.Join(stored, "trained", "train.json"))
		record = strings.Replace(record, `"train_format": 1`, `"train_format": 2`, 1)
		mustKeepKeys(t, contentOf(t, "trained/train.json"), record)
		mustKeepTables(t, "trained", filepath.Join(stored, "trained"))
	})
}

// mustKeepKeys checks that a JSON text has every key of a stored one, and every number.
func mustKeepKeys(t *testing.T, got, stored string) {
	t.Helper()
	leaves := func(text string) map[string]json.RawMessage {
		found := map[string]json.RawMessage{}
		addLeaves(found, "", json.RawMessage(text))
		return found
	}
	now := leaves(got)
	for path, was := range leaves(stored) {
		isText := was[0] == '"'
		if is, ok := now[path]; !ok || !isText && !sameCell(string(is), string(was)) {
			t.Errorf("%s is %s, and was %s", path, is, was)
		}
	}
}

func addLeaves(found map[string]json.RawMessage, path string, value json.RawMessage) {
	var object map[string]json.RawMessage
	var list []json.RawMessage
	if json.Unmarshal(value, &object) != nil && json.Unmarshal(value, &list) != nil {
		found[path] = value
	}
	for key, v := range object {
		addLeaves(found, path+"."+key, v)
	}
	for i, v := range list {
		addLeaves(found, fmt.Sprintf("%s[%d]", path, i), v)
	}
}

func TestReleasedFlagsRemain(t *testing.T) {
	eachStoredFormat(t, func(t *testing.T, _ string) {
		for line := range strings.Lines(contentOf(t, "flags.txt")) {
			words := strings.Fields(line)
			offered := strings.Fields(strings.ReplaceAll(mustRun(t, words[0], "--help").stdout, "=", " "))
			for _, flag := range words[1:] {
				if !slices.Contains(offered, flag) {
					t.Errorf("basin %s has lost %s", words[0], flag)
				}
			}
		}
	})
}
