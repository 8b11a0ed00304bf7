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
	// AllForms takes each of them for a number.
	AllForms = bareE | bareD | trailingMinus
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

// tally is what the first rows have in one column, less the missing values.
type tally struct {
	cells                map[string]int // how often each different cell stands
	values               int
	numbers              int // the different cells that are numbers, and in none of the codeForms
	units                map[string]int
	usualUnit            string
	fractions, negatives bool
}

func tallyColumn(rows []record, j int, missing missingMarks) tally {
	t := tally{cells: map[string]int{}, units: map[string]int{}}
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
		t.values++
		if t.cells[cell]++; t.cells[cell] == 1 && w.isNumber() && (w.unit != "" || codeFormOf([]byte(cell)) == 0) {
			t.numbers++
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
	if t.fractions || t.numbers > fewValues {
		forms |= bareE
		if !t.negatives {
			forms |= trailingMinus
		}
	}
	return forms
}

// isWord holds for a cell that does not pass for one of the column's numbers.
// 5more and 12B do not, unless the column is of things with a few units: 1 kg, 500 g.
func (t tally) isWord(cell string) bool {
	const fewUnits = 3
	w := parseWritten(cell)
	isOdd := w.unit != t.usualUnit && (t.usualUnit == "" && t.numbers <= fewValues || len(t.units) > fewUnits)
	return !w.isNumber() || isOdd || w.unit == "" && codeFormOf([]byte(cell))&^t.borneOut() != 0
}

// holdsCodes tells a mix of numbers and words that are all names for things, such
// as grades or tickets, from quantities with a few slips among them.
func (t tally) holdsCodes() bool {
	const fewestWords = 3
	if t.numbers == len(t.cells) && len(t.units) <= 1 {
		return false
	}
	var words, numbered, lettered int
	for cell, n := range t.cells {
		if !t.isWord(cell) {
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
	areGrades := len(t.cells) <= min(fewValues, t.values/2) && words >= max(fewestWords, t.values/20)
	return areGrades || 2*words > t.values || numbered >= fewestWords && !t.fractions || lettered >= max(fewestWords, t.values/10)
}

// serialNumber is how a code stands among whole numbers that mostly differ: C536379, PC 17599, 85123A.
var serialNumber = regexp.MustCompile(`^([A-Z][A-Z./ -]*\d[A-Z\d./ -]*|\d{4,}[A-Z])$`)

const mixedNote = "read as text, being a mix of numbers and codes (--numeric and --missing override this)"

// judge sets the columns' kinds and the decimal mark from the first rows.
func (r *textReader) judge(rows []record) {
	votes := map[decimalMark]int{}
	r.pointIsLikely = r.dialect.delimiter != ';'
	for j, c := range r.columns {
		if c.kind == empty || c.kind == numbers {
			r.judgeColumn(rows, c)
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
	case r.how.Decimal != "":
		r.mark = markNamed(r.how.Decimal)
	case votes[decimalComma] > votes[decimalPoint]:
		r.mark, r.markIsShown = decimalComma, true
	case votes[decimalPoint] > 0:
		r.mark, r.markIsShown = decimalPoint, true
	}
}

// judgeColumn sets what is not yet known of a column: its kind and how its numbers are written.
func (r *textReader) judgeColumn(rows []record, c *column) {
	j := c.position - 1
	t := tallyColumn(rows, j, c.missing)
	values := map[string]bool{}
	for _, row := range rows {
		if !c.missing.inText(row.cells[j]) {
			values[row.cells[j]] = true
		}
	}
	switch {
	case c.kind == numbers:
	case len(values) == 0:
		c.Forms = AllForms // nothing will be known against them
	case !mostlyNumbers(rows, len(r.columns), j, c.missing),
		len(t.units) > 1 && t.units[""] == 0 && len(values) <= fewValues && 2*len(values) <= len(rows): // 1st, 2nd, 3rd
		c.kind = category
		return
	case t.holdsCodes():
		c.kind = category
		r.notes.list(mixedNote, c.String())
		return
	default:
		c.kind = numbers
		c.mayBeSerial = c != r.target && !r.how.labels && !t.fractions && t.usualUnit == "" && mostlyDiffer(len(t.cells), t.values)
	}
	c.Forms |= t.borneOut()
	if r.how.like == nil || !r.how.like.knowsUnits {
		c.Unit = t.usualUnit
	}
}
