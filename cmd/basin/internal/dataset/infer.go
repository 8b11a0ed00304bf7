package dataset

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
)

// fewValues is the most different values of a column of grades or codes.
const fewValues = 12

// tally is what the first rows have in one column, less the missing values.
type tally struct {
	cells   []string
	counts  map[string]int
	numbers int            // the different cells that are numbers, and in none of the codeForms
	units   map[string]int // of the cells that are numbers
	unit    string         // the commonest

	fractions, negatives bool
}

func newTally(cells []string, missing missingMarks) *tally {
	t := &tally{counts: map[string]int{}, units: map[string]int{}}
	for _, cell := range cells {
		if missing.inNumbers(cell) {
			continue
		}
		// A price whose € is a bad byte is still a number, so that it stops the reading and is not left out as a name.
		cell = cmp.Or(trimBlanks(strings.ToValidUTF8(cell, "")), "?")
		t.cells = append(t.cells, cell)
		t.counts[cell]++
		w := parseWritten(cell)
		if !w.isNumber() {
			continue
		}
		t.units[w.unit]++
		if t.units[w.unit] > t.units[t.unit] {
			t.unit = w.unit
		}
		if t.counts[cell] == 1 && (w.unit != "" || codeFormOf(cell) == 0) {
			t.numbers++
			hasExponent := w.unit == "" && strings.ContainsAny(cell, "eEdD")
			t.fractions = t.fractions || hasExponent || strings.ContainsAny(cell, ".,")
			t.negatives = t.negatives || strings.HasPrefix(cell, "-")
		}
	}
	return t
}

// inferColumn sets what the flags have left open about a column of a training file: its kind, and how it is written.
func (t *table) inferColumn(c *column, cells []string) {
	if c.kind != undecided && c.kind != numbers {
		return
	}
	if countFunc(cells, c.missing.inText) == len(cells) {
		c.Forms = AllForms // nothing will be known against them
		return
	}
	found := newTally(cells, c.missing)
	isTarget := c == t.target || t.flags.isOfLabels
	mayBeRowNumbers := t.isIndexName(c) && found.numbers > 0
	mayBeDates := !mayBeRowNumbers && (!isTarget || len(found.counts) > fewValues)
	switch {
	case (c.kind == undecided && mayBeDates || c.kind == numbers && found.numbers == 0) && found.holdsDates():
		c.kind, c.Unit = numbers, DateUnit
		return
	case c.kind == numbers:
	case isTarget && found.holdsLongNames():
		c.kind, c.Exact = category, true
		return
	case found.holdsCategories():
		c.kind = category
		if found.numbers > 0 {
			t.notes.list("read as text, being a mix of numbers and codes (--numeric overrides this)", c.String())
		}
		return
	}
	c.kind, c.Forms, c.Unit = numbers, c.Forms|found.forms(), found.unit
	if c == t.target && !c.isDeclared {
		c.firstNumerals = map[float64]string{}
	}
}

// forms gives those that the other cells show to be numbers.
func (t *tally) forms() (forms codeForms) {
	if t.fractions {
		forms |= bareD
	}
	if t.fractions || t.numbers > fewValues {
		forms |= bareE
	}
	if forms != 0 && !t.negatives {
		forms |= trailingMinus
	}
	return forms
}

// holdsDates allows for a few slips or marks, unless the dates are also numbers, as 20210131 is.
func (t *tally) holdsDates() bool {
	allowed := max(3, len(t.cells)/10)
	if 2*t.units[""] > len(t.cells) {
		allowed = 0
	}
	var last dateReader
	others := 0
	for _, cell := range distinct(t.cells) {
		if _, ok := last.read(cell); !ok && !isDate(cell) {
			allowed, others = allowed-1, others+t.counts[cell]
		}
		if allowed < 0 || 2*others >= len(t.cells) {
			return false
		}
	}
	return len(t.cells) > 0
}

// holdsLongNames holds for a few whole numbers of more digits than a float64 keeps.
func (t *tally) holdsLongNames() bool {
	isWhole := func(cell string) bool { return strings.Trim(cell, "-.0123456789") == "" }
	isLong := func(cell string) bool { return math.Abs(numberIn(cell)) >= 1<<53 }
	return countFunc(t.cells, isWhole) == len(t.cells) && slices.ContainsFunc(t.cells, isLong) &&
		!mostlyDiffer(len(t.counts), len(t.cells))
}

var (
	// measure is a unit that tells how much, so that a column with two of them needs converting.
	measure = regexp.MustCompile(`(?i)^\PL*([kmgtcµ]?(i?b|g|m|l|wh?|v|hz|s)?|[bm]n|[bm]illion|lbs?|oz|ft|in|mi|` +
		`h|hrs?|hours?|mins?|secs?|days?|weeks?|months?|yrs?|years?|usd|eur|gbp)$`)
	suffixed   = regexp.MustCompile(`^\d+\pL+$`)
	seatLetter = regexp.MustCompile(`^[A-Ja-c]$`)
	// band is a range among whole numbers: 5 or fewer, 19+, 3-5, over 60.
	band = regexp.MustCompile(`(?i)^(\d+ ?(\+|more|plus|(or|and|&) \pL+|(-|–|to) ?\d+)|` +
		`(under|over|below|above|up to|at least|\pL+ than) \d+)$`)
)

