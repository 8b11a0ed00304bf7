package dataset

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

var noteStart = regexp.MustCompile(`(?i)^(©|(data )?(sources?|notes?|quellen?|fuente|fonte|bron) ?:)`)

// isNote holds for a source line, or a sentence that stands alone.
func isNote(r record) bool {
	first := trimBlanks(r.cells[0])
	return noteStart.MatchString(first) || strings.Contains(first, " ") && isTitle(r) && !isDate(first)
}

// ending passes rows on, less the totals, notes and blank lines under the last. It holds back whatever may be one.
type ending struct {
	*table
	visit func(row) error
	held  []heldRow
	// afterBreak says that a blank line or a note has come since the last row.
	afterBreak bool
	// sums are by column, of the rows of data so far.
	sums   sums
	summed int
}

type heldRow struct {
	row
	// text is set for what is left out, with a note, if no row follows.
	text        string
	isBlankLine bool
}

func (e *ending) add(r record, next row) error {
	const mostHeldCells = 1 << 18
	held, width := heldRow{row: next, isBlankLine: r.cells == nil}, len(e.columns)
	switch {
	case held.isBlankLine && width > 1: // in one column it is a missing value
		e.afterBreak = true
		return nil
	case r.used() == 0:
		e.afterBreak = true
	case width > 1 && e.endsRows(r, next):
		held.text, e.afterBreak = r.String(), true
	case !next.isFiller && e.isSummary(r, &held.row):
		held.text = r.String()
	default:
		e.afterBreak = false
		return e.release(len(e.held), next)
	}
	held.cells = slices.Clone(held.cells)
	e.held = append(e.held, held)
	if len(e.held) > fewestSampleRows+mostHeldCells/width {
		return e.release(len(e.held))
	}
	return nil
}

// endsRows holds for a note, and for any prose that follows a break.
func (e *ending) endsRows(r record, next row) bool {
	if e.afterBreak && next.cells == nil && hasLetter(r.cells[0]) && !slices.ContainsFunc(r.cells, isNumber) {
		return true
	}
	isNewText := e.columns[0].kind != numbers && strings.Contains(r.cells[0], ": ") && next.cells != nil &&
		!e.isKnownLabel(r, 0, next.cells)
	return (next.fault != nil || e.afterBreak || r.used() == 1 || isNewText) && isNote(r)
}

// isSummary holds for a row of totals or means. A label alone does not make one, for it may be a value.
// Totals that add up under their label are marked as no data, wherever they stand.
func (e *ending) isSummary(r record, next *row) bool {
	isFirstGap := func(c *column) bool { return math.IsNaN(c.cell(next.cells)) && e.sums[c.position-1].n == e.summed }
	lacksName := r.cells[0] == "" && !e.columns[0].isQuantity()
	switch label, cells := summaryLabel(r), next.cells; {
	case cells == nil:
		return label != noLabel
	case label == totalLabel && e.sums.most(cells, columnSum.isSumOrSubtotal),
		lacksName && e.sums.every(cells, columnSum.isSumOrSubtotal):
		for j := range e.sums {
			e.sums[j].atSubtotal = e.sums[j].all
		}
		next.isFiller, next.fault = true, &fault{cause: fmt.Sprintf("line %d is a row of totals", r.line)}
		e.notes.list("skipped as totals or notes", r.String())
		return true
	case label == noLabel:
		return e.sums.areTotals(cells) || (lacksName || e.afterBreak) && e.sums.every(cells, columnSum.isMean)
	case e.isKnownLabel(r, firstWord(r), cells):
		return false
	case label == statisticLabel:
		return slices.ContainsFunc(e.held, func(held heldRow) bool { return held.text != "" })
	case next.fault != nil || slices.ContainsFunc(e.columns, isFirstGap) || e.sums.areTotals(cells):
		return true
	case label == totalLabel:
		larger, _ := e.sums.count(cells, columnSum.isOutgrownBy)
		return larger > 0 || !slices.ContainsFunc(e.columns, (*column).isQuantity)
	default:
		return e.sums.most(cells, columnSum.isMean)
	}
}

// isKnownLabel holds if a row's j-th cell is a category that an earlier row or the training data has.
func (e *ending) isKnownLabel(r record, j int, cells []float64) bool {
	c := e.columns[j]
	return c.isCategory() && !c.isCountless && !math.IsNaN(c.cell(cells)) && c.levels[int(c.cell(cells))].line < r.line
}

// release passes on the first n rows that are held, forgets the others, and passes on any next row.
func (e *ending) release(n int, next ...row) error {
	if len(e.held) > 0 {
		next, e.held = append(mapped(e.held[:n], func(held heldRow) row { return held.row }), next...), nil
	}
	for _, r := range next {
		if r.fault == nil && !r.isFiller {
			e.sums.add(r.cells)
			e.summed++
		}
		if err := e.visit(r); err != nil {
			return err
		}
	}
	return nil
}

// finish passes on the rows of empty cells that come right after the last row, and leaves out the rest.
func (e *ending) finish() error {
	rows := 0
	for i, held := range e.held {
		if held.text != "" && !held.isFiller {
			e.notes.list("skipped as totals or notes", held.text)
		} else if i == rows && held.text == "" && !held.isBlankLine {
			rows++
		}
	}
	return e.release(rows)
}
