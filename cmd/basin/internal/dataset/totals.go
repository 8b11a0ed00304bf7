package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// label is what a row's first word may announce.
type label int

const (
	noLabel label = iota
	totalLabel
	meanLabel
	statisticLabel // which counts only under a total or a mean
)

var labelWords = map[label][]string{
	totalLabel:     {"totals", "totale", "totaal", "sum", "summe", "gesamt"},
	meanLabel:      {"mean", "average", "avg", "overall", "all", "mittelwert", "durchschnitt", "moyenne", "promedio"},
	statisticLabel: {"sd", "std", "stdev", "std dev", "median", "min", "minimum", "max", "maximum", "count"},
}

// firstWord is the place of a record's first cell that is neither empty nor starts as a number does, or -1.
func firstWord(r record) int {
	return slices.IndexFunc(r.cells, func(cell string) bool {
		cell = strings.TrimLeft(cell, " ")
		return cell != "" && cell[0] > '9'
	})
}

func summaryLabel(r record) label {
	if j := firstWord(r); j >= 0 {
		return labelOf(r.cells[j])
	}
	return noLabel
}

func labelOf(cell string) label {
	text := strings.Trim(cell, ": ")
	// Also "Subtotal" and "North total".
	endsIn := func(word string) bool { return strings.EqualFold(text[max(0, len(text)-len(word)):], word) }
	if endsIn("total") || endsIn("ergebnis") || strings.HasPrefix(text, "Total ") {
		return totalLabel
	}
	isText := func(word string) bool { return len(word) == len(text) && strings.EqualFold(word, text) }
	for l := totalLabel; l <= statisticLabel; l++ {
		if slices.ContainsFunc(labelWords[l], isText) {
			return l
		}
	}
	return noLabel
}

// sums are those of each column, over some rows of data.
type sums []columnSum

type columnSum struct {
	all, atSubtotal float64
	largest         float64 // in size; it stays 0 in a column of codes
	n               int
	isCode          bool // a category or a date
}

func newSums(columns []*column) sums {
	return mapped(columns, func(c *column) columnSum { return columnSum{isCode: c.kind != undecided && !c.isQuantity()} })
}

func (s sums) add(cells []float64) {
	for j, value := range cells {
		if c := &s[j]; !math.IsNaN(value) {
			c.all, c.n = c.all+value, c.n+1
			if math.Abs(value) > c.largest && !c.isCode {
				c.largest = math.Abs(value)
			}
		}
	}
}

// count gives how many of a row's numbers pass a test, and how many it has.
func (s sums) count(cells []float64, test func(columnSum, float64) bool) (passing, all int) {
	for j, value := range cells {
		if s[j].largest > 0 && !math.IsNaN(value) {
			all++
			if test(s[j], value) {
				passing++
			}
		}
	}
	return passing, all
}

func (s sums) most(cells []float64, test func(columnSum, float64) bool) bool {
	passing, all := s.count(cells, test)
	return 2*passing > all
}

// every needs two numbers, since one may pass by chance.
func (s sums) every(cells []float64, test func(columnSum, float64) bool) bool {
	passing, all := s.count(cells, test)
	return passing == all && all > 1
}

// areTotals judges a row without a label: one number is plainly a sum, and most are sums or means.
func (s sums) areTotals(cells []float64) bool {
	const fewestRows, beyondDoubling = 4, 2.1
	for j, value := range cells {
		c := &s[j]
		if math.Abs(value) > beyondDoubling*c.largest && c.largest > 0 && c.n >= fewestRows && c.isSum(value) {
			return s.most(cells, func(c columnSum, value float64) bool { return c.isSum(value) || c.isMean(value) })
		}
	}
	return false
}

// startsWithTotals judges the first row that is held by all the others, of which a sample may have too few.
func (t *table) startsWithTotals() bool {
	first, below := t.row(0, nil), newSums(t.columns)
	for i := 1; i < t.rows; i++ {
		below.add(t.row(i, nil))
		if i == fewestSampleRows {
			if larger, _ := below.count(first, columnSum.isOutgrownBy); larger == 0 {
				return false
			}
		}
	}
	return below.areTotals(first)
}

// marginTest gives a test for rows of a category such as Total, wherever they stand, if they add up to all the others.
func (t *table) marginTest() func(cells []float64) bool {
	var tests []func([]float64) bool
	for _, c := range filter(t.columns, func(c *column) bool { return c.isCategory() && !c.Exact }) {
		total := slices.IndexFunc(c.levels, func(l level) bool { return labelOf(l.text) == totalLabel })
		if total < 0 {
			continue
		}
		isMargin := func(cells []float64) bool { return c.cell(cells) == float64(total) }
		margins, parts := newSums(t.columns), newSums(t.columns)
		t.everyRow(func(_ int, cells []float64) {
			if isMargin(cells) {
				margins.add(cells)
			} else {
				parts.add(cells)
			}
		})
		for j, margin := range margins {
			if margin.largest > 0 && 2*margin.n <= parts[j].n && parts[j].isSum(margin.all) {
				t.notes.list("skipped as the other rows' totals (--categorical keeps them)",
					fmt.Sprintf("%s in %v", quote(c.levels[total].text), c))
				tests = append(tests, isMargin)
				break
			}
		}
	}
	return func(cells []float64) bool {
		return slices.ContainsFunc(tests, func(test func([]float64) bool) bool { return test(cells) })
	}
}

func isNear(value, sum float64) bool { return sum != 0 && math.Abs(value-sum) <= 0.005*math.Abs(sum) }

func (c columnSum) isSum(value float64) bool { return isNear(value, c.all) }

func (c columnSum) isSumOrSubtotal(value float64) bool {
	return c.n > 1 && (c.isSum(value) || isNear(value, c.all-c.atSubtotal))
}

// isOutgrownBy holds for a value well above any in the column.
func (c columnSum) isOutgrownBy(value float64) bool {
	return c.n > 1 && math.Abs(value) > 1.5*c.largest
}

// isMean allows for rounding to the digits that the value has.
func (c columnSum) isMean(value float64) bool {
	_, decimals, _ := strings.Cut(formatNumber(value), ".")
	rounding := max(0.51*math.Pow10(-len(decimals)), 1e-9*c.largest)
	return c.n > 1 && math.Abs(value-c.all/float64(c.n)) <= min(rounding, c.largest/20)
}
