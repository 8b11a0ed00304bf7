package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The files in testdata are two runs of bench-compare on a shared machine. In
// "planted", the new revision's Normal does 10% more work.
func TestGate(t *testing.T) {
	file := func(name, contents string) string {
		name = filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(name, []byte(contents), 0o600); err != nil {
			t.Fatal(err)
		}
		return name
	}
	const self, planted = "testdata/self-old.txt testdata/self-new.txt", "testdata/planted-old.txt testdata/planted-new.txt"
	recorded := strings.Fields
	against := func(name, contents string) []string { return []string{"testdata/self-old.txt", file(name, contents)} }
	for _, c := range []struct {
		args   []string
		status int
		says   string
	}{
		{recorded(self), 0, "No regression found in 10 compared."},
		{recorded(planted), 1, "Regressions:\n  Normal/type=float32/isa=avx512/n=4096: SLOWER"},
		{recorded("-markdown " + planted), 1, "REGRESSION in 1 of 10 compared."},
		{recorded("-markdown " + planted), 1, "|\n|---|"},
		{recorded("-min 15 " + planted), 0, "change under the minimum"},
		{recorded(planted + " -min 15"), 0, "change under the minimum"},
		{recorded("-- " + planted + " -strict"), 2, "two files, got 3"},
		{recorded("-strict -min 0.01 " + self), 2, "too noisy to tell"},
		{recorded("testdata/planted-new.txt testdata/planted-old.txt"), 0, "faster"},
		{recorded("-removed Other -removed Work " + self), 0, "No regression found"},
		{recorded("-alpha 5 " + self), 2, "-alpha must"},
		{recorded("-min NaN " + self), 2, "-min must"},
		{recorded("testdata/self-old.txt"), 2, "usage:"},
		{recorded("testdata/self-old.txt absent.txt"), 2, "absent.txt"},
		{against("empty.txt", "PASS\n"), 2, "empty.txt: no benchmark results"},
		{against("nan.txt", "BenchmarkA 1 NaN ns/op\n"), 2, "nan.txt:1: NaN"},
		{against("other.txt", "cpu: Other\nBenchmarkA 1 1 ns/op\n"), 2, "different CPUs"},
	} {
		var out strings.Builder
		if status := run(t.Context(), append([]string{"gate"}, c.args...), &out, &out); status != c.status || !strings.Contains(out.String(), c.says) {
			t.Errorf("%q: status %d, want %d and %q in\n%s", c.args, status, c.status, c.says, &out)
		}
	}
}
