package dataset

import (
	"fmt"
	"slices"
	"strings"
)

// A text's layout and the kinds of its columns are judged from its start.
const (
	sampleRows  = 1000
	sampleCells = 20_000
	sampleBytes = 320 << 10
	// A wide table gives more cells than that, to reach past any title and header.
	fewestSampleRows = 12
)

// noHeader is the index of the header of a table that has none.
const noHeader = -1

// cellKind is what a cell looks like, before anything is known of its column.
type cellKind int

const (
	gapCell cellKind = iota
	wordCell
	dateCell
	numberCell
)

// sample is the first records of a text. It tells titles, a header and rows apart, mainly by where words stand in
// columns that otherwise hold numbers or dates.
type sample struct {
	rows    []record
	width   int
	cells   int // in most rows; a final delimiter makes it more than the width
	missing missingMarks
	kinds   []cellKind // of most cells, by column
}

func newSample(rows []record, missing missingMarks) *sample {
	s := &sample{rows: rows, width: 1, missing: missing}
	plain := filter(rows, func(r record) bool { return !r.mayBeComment() })
	s.cells, _ = commonest(mapped(plain, func(r record) int { return len(r.cells) }))
	for _, r := range rows {
		if len(r.cells) == s.cells {
			s.width = max(s.width, r.used())
		}
	}
	fitting := s.below(noHeader)
	for j := range s.width {
		kinds := mapped(cellsIn(fitting, j), s.kindOf)
		kind, _ := commonest(filter(kinds, func(k cellKind) bool { return k != gapCell }))
		s.kinds = append(s.kinds, max(kind, wordCell))
	}
	return s
}

func cellsIn(rows []record, j int) []string {
	return mapped(rows, func(r record) string { return r.cells[j] })
}

// below gives the records after the i-th that have the table's width.
func (s *sample) below(i int) []record {
	return filter(s.rows[i+1:], func(r record) bool { return !r.isComment && r.fits(s.width) })
}

func (s *sample) kindOf(cell string) cellKind {
	switch cell = strings.ToValidUTF8(cell, ""); {
	case s.missing.inNumbers(cell):
		return gapCell
	case isNumber(cell):
		return numberCell
	case isDate(cell):
		return dateCell
	}
	return wordCell
}

// tally counts a record's values in the columns of numbers or dates, and gives those in which it has words.
func (s *sample) tally(r record) (values int, words []int) {
	for j, kind := range s.kinds {
		if kind == wordCell {
			continue
		}
		// A unit that no other row has tells the name 1stFloor from the quantity 12 kg.
		unit := parseWritten(r.cells[j]).unit
		hasUnit := func(other record) bool {
			return other.line != r.line && other.fits(s.width) && parseWritten(other.cells[j]).unit == unit
		}
		switch found := s.kindOf(r.cells[j]); {
		case found == kind && (unit == "" || slices.ContainsFunc(s.rows, hasUnit)):
			values++
		case found != gapCell:
			words = append(words, j)
		}
	}
	return values, words
}

// compareText looks for the i-th record's text below it. lonely are the columns
// whose other values all stand some times each, while this one never does again.
func (s *sample) compareText(i, timesEach int) (lonely []int, recurs bool) {
	below := s.below(i)
	for j, cell := range s.rows[i].cells[:s.width] {
		if s.kinds[j] != wordCell || s.missing.inText(cell) {
			continue
		}
		others := distinct(mapped(cellsIn(below, j), strings.ToLower))
		if slices.Contains(others, strings.ToLower(cell)) {
			recurs = true
		} else if len(below) > 0 && timesEach*len(others) <= len(below) {
			lonely = append(lonely, j)
		}
	}
	return lonely, recurs
}

func (s *sample) isAllText() bool { return slices.Max(s.kinds) == wordCell }

// isNames holds for a record that has words, and no values, over the numbers.
func (s *sample) isNames(r record) bool {
	if !r.fits(s.width) || 2*len(r.filled()) < s.width {
		return false
	}
	values, words := s.tally(r)
	return values == 0 && words != nil
}

