package output

import (
	"encoding/json"
	"math"
	"runtime"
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

func TestJSONEscapesWhatTablesDo(t *testing.T) {
	const name = "δ\u202e\u009b\x7f\U000e0001"
	text, err := JSON(name)
	var back string
	if want := `"δ\u202e\u009b\u007f\udb40\udc01"` + "\n"; err != nil || string(text) != want || json.Unmarshal(text, &back) != nil || back != name {
		t.Errorf("got %s, %v, which reads back as %q", text, err, back)
	}
}

func TestASheetHoldsLittleMoreThanItsFile(t *testing.T) {
	held := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	var s Sheet
	before := held()
	for i := range 20_000 {
		s.Add(Numbers(float64(i), 0.5, 0, 1, 1)...)
	}
	if grown, file := held()-before, float64(len(s.CSV())); grown > 3*file {
		t.Errorf("%.0f bytes are held for a file of %.0f", grown, file)
	}
}
