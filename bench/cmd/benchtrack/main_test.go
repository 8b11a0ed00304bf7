package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basin/basin/bench/internal/history"
)

func TestAFailedComparisonLeavesNoEarlierSamples(t *testing.T) {
	out := t.TempDir()
	stale := filepath.Join(out, "new.txt")
	if err := os.WriteFile(stale, []byte("BenchmarkA 1 1 ns/op\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := run(t.Context(), []string{"compare", "-base", "no such revision", "-out", out}); err == nil {
		t.Error("the comparison passed")
	}
	if _, err := os.Stat(stale); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the earlier samples are still there: %v", err)
	}
}

func TestAReportOfADamagedHistoryIsDrawnAndFails(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../internal/history/testdata/format1")); err != nil {
		t.Fatal(err)
	}
	args := []string{"report", "-history", dir}
	if err := errors.Join(run(t.Context(), args), os.WriteFile(filepath.Join(dir, "cut.txt"), []byte("basin-history: 1\ncomm"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if err := run(t.Context(), args); !errors.Is(err, history.ErrIncomplete) {
		t.Errorf("got %v", err)
	}
	if page, err := os.ReadFile(filepath.Join(dir, "index.html")); err != nil || !strings.Contains(string(page), "left out cut.txt") {
		t.Errorf("the page does not name the damaged run: %v", err)
	}
}
