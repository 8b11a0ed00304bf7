package dataset

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

var delimiterNames = map[rune]string{'\t': "tab", ';': "semicolon", '|': "pipe", ',': "comma", blanks: "space"}

// excelDelimiterLine is a first line that tells Excel the delimiter.
var excelDelimiterLine = regexp.MustCompile(`(?i)^"?sep=([!#-/:-@\[-~\t])"?[,;]*$`)

// cut is how a delimiter divides the first records.
type cut struct {
	delimiter rune
	rows      []record // without comments
	width     int
	// even is the share of the rows that have that width, if it is more than one.
	even float64
}

func (r *records) try(delimiter rune) cut {
	rows, err := r.peek(delimiter, sampleRows, sampleCells)
	c := cut{delimiter: delimiter, rows: slices.DeleteFunc(rows, record.mayBeComment)}
	width, n := commonest(mapped(c.rows, func(row record) int {
		if delimiter == '\t' && strings.TrimRight(row.cells[0], ",;") != row.cells[0] {
			return 1 // the tab only pads the real delimiter
		}
		return len(row.cells)
	}))
	if c.width = width; width > 1 {
		c.even = float64(n) / float64(len(c.rows))
	} else if errors.Is(err, errTooWide) {
		c.even = 1e-9 // so that the limit is reported, if nothing else serves
	}
	return c
}

// chooseDelimiter takes the one that cuts the rows most evenly. One that also finds the header is better than any
// that does not. Blanks serve if nothing else does, or if they plainly do better.
func (r *records) chooseDelimiter(isHeader func(record) bool, mayBeBlanks bool) rune {
	if whole, _ := r.peek(noDelimiter, 1, 1); len(whole) > 0 && isHeader(whole[0]) {
		return noDelimiter
	}
	score := func(c cut) float64 {
		hasHeader := func(row record) bool { return len(row.cells) >= max(2, c.width-1) && isHeader(row) }
		if c.even > 0.5 && slices.ContainsFunc(c.rows[:min(len(c.rows), fewestSampleRows)], hasHeader) {
			return 1 + c.even
		}
		return c.even
	}
	// The first wins a tie: with decimal commas, a comma also cuts every row evenly.
	best := cut{delimiter: noDelimiter}
	for _, delimiter := range "\t;|," {
		if c := r.try(delimiter); score(c) > score(best) {
			best = c
		}
	}
	if spaced := r.try(blanks); mayBeBlanks && spaced.even > 0 && (best.even == 0 || blanksDoBetter(spaced, best)) {
		return blanks
	}
	return best.delimiter
}

// blanksDoBetter holds if the other delimiter is only one of the blanks, or stands within cells.
func blanksDoBetter(spaced, other cut) bool {
	if spaced.even < other.even {
		return false
	}
	isWider := func(row record) bool { return len(row.cells) > other.width }
	if other.delimiter == '\t' && spaced.even == 1 && slices.ContainsFunc(other.rows, isWider) {
		return true
	}
	numbers := func(c cut) (n int) {
		for _, row := range c.rows {
			n += countFunc(row.cells, isNumber)
		}
		return n
	}
	miscut := countFunc(other.rows, func(row record) bool {
		return row.isLoose || slices.ContainsFunc(row.cells, holdsSeveralNumbers)
	})
	return 2*miscut >= len(other.rows) && numbers(spaced) > numbers(other)
}

func holdsSeveralNumbers(cell string) bool {
	words := strings.Fields(cell)
	for i := 1; i < len(words); i++ {
		if isNumber(words[i-1]) && isNumber(words[i]) {
			return !isNumber(cell)
		}
	}
	return false
}
