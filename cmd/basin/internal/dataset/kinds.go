package dataset

import (
	"bytes"
	"math"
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
		switch {
		case missing.inNumbers(cell), row.aside:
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

// holdsCodes tells a mix of numbers and words that are all names for things, such
// as grades or tickets, from quantities with a few slips among them.
func (t tally) holdsCodes(rows []record, j int) bool {
	const fewestWords = 3
	var (
		values, words, numbered, lettered int
		seen, forms                       = map[string]bool{}, t.borneOut()
	)
	for _, row := range rows {
		cell := row.cells[j]
		if row.aside || t.numbers[cell]+t.coded[cell]+t.words[cell] == 0 {
			continue
		}
		isNew := !seen[cell]
		values, seen[cell] = values+1, true
		// 5more and 12B are words, unless the column is of things with a few units: 1 kg, 500 g.
		isOdd := row.numbers[j].unit != t.usualUnit && (t.usualUnit == "" && len(t.numbers) <= fewValues || len(t.units) > fewestWords)
		if t.words[cell] == 0 && !isOdd && (t.coded[cell] == 0 || codeFormOf([]byte(cell))&forms != 0) {
			continue
		}
		words++
		if isNew && strings.ContainsFunc(cell, isDigit) && !strings.ContainsAny(cell, "<>≤≥~") {
			numbered++
		}
		if isNew && strings.ContainsFunc(cell, unicode.IsLetter) {
			lettered++
		}
	}
	areGrades := len(seen) <= fewValues && 2*len(seen) <= values && words >= fewestWords && 20*words >= values
	return areGrades || 2*words > values || numbered >= fewestWords && !t.fractions || lettered >= fewestWords && 10*lettered >= values
}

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
	case !r.isFirstReader && t.holdsCodes(rows, j):
		c.kind, r.states[j].mixed = category, true
	default:
		c.kind = numbers
	}
}
