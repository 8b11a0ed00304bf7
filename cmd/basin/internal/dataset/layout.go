package dataset

import (
	"fmt"
	"slices"
)

// layout says where in a table's first records its header and its rows are.
type layout struct {
	header    *record  // nil if the table has none
	firstLine int      // of the rows
	skipped   []record // titles, comments and units above the rows
	hasUnits  bool
	// rowNames says that the header had no cell for the first column.
	rowNames bool
}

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

func findLayout(records []record, width int, d dialect, how reading) (layout, error) {
	f := layoutFinder{records: records, width: width, missing: anyColumnMarks(how.Flags), how: how}
	f.numeric = make([]bool, width)
	for j := range f.numeric {
		f.numeric[j] = mostlyNumbers(records, width, j, f.missing)
	}
	if i := slices.IndexFunc(records, func(r record) bool { return r.numbers[0].isNumber() }); i >= 0 {
		f.firstNumbered = records[i].line
	}
	rowNames := f.padShortHeader()
	header, firstRow, err := f.find()
	if err != nil {
		return layout{}, err
	}
	if firstRow == len(records) {
		return layout{}, errNoRows
	}
	l := layout{firstLine: records[firstRow].line, hasUnits: header >= 0 && firstRow > header+1, rowNames: header >= 0 && header == rowNames}
	// A row with nothing in its cells is no record of the sample, and must not be passed over.
	if header >= 0 {
		l.firstLine = records[firstRow-1].line + 1
	} else if firstRow == 0 {
		l.firstLine = 1
	}
	for i, r := range records[:firstRow] {
		switch {
		case i == header:
			l.header = &r
		case header < 0 && !r.comment && r.filled() > 1:
			return layout{}, f.errTitle(r, records[firstRow:], d)
		default:
			l.skipped = append(l.skipped, r)
		}
	}
	return l, nil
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
	return numbers == 0 && (words > 1 || words == 1 && !recurs && !f.how.isFirstReader())
}