// isFullRow holds for a record that is neither a title nor plainly a header.
func (s *sample) isFullRow(r record) bool {
	if r.mayBeComment() || !r.fits(s.width) || 2*len(r.filled()) <= s.width {
		return false
	}
	values, _ := s.tally(r)
	return values > 0 || s.isAllText() || s.isIndexedText(r)
}

// isIndexedText holds for the header of a table whose only numbers are its unnamed first column.
func (s *sample) isIndexedText(r record) bool {
	return r.cells[0] == "" && len(r.filled()) == s.width-1 && slices.Max(s.kinds[1:]) == wordCell
}

// startWithNames holds if the first cells below the i-th record all differ, and do not begin with a fraction.
func (s *sample) startWithNames(i int) bool {
	names := cellsIn(s.below(i), 0)
	return len(names) > 0 && !hasFraction(names[0]) && len(distinct(append(names, ""))) == len(names)+1
}

// padShortHeader finds a header that has no cell over the rows' names, as R's write.table leaves it, and gives it one.
// It returns the record's index.
func (s *sample) padShortHeader(isHeader func(record) bool, flags Flags) (int, error) {
	isWhole := func(r record) bool {
		return !r.mayBeComment() && !isTitle(r) && r.fits(s.width) && (len(r.cells) >= s.cells || r.used() == s.width)
	}
	i := slices.IndexFunc(s.rows, isWhole) - 1
	if i < 0 || flags.Header == "no" || s.isNames(s.rows[i+1]) || isHeader(s.rows[i+1]) {
		return noHeader, nil
	}
	r := &s.rows[i]
	if r.mayBeComment() || r.used() != s.width-1 || len(r.filled()) < max(2, s.width-1) {
		return noHeader, nil
	}
	r.cells = slices.Insert(r.cells, 0, "")
	if values, _ := s.tally(*r); flags.Header == "yes" || s.startWithNames(i) && (values == 0 || isHeader(*r)) {
		return i, nil
	}
	cause := fmt.Sprintf("line %d has %s and the rows below have %d, as if each started with its name",
		r.line, count(s.width-1, "cell"), s.width)
	return noHeader, refuse(cause, flag("header", "yes"), flag(flags.dropFlag(), fmt.Sprint(r.line)))
}

// guessHeader gives the index of a training file's header: the row that names the target, or else the row of words
// above the values.
func (s *sample) guessHeader(namesTarget func(record) bool, isSaid bool) (int, error) {
	start := slices.IndexFunc(s.rows, s.isFullRow)
	if start < 0 {
		start = slices.IndexFunc(s.rows, func(r record) bool { return r.fits(s.width) })
	}
	// Details of an export can look like rows, so the target's name comes first.
	if i := s.bestNames(len(s.rows), namesTarget); i != noHeader || start < 0 {
		return i, nil
	}
	named := slices.IndexFunc(s.rows, func(r record) bool { return r.fits(s.width) && namesTarget(r) })
	if named >= 0 && (named <= start || s.isAllText()) {
		return named, nil
	}
	if i := s.bestNames(start, func(record) bool { return true }); i != noHeader {
		return i, nil
	}
	if isSaid {
		return start, nil
	}
	return s.judgeFirstRow(start)
}

// bestNames picks the header among the first n records. A row of groups or of units has fewer different cells.
func (s *sample) bestNames(n int, qualifies func(record) bool) int {
	best, most := noHeader, 0
	for i, r := range s.rows[:n] {
		if !s.isNames(r) || !qualifies(r) {
			continue
		}
		// Of equals, the first is the header and the second its units, unless something stands between them.
		different := len(distinct(r.filled()))
		isApart := best != noHeader && i == best+1 && (r.line > s.rows[best].line+1 || s.rows[best].mayBeComment())
		if different > most || different == most && isApart {
			best, most = i, different
		}
	}
	return best
}

