package dataset

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// readRow reads a record into cells by the columns' kinds. A cell that goes against its kind is a fault, and NaN.
func (f *textFile) readRow(r record, cells []float64) row {
	next := row{line: r.line, cells: cells, isFiller: r.line < f.dataLine || r.used() == 0}
	if r.cells == nil && len(cells) == 1 {
		r.cells = []string{""}
	}
	if !r.fits(len(cells)) {
		cause := fmt.Sprintf("line %d has %s where the table has %d", r.line, count(len(r.cells), "cell"), len(cells))
		next.cells = nil
		next.fault = &fault{cause: cause, isNoRow: true, hasNumber: slices.ContainsFunc(r.cells, isNumber)}
		return next
	}
	words := 0
	for j, c := range f.columns {
		// Nearly every cell of a large file is a plain number.
		if c.kind == numbers && c.Unit == "" {
			value, ok := parsePlain(r.cells[j], f.mark)
			if ok && !c.missing.isValue(value) && (c.Forms&bareE != 0 || c.takes(r.cells[j])) {
				cells[j] = value
				continue
			}
		}
		var found *fault
		if cells[j], found = f.readCell(c, r.cells[j], r.line); found == nil {
			continue
		}
		cells[j], found.column = math.NaN(), c
		if found.word != "" {
			words++
		}
		found.cause = fmt.Sprintf("line %d, %v: %s", r.line, c, found.cause)
		if next.fault == nil || next.fault.column == f.target { // a prediction needs no target
			next.fault = found
		}
	}
	if c := f.target; c != nil && c.firstNumerals != nil {
		c.seeNumeral(r.cells[c.position-1], c.cell(cells), r.line)
	}
	if words > 1 && words > countFunc(r.cells, isNumber) { // such as units
		next.fault = &fault{cause: next.fault.cause, column: next.fault.column, isNoRow: true}
	}
	return next
}

// takes reports whether a cell that can be read as a number is one in this column.
func (c *column) takes(cell string) bool { return codeFormOf(cell)&^c.Forms == 0 }

func (f *textFile) readCell(c *column, raw string, line int) (float64, *fault) {
	if c.kind == undecided {
		if c.missing.inText(cleanCell(raw)) {
			return math.NaN(), nil
		}
		f.inferColumn(c, []string{cleanCell(raw)})
		c.DateOrder = f.flags.Dates
	}
	switch c.kind {
	case ignored:
		return 0, nil
	case category:
		return c.readCategory(raw, line), nil
	}
	cell := cleanCell(raw)
	switch {
	case c.missing.inNumbers(cell):
		return math.NaN(), nil
	case !utf8.ValidString(cell):
		return 0, notUTF8(cell)
	case c.Unit == DateUnit:
		return c.readDate(cell)
	}
	value, found := f.readNumber(c, cell)
	if c.missing.isValue(value) {
		value = math.NaN()
	}
	return value, found
}

func notUTF8(cell string) *fault {
	return &fault{
		cause:    quote(cell) + " is not UTF-8; Western text is mostly windows-1252, and Cyrillic windows-1251",
		remedies: [][]string{flag("encoding", "windows-1252")},
	}
}

func (c *column) readDate(cell string) (float64, *fault) {
	c.dates.order = c.DateOrder
	if seconds, ok := c.dates.read(cell); ok {
		return seconds, nil
	}
	byOrder := readings(cell)
	switch values := distinct(slices.Collect(maps.Values(byOrder))); {
	case len(values) == 0:
		return 0, c.stray(cell, "is not a date, as others in the column are")
	case c.DateOrder != "":
		return 0, c.stray(cell, "is not a date in the order "+c.DateOrder+", which the column is taken to have")
	case len(values) == 1:
		return values[0], nil
	}
	remedies := mapped(slices.Sorted(maps.Keys(byOrder)), func(order string) []string { return flag("dates", order) })
	return 0, &fault{cause: quote(cell) + " does not show which is the day and which the month", remedies: remedies}
}

// stray is the fault of a cell that is not of its column's kind.
func (c *column) stray(cell, cause string) *fault {
	found := &fault{cause: quote(cell) + " " + cause, word: cell}
	if c.reference != "" {
		found.remedies = [][]string{flag("categorical", c.reference), flag("ignore", c.reference)}
	}
	return found
}

func (f *textFile) readNumber(c *column, cell string) (float64, *fault) {
	if value, ok := parsePlain(cell, f.mark); ok && c.Unit == "" && c.takes(cell) {
		return value, nil
	}
	w := parseWritten(cell)
	switch {
	case slices.Contains([]string{"inf", "infinity", "∞"}, strings.ToLower(strings.TrimLeft(cell, "+-"))):
		return 0, c.stray(cell, "is infinite")
	case w.isNumber() && w.unit != c.Unit && (c.Unit != "" || measure.MatchString(w.unit)):
		found := c.stray(cell, "has another unit than the rest of the column, which must have one throughout")
		found.word = "" // the value is good, and is not to be lost
		return 0, found
	case !w.isNumber() || w.unit != c.Unit:
		return 0, c.stray(cell, "is not a number, as others in the column are")
	case w.unit == "" && !c.takes(cell):
		found := c.stray(cell, "may be a number or a code")
		found.remedies = append([][]string{flag("numeric", c.reference)}, found.remedies...)
		return 0, found
	}
	// A file has one decimal mark. If its first rows did not show it, the first number that needs one settles it.
	switch {
	case f.mark != noMark:
	case !w.isAmbiguous():
		f.mark = w.shows()
	case f.usualMark != noMark:
		f.mark = f.usualMark
	case f.pointIsLikely && !strings.Contains(cell, ","):
		f.mark = decimalPoint
		f.notes.add("took the point in numbers such as 1.234 for a decimal point; --decimal comma makes them thousands")
	default:
		cause := fmt.Sprintf("%s could be %v or %v, and nothing tells which", quote(cell), w.withPoint, w.withComma)
		return 0, &fault{cause: cause, remedies: [][]string{flag("decimal", "point"), flag("decimal", "comma")}}
	}
	if math.IsNaN(w.with(f.mark)) {
		cause := fmt.Sprintf("%s is not a number with a decimal %v, as the file has", quote(cell), f.mark)
		remedy := flag("decimal", w.shows().String())
		if f.flags.Decimal != "" { // the file has both marks
			remedy = flag("ignore", c.reference)
		}
		return 0, &fault{cause: cause, remedies: [][]string{remedy}, word: cell}
	}
	return w.with(f.mark), nil
}
