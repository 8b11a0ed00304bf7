package dataset

import (
	"bytes"
	"encoding/csv"
	"math"
	"slices"
	"strings"
	"testing"

	ft "github.com/basin/basin/internal/filetest"
	"github.com/basin/basin/internal/source"
)

// FuzzData checks that any file gives a one-line error or well-scaled examples.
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
	f.Fuzz(func(t *testing.T, file []byte, target, header string) {
		x, y, err := encodeFile(file, Flags{Target: target, Header: header})
		if err != nil && strings.ContainsAny(err.Error(), "\n\x1b") {
			t.Fatalf("the error is not one plain line: %q", err)
		}
		if slices.ContainsFunc(x, func(v float64) bool { return !(v >= 0 && v <= 1) }) {
			t.Fatalf("inputs outside [0,1]: %v", x)
		}
		if slices.ContainsFunc(y, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }) {
			t.Fatalf("targets that are not finite: %v", y)
		}
	})
}

// encodeFile does in memory what training does with a file.
func encodeFile(file []byte, flags Flags) (x, y []float64, err error) {
	opened, err := source.New(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, nil, err
	}
	defer opened.Close()
	d := &Data{}
	if d.table, err = readTable(opened, "", reading{Flags: flags}); err != nil || d.target == nil {
		return nil, nil, err
	}
	if err := d.choose(); err != nil {
		return nil, nil, err
	}
	classes, _ := d.LooksLikeClasses()
	encoding, err := d.Fit(classes, Range)
	if err != nil {
		return nil, nil, err
	}
	// Streaming the file again must not panic, whatever it makes of the rows.
	if like, err := d.Schema().table(encoding); err == nil {
		again, _ := source.New(bytes.NewReader(file), int64(len(file)))
		defer again.Close()
		_, _ = readTable(again, "", reading{Flags: flags, like: like, sink: func(t *table, cells []float64, line int, fault error) error {
			if fault == nil && t.checkEncodable(cells, line, encoding) == nil {
				encodeRow(make([]float32, encoding.Inputs()), encoding, t.features, cells)
			}
			return nil
		}})
	}
	return Encode[float64](encoding, d)
}

// FuzzScanner checks the scanner against encoding/csv, on the text that it accepts.
func FuzzScanner(f *testing.F) {
	f.Add(cleanTable)
	f.Add("a,\"b,\"\"c\"\"\n\nd\",\r\n\n,\n\"\",e")
	f.Fuzz(func(t *testing.T, text string) {
		var got [][]string
		s := newScanner(strings.NewReader(text), dialect{delimiter: ','})
		for s.scan() {
			got = append(got, cleanCells(s.cells))
		}
		oracle := csv.NewReader(strings.NewReader(text))
		oracle.FieldsPerRecord = -1
		records, err := oracle.ReadAll()
		if err != nil || strings.Count(text, "\r") > strings.Count(text, "\r\n") { // a lone CR ends a line only here
			return
		}
		var want [][]string
		for _, record := range records {
			cells := make([][]byte, len(record))
			for j, cell := range record {
				cells[j] = []byte(cell)
			}
			if !allBlank(cells) {
				want = append(want, cleanCells(cells))
			}
		}
		if s.err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %q, %v; want %q", got, s.err, want)
		}
	})
}

// FuzzNumber checks that the fast parser never disagrees with the general one.
func FuzzNumber(f *testing.F) {
	for _, cell := range []string{"-1.25", "1,5e-3", "123456789012345678", "$1,234.50", "(3)", "-.5", "5."} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		w := parseByGrammar(cell)
		if got := parseWritten(cell); len(cell) < 100 && w.isNumber() && (got.shows() != w.shows() || got.isAmbiguous() != w.isAmbiguous()) {
			t.Fatalf("with the shortcuts %+v, without %+v", got, w)
		}
		for _, mark := range []decimalMark{undecided, decimalPoint, decimalComma} {
			want, _, isNumber := w.with(mark)
			if got, ok := parsePlain([]byte(cell), mark); ok && len(cell) < 100 && (!isNumber || got != want || w.unit != "") {
				t.Fatalf("decimal %v: fast %v, general %+v", mark, got, w)
			}
		}
	})
}
