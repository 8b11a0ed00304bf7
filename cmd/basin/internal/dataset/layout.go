package dataset

import (
	"fmt"
	"slices"
	"strings"
)

// layoutFinder tells titles, a header and rows apart, mainly by where words
// stand in columns that otherwise hold numbers.
type layoutFinder struct {
	records []record
	width   int
	numeric []bool // by column
	// firstNumbered is the first line that starts with a number.
	firstNumbered int
	missing       missingMarks
	how           reading
}

// findLayout finds where in the first records the header and the rows are.
func (r *textReader) findLayout(records []record) error {
	width := len(r.columns)
	f := layoutFinder{records: records, width: width, numeric: make([]bool, width), missing: anyColumnMarks(r.how.Flags), how: r.how}
	for j := range f.numeric {
		f.numeric[j] = mostlyNumbers(records, width, j, f.missing)
	}
	if i := slices.IndexFunc(records, func(r record) bool { return r.numbers[0].isNumber() }); i >= 0 {
		f.firstNumbered = records[i].line
	}
	padded := f.padShortHeader()
	header, firstRow, err := f.find()
	if err != nil {
		return err
	}
	if firstRow == len(records) {
		return errNoRows
	}
	for i, above := range records[:firstRow] {
		// The rows start right below, since one with nothing in its cells is no record.
		switch r.firstLine = above.line + 1; {
		case i == header:
			r.header, r.headerLine, r.unitsRow, r.rowNames = above.cells[:width], above.line, firstRow > i+1, i == padded
		case header < 0 && !above.comment && above.filled() > 1:
			return f.errTitle(above, records[firstRow:], r.dialect)
		default:
			r.notes.list("skipped above the rows", fmt.Sprintf("line %d (%s)", above.line, quote(strings.TrimSpace(strings.Join(above.cells, " ")))))
		}
	}
	return nil
}

// errTitle advises dropping the lines above the rows, if the rest is a table.
func (f layoutFinder) errTitle(title record, rows []record, d dialect) error {
	first := &fault{cause: fmt.Sprintf("line %d has %s and the rows below have %d", title.line, count(title.used(), "cell"), f.width), isMisfit: true}
	if f.isOneShort(title) && title.line+1 == rows[0].line && f.how.Header == "" {
		first.remedies = []string{"--header yes (if each row starts with its name)"}
	}
	var found faults
	found.add(first, span{title.line, rows[0].line - 1})
	good := 0
	for _, r := range rows {
		if r.fits(f.width) {
			good++
		} else if !r.comment {
			found.add(first, span{r.line, r.line})
		}
	}
	return found.err(d, good)
}

// mostlyNumbers reports whether at least half the values of column j are numbers.
func mostlyNumbers(records []record, width, j int, missing missingMarks) bool {
	numbers, words := 0, 0
	for _, r := range records {
		switch {
		case !r.fits(width) || missing.inNumbers(r.cells[j]):
		case r.numbers[j].isNumber():
			numbers++
		default:
			words++
		}
	}
	return numbers > 0 && numbers >= words
}

// find gives the indices of the header, or -1, and of the first row.
func (f layoutFinder) find() (header, firstRow int, err error) {
	if f.how.Header == "no" {
		return -1, max(0, slices.IndexFunc(f.records, func(r record) bool { return !r.comment && r.fits(f.width) })), nil
	}
	start := slices.IndexFunc(f.records, f.isFullRow)
	if start < 0 {
		start = max(0, slices.IndexFunc(f.records, func(r record) bool { return r.fits(f.width) }))
	}
	// Export details above the header can look like rows, so the target's name comes first.
	header = slices.IndexFunc(f.records, func(r record) bool { return f.isNames(r) && r.filled() > 1 && f.namesTarget(r) })
	if header < 0 {
		header = slices.IndexFunc(f.records[:start+1], f.namesTrainingColumns)
	}
	if header < 0 {
		header = f.bestNames(f.records[:start])
	}
	if header >= 0 {
		firstRow = header + 1
		for firstRow+1 < len(f.records) && f.isUnits(f.records[firstRow], f.records[max(start, firstRow+1):]) {
			firstRow++
		}
		return header, firstRow, nil
	}
	isHeader := f.how.Header == "yes"
	if !isHeader {
		if isHeader, err = f.namesColumns(f.records[start], f.records[start+1:]); err != nil {
			return 0, 0, err
		}
	}
	if isHeader {
		return start, start + 1, nil
	}
	for start > 0 && f.isSparseRow(f.records[start-1]) {
		start--
	}
	return -1, start, nil
}

// tally counts the numbers and the words that r has in numeric columns.
func (f layoutFinder) tally(r record) (numbers, words int) {
	for j, numeric := range f.numeric {
		switch {
		case !numeric || f.missing.inNumbers(r.cells[j]):
		case r.numbers[j].isNumber() && f.hasUsualUnit(r, j):
			numbers++
		default:
			words++
		}
	}
	return numbers, words
}

// hasUsualUnit tells a name such as "1stFloor" from a quantity such as "12 kg".
func (f layoutFinder) hasUsualUnit(r record, j int) bool {
	unit := r.numbers[j].unit
	return unit == "" || slices.ContainsFunc(f.records, func(other record) bool {
		return other.line != r.line && other.fits(f.width) && other.numbers[j].unit == unit
	})
}

// isFullRow holds for a record that is neither a title nor plainly a header.
func (f layoutFinder) isFullRow(r record) bool {
	if r.comment || !r.fits(f.width) || 2*r.filled() <= f.width {
		return false
	}
	numbers, _ := f.tally(r)
	return numbers > 0 || !slices.Contains(f.numeric, true)
}

// isSparseRow holds for a row that is too incomplete to pass isFullRow. Predictions
// are known by their order, so for them it holds for whatever may be a row.
func (f layoutFinder) isSparseRow(r record) bool {
	if f.how.sink != nil && !r.comment && (r.fits(f.width) || r.numbers[0].isNumber()) {
		return true
	}
	if r.comment || !r.fits(f.width) || r.filled() < 2 {
		return false
	}
	_, words := f.tally(r)
	return words == 0
}

// isUnits holds for words over all the numbers. One word is enough unless the
// record's text shows it to be a row. A row that wants a prediction is given the
// benefit of the doubt, unless the training file had units too.
func (f layoutFinder) isUnits(r record, below []record) bool {
	if !r.fits(f.width) || f.how.sink != nil && !f.how.like.unitsRow {
		return false
	}
	numbers, words := f.tally(r)
	_, recurs := f.compareText(r, below)
	return numbers == 0 && (words > 1 || words == 1 && !recurs)
}
