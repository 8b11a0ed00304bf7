package dataset

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
)

// unknown is the place of what is not in a list.
const unknown = -1

// level is one spelling of a category.
type level struct {
	text string
	line int // its first
	uses int // in the rows that are kept
}

// readCategory gives the cell for a text: NaN if it marks a missing value, and otherwise
// the number of its level. Where the categories are the training data's, the cell is the
// text's place among them. Only a text that has none is then a level, and its cell is −1 − that.
func (t *table) readCategory(c *column, text string, line int) float64 {
	if cell, ok := c.spellings[text]; ok {
		return cell
	}
	var cell float64
	switch place := c.categories.place(text); {
	case c.missing.inText(text):
		cell = math.NaN()
	case place != unknown:
		cell = float64(place)
	case t.how.like != nil:
		if c != t.target {
			t.notes.list("encoded as all zeros, since the training data never has them", fmt.Sprintf("%s in %v", quote(text), c))
		}
		c.levels = append(c.levels[:min(len(c.levels), maxLevels)], level{text: text, line: line})
		cell = -float64(len(c.levels))
	case len(c.levels) == maxLevels:
		c.leaveOut(countless)
		return 0
	default:
		cell, c.levels = float64(len(c.levels)), append(c.levels, level{text: text, line: line})
	}
	if t.how.like == nil || len(c.spellings) < maxLevels { // a stream must not grow with its file
		c.remember(text, cell)
	}
	return cell
}

func (c *column) remember(spelling string, cell float64) {
	if c.spellings == nil {
		c.spellings = map[string]float64{}
	}
	c.spellings[spelling] = cell
}

// value gives a cell as a number, as a category's place, which is negative if there is none, or as NaN.
func (c *column) value(cell float64) float64 {
	if c.categoryOf == nil || math.IsNaN(cell) {
		return cell
	}
	return float64(c.categoryOf[int(cell)])
}

// groupCategories finds the categories that the columns of text have in the usable rows.
func (d *Data) groupCategories() {
	text := slices.DeleteFunc(slices.Clone(d.features), func(c *column) bool { return c.kind != category })
	if len(text) > 0 {
		d.eachRow(d.usable, func(_ int, cells []float64) {
			for _, c := range text {
				if cell := c.cell(cells); !math.IsNaN(cell) {
					c.levels[int(cell)].uses++
				}
			}
		})
	}
	for _, c := range text {
		c.group()
		d.noteSpellings(c)
		d.notes.list("one-hot encoded", fmt.Sprintf("%v into %d", c, len(c.categories.names)))
	}
	d.groupTarget()
	d.noteSpellings(d.target)
}

func (d *Data) groupTarget() {
	if c := d.target; c.kind == category {
		for i := range c.levels {
			c.levels[i].uses = 0
		}
		for _, row := range d.usable {
			c.levels[int(d.targetCells[row])].uses++
		}
		c.group()
	}
	d.targetValues = d.distinctTargets(d.usable)
}

// group makes a category of each value's spellings, named by the one most used.
// Where two letter cases are both common, case is meant, and each is a category.
func (c *column) group() {
	var names []string
	used := slices.DeleteFunc(slices.Clone(c.levels), func(l level) bool { return l.uses == 0 })
	for _, value := range groupBy(categories{exact: c.Exact}.key, used) {
		cases, common := groupBy(casedKey, value), 0
		for _, spellings := range cases {
			if !isSlip(totalUses(spellings), totalUses(value)) {
				common++
			}
		}
		if c.anyCase || common < 2 {
			cases = map[string][]level{"": value}
		}
		for _, spellings := range cases {
			names = append(names, slices.MaxFunc(spellings, func(a, b level) int { return a.uses - b.uses }).text)
		}
	}
	slices.SortFunc(names, compareCategories)
	c.categories, c.categoryOf = newCategories(names, c.Exact), make([]int, len(c.levels))
	for i, l := range c.levels {
		c.categoryOf[i] = c.categories.place(l.text)
	}
}

func groupBy(key func(string) string, levels []level) map[string][]level {
	groups := map[string][]level{}
	for _, l := range levels {
		groups[key(l.text)] = append(groups[key(l.text)], l)
	}
	return groups
}

func totalUses(levels []level) (n int) {
	for _, l := range levels {
		n += l.uses
	}
	return n
}

// isSlip holds for a spelling that is rare among all of its value's: 1 in 2, 3 in 20, 7 in 100, and then a twentieth.
func isSlip(uses, all int) bool { return uses <= all/(2*uses) || uses <= all/20 }

func (t *table) noteSpellings(c *column) {
	for i, l := range c.levels {
		switch place := c.categoryOf[i]; {
		case place == unknown || l.uses == 0:
		case c.categories.names[place] != l.text:
			t.notes.list(fmt.Sprintf("joined spellings in %v (--categorical keeps them apart)", c),
				fmt.Sprintf("%s (line %d) as %s", quote(l.text), l.line, quote(c.categories.names[place])))
		case len(c.categories.places[c.categories.key(l.text)]) > 1:
			t.notes.list(fmt.Sprintf("kept apart in %v, as too common to be slips of letter case (--any-case joins them)", c), quote(l.text))
		}
	}
}

// categories are a column's different values, sorted.
type categories struct {
	names  []string
	exact  bool
	places map[string][]int // by key
}

func newCategories(names []string, exact bool) categories {
	c := categories{names, exact, make(map[string][]int, len(names))}
	for place, name := range names {
		c.places[c.key(name)] = append(c.places[c.key(name)], place)
	}
	return c
}

// key is equal for what may be spellings of one category.
func (c categories) key(text string) string {
	if c.exact {
		return text
	}
	return valueKey(text)
}

// zeroDecimals is what pandas adds to whole numbers in a column that has gaps.
var zeroDecimals = regexp.MustCompile(`^(-?\d+)[.,]0+$`)

// place finds the category of a spelling. It may be unknown.
func (c categories) place(text string) int {
	if c.names == nil {
		return unknown
	}
	places, found := c.places[c.key(text)], unknown
	if places == nil {
		places = c.places[zeroDecimals.ReplaceAllString(text, "$1")]
	}
	for _, place := range places {
		if name := c.names[place]; len(places) == 1 || name == text || found == unknown && casedKey(name) == casedKey(text) {
			found = place
		}
	}
	return found
}

// compareCategories puts numbers first and in their own order: 9 before 10.
func compareCategories(a, b string) int {
	rank := func(text string) float64 {
		if value, isNumber := parsePlain([]byte(text), decimalPoint); isNumber {
			return value
		}
		return math.Inf(1)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}

func formatNumber(value float64) string {
	if value == 0 {
		return "0" // and not -0
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}
