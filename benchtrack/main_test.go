package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFailedComparisonLeavesNoEarlierSamples(t *testing.T) {
	out := t.TempDir()
	stale := filepath.Join(out, "new.txt")
	if err := os.WriteFile(stale, []byte("BenchmarkA 1 1 ns/op\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	expect(t, "compare -base nonesuch -out "+out, 2)
	if _, err := os.Stat(stale); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the earlier samples are still there: %v", err)
	}
}

func TestAReportOfADamagedHistoryIsDrawnAndFails(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("internal/history/testdata/format1")); err != nil {
		t.Fatal(err)
	}
	expect(t, "report -history "+dir, 0)
	write(t, filepath.Join(dir, "cut.txt"), "basin-history: 1\ncomm")
	expect(t, "report -history "+dir, 2, "the history is incomplete")
	if page, err := os.ReadFile(filepath.Join(dir, "index.html")); err != nil || !strings.Contains(string(page), "left out cut.txt") {
		t.Errorf("the page does not name the damaged run: %v", err)
	}
}