// judgeFirstRow decides on a record that has values where the rows have them, or heads a table of text alone.
func (s *sample) judgeFirstRow(i int) (int, error) {
	const timesEach = 8
	r := s.rows[i]
	values, words := s.tally(r)
	lonely, recurs := s.compareText(i, timesEach)
	counts, standsOut := s.judgeNumbers(i)
	headsIndex := r.cells[0] == "" && len(r.filled()) == s.width-1 && len(s.below(i)) > 2 && s.startWithNames(i)
	hasFractions := func(r record) bool { return slices.ContainsFunc(r.cells, hasFraction) }
	isUnlikeRows := words != nil || lonely != nil || r.cells[0] == ""
	j, because := 0, ""
	switch {
	case !recurs && (headsIndex || values == 0):
		return i, nil
	case counts && (isUnlikeRows || slices.ContainsFunc(s.below(i), hasFractions)):
		return i, nil // as pandas names the columns of a plain array
	case words != nil:
		j, because = words[0], "it mixes words and numbers"
	case counts || standsOut && !recurs:
		because = "its numbers run in order, unlike those below"
	case lonely != nil && !recurs:
		j, because = lonely[0], "no row below has this value"
	default:
		return noHeader, nil
	}
	cause := fmt.Sprintf("line %d, column %d (%s): cannot tell whether this line names the columns, because %s",
		r.line, j+1, quote(r.cells[j]), because)
	return noHeader, refuse(cause, flag("header", "yes"), flag("header", "no"))
}

// judgeNumbers reports whether the numbers of the i-th record count 0, 1, 2 and so on, and whether they stand out
// as years or wavelengths do over a table: they run in order, in even steps or unlike the rest of their columns.
func (s *sample) judgeNumbers(i int) (counts, standsOut bool) {
	r, below := s.rows[i], s.below(i)
	var numbers, steps []float64
	odd := 0
	for j, cell := range r.cells[:s.width] {
		if !isPlain(cell) {
			continue
		}
		value, others := numberIn(cell), filter(cellsIn(below, j), isNumber)
		if numbers != nil {
			steps = append(steps, value-numbers[len(numbers)-1])
		}
		numbers = append(numbers, value)
		if len(others) > 2 && isUnlike(cell, others) {
			odd++
		}
	}
	if steps == nil || slices.Min(steps) <= 0 && slices.Max(steps) >= 0 {
		return false, false
	}
	const manySteps = 4
	isYear := func(cell string) bool { return len(cell) == 4 && "1900" <= cell && cell < "2100" && isPlain(cell) }
	areYears := func(r record) bool { return countFunc(r.cells, isYear) == len(numbers) }
	isEven := slices.Min(steps) == slices.Max(steps)
	counts = isEven && numbers[0] == 0 && steps[0] == 1 && r.used() > 2
	onlyYears := areYears(r) && !slices.ContainsFunc(below, areYears)
	return counts, 2*odd > len(numbers) || isEven && len(steps) >= manySteps || onlyYears
}

// isUnlike holds for a number that is far outside the range of the others, or is far rounder than they are:
// whole where they are not, or short of two of their decimals.
func isUnlike(cell string, others []string) bool {
	value, values := numberIn(cell), mapped(others, numberIn)
	low, high := slices.Min(values), slices.Max(values)
	isFar := max(low-value, value-high) > high-low
	own := decimalsOf(cell)
	isFiner := func(other string) bool { return decimalsOf(other) > own+min(own, 1) }
	return isFar || 4*countFunc(others, isFiner) > 3*len(others)
}

// isSubheader holds for a record under the header that is not data: units, a survey's second line of names, or totals.
func (s *sample) isSubheader(i int) bool {
	const timesEach = 3
	r := s.rows[i]
	if i+1 == len(s.rows) || !r.fits(s.width) {
		return false
	}
	values, words := s.tally(r)
	lonely, recurs := s.compareText(i, timesEach)
	if values > 0 {
		numbers := func(r record) []float64 { return mapped(r.cells[:s.width], numberIn) }
		below := make(sums, s.width)
		for _, other := range s.below(i) {
			below.add(numbers(other))
		}
		// "Total fat" over "Total salt" is a name like any other.
		isLabelled := summaryLabel(r) == totalLabel && summaryLabel(s.rows[i+1]) != totalLabel
		return !recurs && (isLabelled || below.areTotals(numbers(r)))
	}
	if s.isAllText() {
		return !recurs && len(lonely) > 1
	}
	// It lacks every number. Under a question with tick boxes, a survey's header has one of the answers.
	return len(words) > 1 || len(lonely) > 1 || !recurs && (words != nil || lonely != nil)
}
