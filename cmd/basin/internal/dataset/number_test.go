package dataset

import (
	"cmp"
	"math"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestWrittenNumbers(t *testing.T) {
	none := math.NaN()
	for cell, want := range map[string][2]float64{ // with a decimal point, with a decimal comma
		"12": {12, 12}, "1.5": {1.5, none}, "1,5": {none, 1.5}, "0,125": {none, 0.125}, ".5": {0.5, none},
		"1,234": {1234, 1.234}, "1234,567": {none, 1234.567}, "1,234.5": {1234.5, none}, "1.234.567,5": {none, 1234567.5},
		"1'234.5": {1234.5, none}, "12,34,567": {1234567, none}, "1,234e2": {none, 123.4},
		"-$5": {-5, -5}, "($5)": {-5, -5}, "5-": {-5, -5}, "5,5 €": {none, 5.5}, "12%": {12, 12},
		"$(5)": {-5, -5}, "$ -": {0, 0}, "- €": {0, 0}, "%12,5": {none, 12.5}, "-": {none, none}, "a(5)": {none, none},
		"--5": {none, none}, "1.2.3": {none, none}, "1_000": {none, none}, "0x10": {none, none}, "1e999": {none, none},
		"2024-01-02": {none, none}, "12:30": {none, none}, "<5": {none, none}, "1 2": {none, none}, "10²": {none, none},
	} {
		for i, mark := range []decimalMark{decimalPoint, decimalComma} {
			if got := parseWritten(cell).with(mark); cmp.Compare(got, want[i]) != 0 {
				t.Errorf("%q with a decimal %v: got %v, want %v", cell, mark, got, want[i])
			}
		}
	}
}

func TestPlainNumbersRoundAsStrconvDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.StringMatching(`-?[0-9]{1,17}(\.[0-9]{0,17})?(e-?[0-9]{1,2})?`).Draw(t, "cell")
		want, _ := strconv.ParseFloat(cell, 64)
		if got, ok := parsePlain(cell, decimalPoint); !ok || math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("got %v, %v; want %v", got, ok, want)
		}
	})
}
