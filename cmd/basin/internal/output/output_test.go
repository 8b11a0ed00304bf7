package output

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCSVKeepsTextInert(t *testing.T) {
	table := Table{Columns: []string{"=cmd", "b"}}
	table.Add("-1.5", "@SUM(A1)")
	table.Add("a,\"b\"", "\x1b[2J\n")
	table.Add(Numbers(math.NaN(), 1234567)...)
	table.Add(" +1+1", Number(1.0/3))
	const want = "'=cmd,b\n-1.5,'@SUM(A1)\n\"a,\"\"b\"\"\",\\x1b[2J\\n\n,1234567\n' +1+1,0.333333\n"
	if got := string(table.CSV()); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestPrintAligns(t *testing.T) {
	var got strings.Builder
	if err := (Table{Columns: []string{"a", "b"}, Rows: [][]string{{"long\t", ""}}}).Print(&got); err != nil {
		t.Fatal(err)
	}
	if want := "a       b\nlong\\t  -\n"; got.String() != want {
		t.Errorf("got %q, want %q", got.String(), want)
	}
}

func TestFailedWriteNamesTheFileAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	taken := filepath.Join(dir, "taken")
	if err := WriteFile(filepath.Join(taken, "inner"), []byte("x")); err != nil {
		t.Fatal(err)
	}
	if err := WriteFile(taken, []byte("y")); err == nil || !strings.Contains(err.Error(), taken) {
		t.Errorf("writing over a folder gave %v", err)
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v, %v", entries, err)
	}
}
