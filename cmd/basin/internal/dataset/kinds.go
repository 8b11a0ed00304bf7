package dataset

import (
	"bytes"
	"math"
	"regexp"
	"strings"
	"unicode"
)

// fewValues is the most different values of a column of grades or codes.
const fewValues = 12

// codeForms is a set of the ways to write a number that are also ways to write a code.
type codeForms uint8

const (
	bareE         codeForms = 1 << iota // 2E2
	bareD                               // 1D1
	trailingMinus                       // 3-
	allForms      = bareE | bareD | trailingMinus
)

// codeFormOf gives the form of a cell that is a number, or none.
func codeFormOf(cell []byte) codeForms {
	i := 0
	for i < len(cell) && cell[i]-'0' <= 9 {
		i++
	}
	switch rest := cell[i:]; {
	case i == 0 || len(rest) == 0 || len(rest) > 1 && rest[1]-'0' > 9:
		return 0
	case rest[0] == 'E' && len(rest) > 1:
		return bareE
	case rest[0]|0x20 == 'd' && len(rest) > 1:
		return bareD
	case bytes.Equal(rest, []byte("-")):
		return trailingMinus
	}
	return 0
}

// tally is what the first rows have in one column.
type tally struct {
	// numbers and words count each different cell. coded are the numbers in a codeForms.
	numbers, coded, words map[string]int
	units                 map[string]int
	values                int
	usualUnit             string
	fractions, negatives  bool
}

func tallyColumn(rows []record, j int, missing missingMarks) tally {
	t := tally{numbers: map[string]int{}, coded: map[string]int{}, words: map[string]int{}, units: map[string]int{}}
	for _, row := range rows {
		cell, w := row.cells[j], row.numbers[j]
		if w.isNumber() {
			if t.units[w.unit]++; t.units[w.unit] > t.units[t.usualUnit] {
				t.usualUnit = w.unit
			}
		}
		if missing.inNumbers(cell) || row.aside {
			continue
		}
		switch t.values++; {
		case !w.isNumber():
			t.words[cell]++
		case w.unit == "" && codeFormOf([]byte(cell)) != 0:
			t.coded[cell]++
		default:
			t.numbers[cell]++
			t.fractions = t.fractions || w.unit == "" && strings.ContainsAny(cell, "eEdD") || strings.ContainsAny(cell, ".,")
			t.negatives = t.negatives || strings.HasPrefix(cell, "-")
		}
	}
	return t
}

// borneOut gives the forms that the other cells show to be numbers.
func (t tally) borneOut() (forms codeForms) {
	if t.fractions {
		forms |= bareD
	}
	if t.fractions || len(t.numbers) > fewValues {
		forms |= bareE
		if !t.negatives {
			forms |= trailingMinus
		}
	}
	return forms
}

// isWord holds for a cell that does not pass for one of the column's numbers.
// 5more and 12B do not, unless the column is of things with a few units: 1 kg, 500 g.
func (t tally) isWord(cell string, w written) bool {
	const fewUnits = 3
	isOdd := w.unit != t.usualUnit && (t.usualUnit == "" && len(t.numbers) <= fewValues || len(t.units) > fewUnits)
	return t.words[cell] > 0 || isOdd || t.coded[cell] > 0 && codeFormOf([]byte(cell))&t.borneOut() == 0
}

// holdsCodes tells a mix of numbers and words that are all names for things, such
// as grades or tickets, from quantities with a few slips among them.
func (t tally) holdsCodes() bool {
	const fewestWords = 3
	var words, numbered, lettered int
	for _, cells := range []map[string]int{t.numbers, t.coded, t.words} {
		for cell, n := range cells {
			if len(t.units) <= 1 && t.numbers[cell] > 0 || !t.isWord(cell, parseWritten(cell)) {
				continue
			}
			words += n
			if strings.ContainsFunc(cell, isDigit) && !strings.ContainsAny(cell, "<>≤≥~") {
				numbered++
			}
			if strings.ContainsFunc(cell, unicode.IsLetter) {
				lettered++
			}
		}
	}
	areGrades := t.distinct() <= min(fewValues, t.values/2) && words >= max(fewestWords, t.values/20)
	return areGrades || 2*words > t.values || numbered >= fewestWords && !t.fractions || lettered >= max(fewestWords, t.values/10)
}

func (t tally) distinct() int { return len(t.numbers) + len(t.coded) + len(t.words) }

// serialNumber is how a code stands among whole numbers that mostly differ: C536379, PC 17599.
var serialNumber = regexp.MustCompile(`^[A-Z][A-Z./ -]*\d[A-Z\d./ -]*$`)

// judge sets the columns' kinds and the decimal mark from the first rows.
func (r *cellReader) judge(rows []record, delimiter byte) {
	votes := map[decimalMark]int{}
	r.pointIsLikely = delimiter != ';'
	for j, c := range r.columns {
		if c.kind == empty || c.kind == numbers {
			r.judgeColumn(rows, j)
		}
		if c.kind != numbers {
			continue
		}
		ambiguous, hundreds := false, false
		for _, row := range rows {
			w := row.numbers[j]
			votes[w.shows()]++
			ambiguous = ambiguous || w.isAmbiguous()
			hundreds = hundreds || w.isNumber() && !strings.Contains(row.cells[j], ".") && math.Abs(w.withPoint) >= 100
		}
		// Beside 987, 1.234 may well be in the thousands.
		r.pointIsLikely = r.pointIsLikely && (!ambiguous || !hundreds)
	}
	switch {
	case r.mark != undecided:
		return
	case votes[decimalComma] > votes[decimalPoint]:
		r.mark = decimalComma
	case votes[decimalPoint] > 0:
		r.mark = decimalPoint
	}
	r.markIsShown = r.mark != undecided
}

// judgeColumn sets what is not yet known of column j: its kind and how its numbers are written.
func (r *cellReader) judgeColumn(rows []record, j int) {
	c, missing := r.columns[j], r.states[j].missing
	t := tallyColumn(rows, j, missing)
	if c.forms |= t.borneOut(); r.isFirstReader {
		c.forms = allForms
	}
	if !c.unitIsKnown {
		c.unit = t.usualUnit
	}
	if c.kind == numbers {
		return
	}
	values := map[string]bool{}
	for _, row := range rows {
		if !missing.inText(row.cells[j]) {
			values[row.cells[j]] = true
		}
	}
	switch {
	case len(values) == 0:
		c.forms = allForms // nothing will be known against them
	case !mostlyNumbers(rows, len(r.columns), j, missing),
		len(t.units) > 1 && t.units[""] == 0 && len(values) <= fewValues && 2*len(values) <= len(rows): // 1st, 2nd, 3rd
		c.kind = category
	case !r.isFirstReader && t.holdsCodes():
		c.kind, r.states[j].mixed = category, true
	default:
		c.kind = numbers
		r.states[j].mayBeSerial = !r.isFirstReader && !c.isTarget && !r.labels && !t.fractions && c.unit == "" && profile{values: t.values}.mostlyDiffer(t.distinct())
	}
}
