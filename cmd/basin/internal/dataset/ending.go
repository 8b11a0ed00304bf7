package dataset

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// label is what a row's first cell may announce.
type label int

const (
	noLabel label = iota
	totalLabel
	meanLabel
)

func summaryLabel(r record) label {
	j := slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })
	if j < 0 || r.cells[j][0] > ' ' && r.cells[j][0] <= '9' {
		return noLabel
	}
	text := strings.Trim(r.cells[j], ": ")
	isText := func(word string) bool { return len(word) == len(text) && strings.EqualFold(word, text) }
	switch {
	case strings.EqualFold(text[max(0, len(text)-len("total")):], "total"), // also "Subtotal" and "North total"
		strings.HasPrefix(text, "Total "),
		slices.ContainsFunc([]string{"totals", "totale", "totaal", "sum", "summe", "gesamt"}, isText):
		return totalLabel
	case slices.ContainsFunc([]string{"mean", "average", "avg"}, isText):
		return meanLabel
	}
	return noLabel
}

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
	sums   []columnSum
	summed int
}

type columnSum struct {
	all, atSubtotal, largest float64
	n                        int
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
		!e.isKnownLabel(r, next.cells)
	return (next.fault != nil || e.afterBreak || r.used() == 1 || isNewText) && isNote(r)
}

// isSummary holds for a row of totals or means. A label alone does not make one, for it may be a value.
// Totals that add up under their label are marked as no data, wherever they stand.
func (e *ending) isSummary(r record, next *row) bool {
	const fewestRows, farLarger, beyondDoubling = 4, 1.5, 2.1
	isFirstGap := func(c *column) bool { return math.IsNaN(c.cell(next.cells)) && e.sums[c.position-1].n == e.summed }
	switch label, cells := summaryLabel(r), next.cells; {
	case cells == nil:
		return label != noLabel
	case label == noLabel:
		return e.summed >= fewestRows && e.exceeds(cells, beyondDoubling) && e.most(cells, isSum)
	case label == totalLabel && e.summed > 1 && (e.most(cells, isSum) || e.most(cells, isSubtotal)):
		for j := range e.sums {
			e.sums[j].atSubtotal = e.sums[j].all
		}
		next.isFiller, next.fault = true, &fault{cause: fmt.Sprintf("line %d is a row of totals", r.line)}
		e.notes.list("skipped as totals or notes", r.String())
		return true
	case e.isKnownLabel(r, cells):
		return false
	case next.fault != nil || slices.ContainsFunc(e.columns, isFirstGap):
		return true
	case label == totalLabel:
		return e.exceeds(cells, farLarger) || !slices.ContainsFunc(e.columns, (*column).isQuantity)
	default:
		return e.summed > 1 && e.most(cells, isMean)
	}
}

// isKnownLabel holds if a row's label is a category that an earlier row or the training data has.
func (e *ending) isKnownLabel(r record, cells []float64) bool {
	c := e.columns[slices.IndexFunc(r.cells, isFilled)]
	return c.isCategory() && !c.isCountless && !math.IsNaN(c.cell(cells)) && c.levels[int(c.cell(cells))].line < r.line
}

func isNear(value, sum float64) bool { return sum != 0 && math.Abs(value-sum) <= 0.005*math.Abs(sum) }

func isSum(value float64, s columnSum) bool { return isNear(value, s.all) }

func isSubtotal(value float64, s columnSum) bool { return isNear(value, s.all-s.atSubtotal) }

// isMean allows for rounding to the digits that the value has.
func isMean(value float64, s columnSum) bool {
	_, decimals, _ := strings.Cut(formatNumber(value), ".")
	rounding := max(0.51*math.Pow10(-len(decimals)), 1e-9*s.largest)
	return math.Abs(value-s.all/float64(s.n)) <= min(rounding, s.largest/20)
}

// most reports whether over half of a row's numbers pass a test.
func (e *ending) most(cells []float64, test func(float64, columnSum) bool) bool {
	counted := filter(e.columns, func(c *column) bool {
		return c.isQuantity() && !math.IsNaN(c.cell(cells)) && e.sums[c.position-1].largest > 0
	})
	passes := func(c *column) bool { return test(c.cell(cells), e.sums[c.position-1]) }
	return 2*countFunc(counted, passes) > len(counted)
}

// exceeds reports whether one of a row's numbers is over some times the largest before it.
func (e *ending) exceeds(cells []float64, times float64) bool {
	for j, value := range cells {
		if math.Abs(value) > times*e.sums[j].largest && e.sums[j].n > 1 && e.columns[j].isQuantity() {
			return true
		}
	}
	return false
}

// release passes on the first n rows that are held, forgets the others, and passes on any next row.
func (e *ending) release(n int, next ...row) error {
	if len(e.held) > 0 {
		next, e.held = append(mapped(e.held[:n], func(held heldRow) row { return held.row }), next...), nil
	}
	for _, r := range next {
		if r.fault == nil && !r.isFiller {
			e.sum(r.cells)
		}
		if err := e.visit(r); err != nil {
			return err
		}
	}
	return nil
}

func (e *ending) sum(cells []float64) {
	e.summed++
	for j, value := range cells {
		if s := &e.sums[j]; !math.IsNaN(value) {
			s.all, s.n = s.all+value, s.n+1
			if math.Abs(value) > s.largest { // faster than max, which minds NaN
				s.largest = math.Abs(value)
			}
		}
	}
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
