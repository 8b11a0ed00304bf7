// Package output holds what every subcommand needs to hand results to a
// person: tables, JSON and a progress bar.
package output

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Table is rows of cells under a header.
type Table struct {
	Columns []string
	Rows    [][]string
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// Number formats v to six significant digits, which hides the last bits in
// which platforms' statistical functions differ. NaN is an empty cell.
func Number(v float64) string {
	switch {
	case math.IsNaN(v):
		return ""
	case v == math.Trunc(v) && math.Abs(v) < 1e15:
		return strconv.FormatInt(int64(v), 10)
	}
	return strconv.FormatFloat(v, 'g', 6, 64)
}

// EveryDigit formats a number that has the same bits on every machine. NaN is an empty cell.
func EveryDigit(v float64) string {
	if math.IsNaN(v) {
		return ""
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// Numbers formats each value with Number.
func Numbers(values ...float64) []string {
	cells := make([]string, len(values))
	for i, v := range values {
		cells[i] = Number(v)
	}
	return cells
}

// Sheet is a table that is kept only as its CSV, and so takes about the memory of its file.
// Text that a spreadsheet would run as a formula gets a leading apostrophe, and control characters are spelt out.
type Sheet struct {
	data   bytes.Buffer
	writer *csv.Writer
}

// Add appends a line.
func (s *Sheet) Add(cells ...string) {
	if s.writer == nil {
		s.writer = csv.NewWriter(&s.data)
	}
	_ = s.writer.Write(converted(cells, defuse)) // writing to memory cannot fail
	s.writer.Flush()
}

// CSV returns the lines so far.
func (s *Sheet) CSV() []byte { return s.data.Bytes() }

// CSV encodes the table as a Sheet does.
func (t Table) CSV() []byte {
	var s Sheet
	for _, line := range t.lines() {
		s.Add(line...)
	}
	return s.CSV()
}

// Print writes the table in aligned columns, with a dash for an empty cell.
func (t Table) Print(w io.Writer) error {
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, line := range t.lines() {
		fmt.Fprintln(aligned, strings.Join(converted(line, dashIfEmpty), "\t"))
	}
	return aligned.Flush()
}

// lines returns the header, if any, and the rows.
func (t Table) lines() [][]string {
	return slices.DeleteFunc(append([][]string{t.Columns}, t.Rows...), func(line []string) bool { return len(line) == 0 })
}

// converted returns the cells, each made printable and then converted.
func converted(cells []string, convert func(string) string) []string {
	line := make([]string, len(cells))
	for i, cell := range cells {
		line[i] = convert(Printable(cell))
	}
	return line
}

func dashIfEmpty(cell string) string { return cmp.Or(cell, "-") }

func defuse(cell string) string {
	if strings.IndexAny(strings.TrimSpace(cell), "=+-@") != 0 {
		return cell
	}
	if _, err := strconv.ParseFloat(cell, 64); err == nil {
		return cell
	}
	return "'" + cell
}

// Printable spells out the characters that could drive a terminal, reorder
// text or break a line, as Go does: an escape character becomes \x1b.
func Printable(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s // as the millions of cells of a table are
	}
	var text strings.Builder
	for _, r := range s {
		// Persian, the scripts of India and emoji are spelled with joiners.
		if unicode.IsGraphic(r) || unicode.Is(unicode.Join_Control, r) {
			text.WriteRune(r)
		} else {
			text.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return text.String()
}
