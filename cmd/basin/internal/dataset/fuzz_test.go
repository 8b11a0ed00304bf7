package dataset

import (
	"cmp"
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	ft "github.com/basin/basin/internal/filetest"
)

// FuzzData checks that any file gives a one-line error or well-scaled examples, and can then be streamed.
func FuzzData(f *testing.F) {
	for _, form := range savedForms() {
		if len(form.text) < 1000 {
			f.Add([]byte(form.text), "4", "")
		}
	}
	for _, a := range ambiguities() {
		f.Add([]byte(a.text[:min(len(a.text), 200)]), "b", "yes")
	}
	f.Add([]byte("1 1:2 3:4\n0 2:1\n"), "1", "")
	f.Add([]byte("@relation r\n@attribute a {p,'q'}\n@attribute b real\n@data\np,1\n?,2\n"), "b", "")
	f.Add([]byte("a b\n\"r \\\"\" 1 NA\ns NA 2\nt NA 3\n"), "b", "")
	f.Add(pixelsNPY, "2", "")
	f.Add(ft.Zip(member("x", pixelsNPY), member("y", classesNPY)), "y", "")
	path := filepath.Join(f.TempDir(), "data")
	other := Flags{Target: "2"}
	trained, err := LoadPopulation(f.Context(), ft.Write(f, "trained", "a,b,c\n1,5,p\n2,6,q\n"), other, Range)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, file []byte, target, header string) {
		if err := os.WriteFile(path, file, 0o600); err != nil {
			t.Fatal(err)
		}
		stream := func(flags Flags, s PopulationSchema) { // it must not panic, whatever it makes of the rows
			_, _ = Stream(t.Context(), path, flags, s.Encoding, s.Schema, func(Example) error { return nil })
		}
		stream(other, trained.Schema)
		flags := Flags{Target: target, Header: header}
		p, err := LoadPopulation(t.Context(), path, flags, Range)
		if err != nil {
			if strings.ContainsAny(err.Error(), "\n\x1b") {
				t.Fatalf("the error is not one plain line: %q", err)
			}
			return
		}
		if slices.ContainsFunc(p.X, func(v float64) bool { return !(v >= 0 && v <= 1) }) {
			t.Fatalf("inputs outside [0,1]: %v", p.X)
		}
		if slices.ContainsFunc(p.Y, func(v float64) bool { return !isFinite(v) }) {
			t.Fatalf("targets that are not finite: %v", p.Y)
		}
		stream(flags, p.Schema)
	})
}

// FuzzRecords checks that cutting text line by line gives what package csv gives for the whole.
func FuzzRecords(f *testing.F) {
	f.Add(cleanTable)
	f.Add("a,\"b,\"\"c\"\"\n\nd\",\r\n\n,\n\"\",e")
	f.Fuzz(func(t *testing.T, text string) {
		lines, _ := newLines(strings.NewReader("start\n"+text), Flags{})
		lines.readAhead(math.MaxInt, math.MaxInt)
		got, gotErr := (&records{lines: lines}).peek(',', math.MaxInt, math.MaxInt)
		oracle := csv.NewReader(strings.NewReader(text))
		oracle.FieldsPerRecord = -1
		want, err := oracle.ReadAll()
		// Only here does a lone CR end a line, a backslash protect a quote, and "# " start a comment.
		hasLoneCR := strings.Count(text, "\r") > strings.Count(text, "\r\n")
		if err != nil || hasLoneCR || strings.ContainsAny(text, "#`\\") {
			return
		}
		want = filter(want, func(cells []string) bool { return slices.ContainsFunc(cells, isFilled) })
		isSame := func(r record, cells []string) bool { return slices.Equal(r.cells, mapped(cells, cleanCell)) }
		if gotErr != nil || !slices.EqualFunc(got[1:], want, isSame) {
			t.Fatalf("got %v, %v; want %q", got[1:], gotErr, want)
		}
	})
}

// FuzzNumber checks that the fast parsers never disagree with the general one.
func FuzzNumber(f *testing.F) {
	for _, cell := range []string{"-1.25", "1.250", "1,5e-3", "123456789012345678", "$1,234.50", "(3)", "-.5", "5."} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		cell = cell[:min(len(cell), 100)]
		for _, mark := range []decimalMark{noMark, decimalPoint, decimalComma} {
			want := parseByGrammar(cell).with(mark)
			plain, isPlain := parsePlain(cell, mark)
			if got := parseWritten(cell).with(mark); cmp.Compare(got, want) != 0 || isPlain && plain != want {
				t.Fatalf("decimal %v: got %v and %v, want %v", mark, got, plain, want)
			}
		}
	})
}

// FuzzDate checks that a date's value does not hang on the one before, and survives being written again.
func FuzzDate(f *testing.F) {
	f.Add("2021-03-04T05:06:07+01:00", "4 March 2021")
	f.Add("1/2/21 3:04 pm", "13.02.2021")
	f.Fuzz(func(t *testing.T, before, cell string) {
		for order, want := range readings(cell) {
			d := dateReader{order: order}
			d.read(before)
			got, ok := d.read(cell)
			again, _ := d.read(time.Unix(int64(math.Floor(want)), 0).UTC().Format(time.RFC3339))
			if !ok || got != want || math.Abs(want) < 1e10 && again != math.Floor(want) {
				t.Fatalf("%s: got %v and %v, want %v", order, got, again, want)
			}
		}
	})
}
