package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// field is a column in use as a feature or the target.
type field struct {
	*column
	index int // in the table
	// categories are the column's different values, sorted. categoryOf gives
	// each level's place among them, or unknown.
	categories []string
	categoryOf []int
}

const unknown = -1

func (f *field) key(value string) string {
	if f.exact {
		return value
	}
	return valueKey(value)
}

// groupCategories finds the categories of each text column in the complete rows.
func (d *Data) groupCategories(found *notes) {
	fields := slices.DeleteFunc(d.fields(), func(f *field) bool { return f.kind != category })
	if len(fields) == 0 {
		return
	}
	uses := make([][]int, len(fields))
	for k, f := range fields {
		uses[k] = make([]int, len(f.levels))
	}
	d.table.eachRow(d.complete, func(_ int, cells []float64) {
		for k, f := range fields {
			uses[k][int(cells[f.index])]++
		}
	})
	var encoded []string
	for k, f := range fields {
		f.group(uses[k])
		if f != d.target {
			encoded = append(encoded, fmt.Sprintf("%v into %d", f.column, len(f.categories)))
		}
		found.addList(fmt.Sprintf("joined spellings in %v (--categorical keeps them apart)", f.column), f.respellings())
	}
	found.addList("one-hot encoded", encoded)
}

// group makes a category of each set of spellings, named by the one most used.
func (f *field) group(uses []int) {
	commonest := map[string]int{}
	for i, l := range f.levels {
		key := f.key(l.text)
		if best, ok := commonest[key]; uses[i] > 0 && (!ok || uses[i] > uses[best]) {
			commonest[key] = i
		}
	}
	for _, i := range commonest {
		f.categories = append(f.categories, f.levels[i].text)
	}
	slices.SortFunc(f.categories, compareCategories)
	f.mapLevels()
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
	places := make(map[string]int, len(f.categories))
	for place, name := range f.categories {
		places[f.key(name)] = place
	}
	f.categoryOf = make([]int, len(f.levels))
	for i, l := range f.levels {
		place, ok := places[f.key(l.text)]
		if !ok {
			place = unknown
		}
		f.categoryOf[i] = place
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
