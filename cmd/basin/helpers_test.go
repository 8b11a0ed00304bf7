package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// asCommand makes the test binary act as basin, for the tests that need a process of their own.
const asCommand = "BASIN_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

func process(t *testing.T, env []string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = slices.Concat(os.Environ(), env, []string{asCommand + "=1"})
	return cmd
}

// ranApart runs a slow test in a process of its own, in parallel with the others: tests in one process share
// their working directory. It reports false in that process, where the test is to go on.
func ranApart(t *testing.T) bool {
	t.Helper()
	const apart = "BASIN_TEST_APART"
	skipIfSlow(t)
	if os.Getenv(apart) != "" {
		return false
	}
	t.Parallel()
	cmd := process(t, nil, "-test.run=^"+t.Name()+"$", "-test.v")
	cmd.Env = append(os.Environ(), apart+"=1")
	out, err := cmd.CombinedOutput()
	if bytes.Contains(out, []byte("--- SKIP: "+t.Name()+" ")) {
		t.Skipf("%s", out)
	} else if err != nil || !bytes.Contains(out, []byte("--- PASS: "+t.Name()+" ")) {
		t.Errorf("%v\n%s", err, out)
	}
	return true
}

// outcome is what a command line did.
type outcome struct {
	status         int
	stdout, stderr string
}

func basin(t *testing.T, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	status := execute(t.Context(), args, &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func mustRun(t *testing.T, args ...string) outcome {
	t.Helper()
	o := basin(t, args...)
	if o.status != exitDone {
		t.Fatalf("basin %v: status %d: %s", args, o.status, o.stderr)
	}
	return o
}

// mustRefuse checks that a command line fails with one line that has some words, and changes nothing in the current folder.
func mustRefuse(t *testing.T, status int, args []string, words ...string) {
	t.Helper()
	before := snapshot(t, ".")
	o := basin(t, args...)
	if o.status != status || o.stdout != "" || strings.Count(o.stderr, "\n") != 1 {
		t.Errorf("basin %v: want status %d and one line on stderr, got %+v", args, status, o)
	}
	mustMention(t, o.stderr, words...)
	if !maps.Equal(before, snapshot(t, ".")) {
		t.Errorf("basin %v wrote something", args)
	}
}

func mustMention(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in:\n%.2000s", word, text)
		}
	}
}

// small returns the arguments of a flagship run of a few milliseconds, with more after them.
func small(more ...string) []string {
	few := sets("replicas=40 steps=300 n=32 points=64 convexity=false")
	return slices.Concat([]string{"run", "stagnation"}, few, more)
}

// snapshot returns the content of each file under dir, and an empty text for each folder.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if files[path] = ""; err == nil && !entry.IsDir() {
			files[path] = contentOf(t, filepath.Join(dir, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// mustMatch checks that two results folders have the same tables and figures, byte for byte.
func mustMatch(t *testing.T, got, want string) {
	t.Helper()
	published := func(dir string) map[string]string {
		files := snapshot(t, dir)
		maps.DeleteFunc(files, func(path, _ string) bool { return filepath.Ext(path) != ".csv" && filepath.Ext(path) != ".svg" })
		return files
	}
	a, b := published(got), published(want)
	if len(a) != len(b) || len(b) == 0 {
		t.Errorf("%s has %d tables and figures, and %s has %d", got, len(a), want, len(b))
	}
	for path := range b {
		if a[path] != b[path] {
			t.Errorf("%s differs between %s and %s", path, got, want)
		}
	}
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func putFile(t *testing.T, path, content string) {
	t.Helper()
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func recordFiles(folder string) []string {
	paths, _ := filepath.Glob(filepath.Join(folder, "records", "*.rec")) // the pattern is sound
	return paths
}

// putPopulation writes rows.csv, a small table whose target y follows a and b.
func putPopulation(t *testing.T, rows int) {
	t.Helper()
	var table bytes.Buffer
	table.WriteString("a,b,y\n")
	for i := range rows {
		a, b := i*7%23, i*5%17
		fmt.Fprintf(&table, "%d,%d,%d\n", a, b, max(a-b, 0)+i%3)
	}
	putFile(t, "rows.csv", table.String())
}