// holdsSuffixedCodes holds for seats such as 12A, and for 1990WIN beside 1990LOSS.
func (t *tally) holdsSuffixedCodes() bool {
	n, different := len(t.cells), len(t.counts)
	if len(t.units) > 1 && t.units[""] == 0 && different <= fewValues && 2*different <= n { // 1st, 2nd, 3rd
		return true
	}
	if t.units[""] == n || t.fractions || t.negatives || 2*countFunc(t.cells, suffixed.MatchString) <= n {
		return false
	}
	units := slices.Collect(maps.Keys(t.units))
	isMixed := 10*(n-t.units[t.unit]) >= n && countFunc(units, measure.MatchString) < len(units)
	return isMixed || seatLetter.MatchString(t.unit)
}

// isWord holds for a cell that does not pass for one of the column's numbers.
// 5more and 12B do not, unless the column is of things with units: 1 kg, 500 g.
func (t *tally) isWord(cell string) bool {
	const fewUnits = 3
	switch w := parseWritten(cell); {
	case !w.isNumber() || w.unit == "" && codeFormOf(cell)&^t.forms() != 0:
		return true
	case w.unit == t.unit:
		return false
	default:
		isFlagged := t.unit == "" && t.fractions // as in 12.3 p, for provisional
		isOneOfMany := len(t.units) > fewUnits && !measure.MatchString(w.unit) && !isFlagged
		return t.unit == "" && t.numbers <= fewValues || isOneOfMany || band.MatchString(cell)
	}
}

// holdsCategories tells names for things, such as grades or tickets, from quantities with a few slips among them.
func (t *tally) holdsCategories() bool {
	const mostBands, manyWords = 30, 5
	n, different := len(t.cells), len(t.counts)
	words := filter(t.cells, t.isWord)
	codes := filter(words, func(word string) bool {
		return hasDigit(word) && !strings.ContainsAny(word, "<>≤≥~*†")
	})
	repeated := countFunc(words, func(word string) bool { return t.counts[word] > 1 }) // as slips seldom are
	areGrades := different <= min(fewValues, n/2) && repeated >= max(3, n/20)
	areBands := different <= min(mostBands, n/2) && len(words) > 0 && countFunc(words, band.MatchString) == len(words)
	areTickets := len(distinct(codes)) >= manyWords && 20*len(codes) >= n
	areNames := countFunc(distinct(words), hasLetter) >= max(manyWords, n/10)
	areWords := 2*len(words) > n && (t.numbers <= fewValues || len(distinct(words)) >= manyWords)
	return n == 0 || areWords || areGrades || areNames || !t.fractions && (areBands || areTickets) ||
		t.holdsSuffixedCodes()
}

// findNotation finds how this file writes numbers and dates, where the flags do not say and its first rows show it.
func (f *textFile) findNotation(rows []record) {
	votes := map[decimalMark]int{}
	f.pointIsLikely = f.records.delimiter != ';'
	for j, c := range f.columns {
		if c.kind == numbers && c.Unit == DateUnit {
			c.DateOrder = f.findDateOrder(c, cellsIn(rows, j))
		}
		if !c.isQuantity() {
			continue
		}
		ambiguous, hundreds := false, false
		for _, cell := range cellsIn(rows, j) {
			w := parseWritten(cell)
			votes[w.shows()]++
			ambiguous = ambiguous || w.isAmbiguous()
			hundreds = hundreds || !strings.Contains(cell, ".") && math.Abs(w.withPoint) >= 100
		}
		// Beside 987, 1.234 may well be in the thousands.
		f.pointIsLikely = f.pointIsLikely && (!ambiguous || !hundreds)
	}
	switch {
	case f.flags.Decimal != "":
		f.mark = markNamed(f.flags.Decimal)
	case votes[decimalComma] > votes[decimalPoint]:
		f.mark = decimalComma
	case votes[decimalPoint] > 0:
		f.mark = decimalPoint
	}
}

// findDateOrder looks beyond the sample if it must: a log may take many rows to reach the 13th of a month.
func (f *textFile) findDateOrder(c *column, cells []string) string {
	const mostRows, mostCells, mostBytes = 100_000, 1 << 20, 16 << 20
	order := cmp.Or(f.flags.Dates, orderShown(cells), c.DateOrder)
	if order != "" || !slices.ContainsFunc(cells, needsOrder) {
		return order
	}
	if len(f.records.lines.ahead) < 2*sampleRows {
		f.records.lines.readAhead(mostRows, mostBytes)
	}
	rows, _ := f.records.peek(f.records.delimiter, mostRows, mostCells)
	rows = filter(rows, func(r record) bool { return r.line >= f.dataLine && r.fits(len(f.columns)) })
	return orderShown(cellsIn(rows, c.position-1))
}
