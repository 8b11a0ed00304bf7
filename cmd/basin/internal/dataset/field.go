package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// field is a column in use as a feature or the target.
type field struct {
	*column
	index int // in the table
	gaps  int // missing values, in the rows that have a target
	// categories are the column's different values, sorted. categoryOf gives
	// each level's place among them, or unknown.
	categories []string
	categoryOf []int
}

const unknown = -1

// value gives the field's cell of a row as a number, a category's place or NaN.
func (f *field) value(cells []float64) float64 {
	value := cells[f.index]
	if f.kind != category || math.IsNaN(value) {
		return value
	}
	return float64(f.categoryOf[int(value)])
}

// groupCategories finds the categories that those fields that are text have in the usable rows.
func (d *Data) groupCategories(found *notes, fields ...*field) {
	fields = slices.DeleteFunc(fields, func(f *field) bool { return f.kind != category })
	if len(fields) == 0 {
		return
	}
	uses := make([][]int, len(fields))
	for k, f := range fields {
		uses[k] = make([]int, len(f.levels))
	}
	d.table.eachRow(d.usable, func(_ int, cells []float64) {
		for k, f := range fields {
			if level := cells[f.index]; !math.IsNaN(level) {
				uses[k][int(level)]++
			}
		}
	})
	var encoded []string
	for k, f := range fields {
		apart := f.group(uses[k], f.anyCase || d.flags.isFirstReader())
		if f != d.target {
			encoded = append(encoded, fmt.Sprintf("%v into %d", f.column, len(f.categories)))
		}
		found.addList(fmt.Sprintf("joined spellings in %v (--categorical keeps them apart)", f.column), f.respellings())
		found.addList(fmt.Sprintf("kept apart in %v, as too common to be slips of letter case (--any-case joins them)", f.column), apart)
	}
	found.addList("one-hot encoded", encoded)
}

// spellings is the levels that share a key.
type spellings struct {
	levels          []int
	commonest, uses int
}

func (f *field) groupBy(key func(string) string, levels, uses []int) (groups []*spellings) {
	byKey := map[string]*spellings{}
	for _, i := range levels {
		k := key(f.levels[i].text)
		if byKey[k] == nil {
			byKey[k] = &spellings{commonest: i}
			groups = append(groups, byKey[k])
		}
		g := byKey[k]
		if g.levels, g.uses = append(g.levels, i), g.uses+uses[i]; uses[i] > uses[g.commonest] {
			g.commonest = i
		}
	}
	return groups
}

// group makes a category of each set of spellings, named by the one most used.
// Where two letter cases are both common, case is meant: it lists those.
func (f *field) group(uses []int, anyCase bool) (apart []string) {
	f.categories = nil
	used := slices.DeleteFunc(sequence(0, len(f.levels)), func(i int) bool { return uses[i] == 0 })
	for _, value := range f.groupBy(categoryKey(f.exact), used, uses) {
		cases := f.groupBy(casedKey, value.levels, uses)
		common := slices.DeleteFunc(slices.Clone(cases), func(c *spellings) bool { return isSlip(c.uses, value.uses) })
		if anyCase || len(common) < 2 {
			f.categories = append(f.categories, f.levels[value.commonest].text)
			continue
		}
		for _, c := range cases {
			name := f.levels[c.commonest].text
			f.categories, apart = append(f.categories, name), append(apart, quote(name))
		}
	}
	slices.SortFunc(f.categories, compareCategories)
	f.mapLevels()
	return apart
}

// isSlip holds for a spelling that is rare among all of its value's: 1 in 2, 3 in 20, 7 in 100, and then a twentieth.
func isSlip(uses, all int) bool { return uses <= all/(2*uses) || uses <= all/20 }

// categoryKey is equal for what may be spellings of one category.
func categoryKey(exact bool) func(string) string {
	if exact {
		return func(value string) string { return value }
	}
	return valueKey
}

// categoryIndex finds the category of a spelling.
type categoryIndex struct {
	categories []string
	key        func(string) string
	places     map[string][]int
}

func newCategoryIndex(categories []string, exact bool) categoryIndex {
	index := categoryIndex{categories, categoryKey(exact), make(map[string][]int, len(categories))}
	for place, name := range categories {
		index.places[index.key(name)] = append(index.places[index.key(name)], place)
	}
	return index
}

// place may be unknown.
func (c categoryIndex) place(text string) int {
	places := c.places[c.key(text)]
	if len(places) == 1 {
		return places[0]
	}
	found := unknown
	for _, place := range places {
		if name := c.categories[place]; name == text || found == unknown && casedKey(name) == casedKey(text) {
			found = place
		}
	}
	return found
}

// compareCategories puts numbers first and in their own order: 9 before 10.
func compareCategories(a, b string) int {
	x, aIsNumber := parsePlain([]byte(a), decimalPoint)
	y, bIsNumber := parsePlain([]byte(b), decimalPoint)
	switch {
	case aIsNumber && bIsNumber:
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
	case aIsNumber:
		return -1
	case bIsNumber:
		return 1
	}
	return cmp.Compare(a, b)
}

func (f *field) mapLevels() {
	index := newCategoryIndex(f.categories, f.exact)
	f.categoryOf = make([]int, len(f.levels))
	for i, l := range f.levels {
		f.categoryOf[i] = index.place(l.text)
	}
}

func (f *field) respellings() []string {
	var changes []string
	for i, l := range f.levels {
		if place := f.categoryOf[i]; place != unknown && f.categories[place] != l.text {
			changes = append(changes, fmt.Sprintf("%s (line %d) as %s", quote(l.text), l.line, quote(f.categories[place])))
		}
	}
	return changes
}

func formatNumber(value float64) string {
	if value == 0 {
		return "0" // and not -0
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}
