package dataset

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// unknown is the place of what is not in a list.
const unknown = -1

// level is one spelling of a category.
type level struct {
	text  string
	line  int // its first
	uses  int // in the rows that were last counted
	place int // among the categories, or unknown
}

// dictionary is the spellings that a column of categories has had.
type dictionary struct {
	// categories are the training data's. They are also the first levels of any other file.
	categories categories
	levels     []level
	cells      map[string]float64 // by spelling
	// isCountless says that the levels passed maxLevels. The last one then stands for all the rest.
	isCountless bool
	// na is the first cell that was taken for missing, and could be a code.
	na level
}

func knownCategories(names []string, exact bool) dictionary {
	d := dictionary{categories: newCategories(names, exact)}
	for place, name := range names {
		d.levels = append(d.levels, level{text: name, place: place})
	}
	return d
}

// readCategory gives the number of a text's level, or NaN if it marks a missing value.
func (c *column) readCategory(raw string, line int) float64 {
	if c.isCountless && c.categories.names == nil {
		return 0 // the column is of no use
	}
	if cell, ok := c.cells[raw]; ok {
		return cell
	}
	if c.cells == nil {
		c.cells = map[string]float64{}
	}
	text := strings.Clone(cleanCell(raw)) // and not a part of its whole line
	cell, isKnown := c.cells[text]
	switch place := c.categories.place(text); {
	case isKnown:
	case c.missing.inText(text):
		cell = math.NaN()
		if c.na.text == "" && strings.EqualFold(text, "na") {
			c.na = level{text: text, line: line}
		}
	case place != unknown:
		cell = float64(place)
	case len(c.levels) < len(c.categories.names)+maxLevels:
		cell, c.levels = float64(len(c.levels)), append(c.levels, level{text: text, line: line, place: unknown})
		c.cells[text] = cell
	default:
		if !c.isCountless {
			c.isCountless, c.levels = true, append(c.levels, level{text: text, line: line, place: unknown})
		}
		return float64(len(c.levels) - 1)
	}
	if len(c.cells) < 2*maxLevels { // a stream must not grow with its file
		c.cells[strings.Clone(raw)] = cell
	}
	return cell
}

// value gives a cell as a number, as a category's place, which may be unknown, or as NaN.
func (c *column) value(cell float64) float64 {
	if c.kind != category || math.IsNaN(cell) {
		return cell
	}
	return float64(c.levels[int(cell)].place)
}

// use counts a cell of a column, if it is a level.
func (c *column) use(cell float64) {
	if c.kind == category && !math.IsNaN(cell) {
		c.levels[int(cell)].uses++
	}
}

func (c *column) usedLevels() []level {
	return filter(c.levels, func(l level) bool { return l.uses > 0 })
}

// checkText reports a level whose bytes are not text.
func (c *column) checkText(l level) error {
	if l.place != unknown || utf8.ValidString(l.text) {
		return nil
	}
	found := notUTF8(l.text)
	found.cause = fmt.Sprintf("line %d, %v: %s", l.line, c, found.cause)
	return found
}

func (t *table) noteUnknownCategories() {
	for _, c := range t.features {
		for _, l := range filter(c.usedLevels(), func(l level) bool { return l.place == unknown }) {
			t.notes.list("encoded as all zeros, since the training data never has them",
				fmt.Sprintf("%s in %v", quote(l.text), c))
		}
	}
}

// innerCapital is in mixed case such as mRNA or AaBb, and in none of lower, title and sentence case.
var innerCapital = regexp.MustCompile(`\pL\p{Lu}`)

// group makes a category of each value's spellings, named by the one most used. Rare spellings are slips. Common ones
// are joined if they are the lower, upper and title case of a word, and not a code.
func (t *table) group(c *column) {
	values := groupBy(categories{exact: c.Exact}.key, c.usedLevels())
	common := map[string][]string{}
	caseIsLoose := false
	for key, value := range values {
		for cased, spellings := range groupBy(casedKey, value) {
			if !isSlip(totalUses(spellings), totalUses(value)) {
				common[key] = append(common[key], cased)
			}
		}
		isMixed := func(text string) bool { return text != strings.ToUpper(text) && innerCapital.MatchString(text) }
		if len(common[key]) < 2 || c.anyCase {
			delete(common, key)
		} else if !slices.ContainsFunc(common[key], isMixed) {
			// Two letters are a word only beside longer ones whose case varies too, as in ja, Ja, nein and Nein.
			common[key], caseIsLoose = nil, caseIsLoose || utf8.RuneCountInString(key) > 2 || key == "no"
		}
	}
	var names []string
	for key, value := range values {
		groups := map[string][]level{"": value}
		if cases, isVaried := common[key]; isVaried && (cases != nil || !caseIsLoose) {
			groups = groupBy(casedKey, value)
		}
		for _, spellings := range groups {
			names = append(names, slices.MaxFunc(spellings, func(a, b level) int { return a.uses - b.uses }).text)
		}
	}
	slices.SortFunc(names, func(a, b string) int {
		if caseIsLoose { // the order must not hang on which case is the commoner
			return cmp.Or(compareCategories(valueKey(a), valueKey(b)), cmp.Compare(a, b))
		}
		return compareCategories(a, b)
	})
	c.categories = newCategories(names, c.Exact)
	for i, l := range c.levels {
		c.levels[i].place = c.categories.place(l.text)
	}
	for _, l := range c.usedLevels() {
		if name := names[max(l.place, 0)]; name != l.text {
			t.notes.list(fmt.Sprintf("joined spellings in %v (--categorical keeps them apart)", c),
				fmt.Sprintf("%s (line %d) as %s", quote(l.text), l.line, quote(name)))
		} else if len(c.categories.places[c.categories.key(l.text)]) > 1 {
			t.notes.list(fmt.Sprintf("kept apart as codes in %v (--any-case joins them)", c), quote(l.text))
		}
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

// categories are a column's different values, in the order of their inputs.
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
		name := c.names[place]
		if len(places) == 1 || name == text || found == unknown && casedKey(name) == casedKey(text) {
			found = place
		}
	}
	return found
}

// compareCategories puts numbers first and in their own order: 9 before 10.
func compareCategories(a, b string) int {
	rank := func(text string) float64 {
		if value, isNumber := parsePlain(text, decimalPoint); isNumber {
			return value
		}
		return math.Inf(1)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}
