package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// The reasons for which a column is left out, as the notes give them.
const (
	valueless = "left out for having no values"
	indexing  = "left out as row names, or as row numbers with no name"
	unique    = "left out as text that differs in most rows, as names and dates do (--categorical keeps it)"
)

var countless = fmt.Sprintf("left out as text with over %d different values", maxLevels)

// chooseFeatures takes every column but the target and those that would teach a network nothing.
func (t *table) chooseFeatures() error {
	values := make([]int, len(t.columns)) // that are not missing
	t.everyRow(func(_ int, cells []float64) {
		for j, value := range cells {
			if !math.IsNaN(value) {
				values[j]++
			}
		}
	})
	firstNamed := slices.IndexFunc(t.columns, func(c *column) bool { return c.name != "" })
	for j, c := range t.columns {
		switch {
		case c == t.target:
		case c.leftOutAs == countless && c.Exact:
			return fmt.Errorf("%v has more than the limit of %d different values: leave it out with --ignore %d", c, maxLevels, c.position)
		case c.kind == ignored:
		case c.kind == category && !c.Exact && mostlyDiffer(len(c.levels), values[j]):
			c.leaveOut(unique)
		case values[j] == 0:
			c.leaveOut(valueless)
		case t.isIndex(c, j < firstNamed, values[j]):
			c.leaveOut(indexing)
		default:
			t.features = append(t.features, c)
			const tooManyForChance = 50
			if whole, different := t.wholeNumbers(c); whole >= tooManyForChance && different == whole {
				t.notes.list("kept, though all different whole numbers, as identifiers are (--ignore leaves it out)", c.String())
			}
		}
		if c.leftOutAs != "" {
			t.notes.list(c.leftOutAs, c.String())
		}
	}
	if len(t.features) == 0 {
		return fmt.Errorf("no column is left to predict from; %s", strings.Join(t.notes.lines(""), "; "))
	}
	return nil
}

func (c *column) leaveOut(as string) {
	c.kind, c.leftOutAs, c.levels, c.spellings = ignored, as, nil, nil
}

// mostlyDiffer reports whether a column has too many different values for them to be categories.
func mostlyDiffer(different, values int) bool {
	const few = 20
	return different > few && 2*different > values
}

// isIndex holds for the columns without a name that pandas and R write before the
// others: names that all differ, or whole numbers, which repeat where tables were joined.
func (t *table) isIndex(c *column, isLeading bool, values int) bool {
	isRenamed := strings.HasPrefix(c.name, "Unnamed: 0") // by pandas, as "...1" is by readr
	if !t.isText || !t.named || !isLeading && !isRenamed && c.name != "...1" {
		return false
	}
	whole, different := t.wholeNumbers(c)
	neverRepeats := whole > 0 && different == whole
	return !c.isDeclared && (c.position == 1 && t.rowNames || len(c.levels) == values || neverRepeats || different > 2)
}

// wholeNumbers counts the first values of a column of delimited text, and the
// different ones among them. Both are 0 unless they are all whole numbers.
func (t *table) wholeNumbers(c *column) (n, different int) {
	seen := map[float64]bool{}
	for i := 0; t.isText && c.kind == numbers && i < t.rows && n < min(sampleRecords, 1<<20/len(t.columns)); i++ {
		if value := c.cell(t.row(i, nil)); value == math.Trunc(value) {
			seen[value], n = true, n+1
		} else if !math.IsNaN(value) {
			return 0, 0
		}
	}
	return n, len(seen)
}
