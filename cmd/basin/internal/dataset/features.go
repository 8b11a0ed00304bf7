package dataset

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// The values of --gaps.
const (
	dropGaps = "drop"
	fillGaps = "fill"
)

// chooseFeatures takes every column but the target and those that would teach a network nothing.
func (t *table) chooseFeatures() error {
	values := make([]int, len(t.columns)) // that are not missing
	t.everyRow(func(_ int, cells []float64) {
		for j, value := range cells {
			if !math.IsNaN(value) {
				values[j]++
				t.columns[j].use(value)
			}
		}
	})
	for j, c := range t.columns {
		leftOut := ""
		switch {
		case c == t.target || c.kind == ignored:
			continue
		case c.isCountless && c.Exact:
			cause := fmt.Sprintf("%v has more than the limit of %d different values", c, maxLevels)
			return refuse(cause, flag("ignore", c.reference))
		case c.isCountless:
			leftOut = fmt.Sprintf("as text with over %d different values", maxLevels)
		case !c.Exact && mostlyDiffer(len(c.usedLevels()), values[j]):
			leftOut = "as text that differs in most rows, as names do (--categorical keeps it)"
		case values[j] == 0:
			leftOut = "for having no values"
		case t.holdsRowNames(c, values[j]):
			leftOut = "as row names, or as row numbers with no name"
		case t.mayHoldIdentifiers(c):
			t.notes.list("kept, though all different whole numbers, as identifiers are (--ignore leaves it out)",
				c.String())
		}
		if leftOut == "" {
			t.features = append(t.features, c)
		} else {
			c.kind = ignored
			t.notes.list("left out "+leftOut, c.String())
		}
	}
	if len(t.features) == 0 {
		return errors.New("no column is left to predict from" + strings.Join(t.notes.lines("; "), ""))
	}
	return nil
}

// mostlyDiffer reports whether a column has too many different values for them to be categories.
func mostlyDiffer(different, values int) bool {
	return different > 20 && 2*different > values || different >= 5 && 10*different >= 9*values
}

// isIndexName holds for the columns without a name that pandas and R write before the others,
// and for what pandas and readr call those when they read them.
func (t *table) isIndexName(c *column) bool {
	return t.isText && (c.position <= t.unnamedColumns || strings.HasPrefix(c.name, "Unnamed: 0") || c.name == "...1")
}

// holdsRowNames holds for an index of names that all differ, or of numbers, which repeat where tables were joined.
func (t *table) holdsRowNames(c *column, values int) bool {
	if !t.isIndexName(c) || c.isDeclared || c.Unit == DateUnit {
		return false
	}
	whole, different := t.wholeNumbers(c)
	return c.position == 1 && t.rowNames || len(c.usedLevels()) == values || whole > 0 && different >= min(whole, 3)
}

func (t *table) mayHoldIdentifiers(c *column) bool {
	const tooManyForChance = 50
	whole, different := t.wholeNumbers(c)
	return whole >= tooManyForChance && different == whole
}

// wholeNumbers counts the first values of a column of delimited text, and the
// different ones among them. Both are 0 unless they are all whole numbers.
func (t *table) wholeNumbers(c *column) (n, different int) {
	seen := map[float64]bool{}
	for i := 0; t.isText && c.isQuantity() && i < t.rows && n < min(sampleRows, 1<<20/len(t.columns)); i++ {
		if value := c.cell(t.row(i, nil)); value == math.Trunc(value) {
			seen[value], n = true, n+1
		} else if !math.IsNaN(value) {
			return 0, 0
		}
	}
	return n, len(seen)
}

// chooseRows keeps the rows with a target, and of those only the complete ones if gaps are dropped.
func (d *Data) chooseRows(drops bool) (err error) {
	d.usable = make([]int, 0, d.rows)
	countGap := func(c *column, cell float64, row int) {
		if math.IsInf(cell, 0) && err == nil {
			err = fmt.Errorf("row %d, %v: the value is infinite; make it NaN, which is a missing value", row+1, c)
		}
		c.gaps++
	}
	isMargin, margins := d.marginTest(), 0
	d.everyRow(func(row int, cells []float64) {
		if isMargin(cells) {
			margins++
			return
		}
		if !isFinite(d.targetCells[row]) {
			countGap(d.target, d.targetCells[row], row)
			return
		}
		isComplete := true
		for _, c := range d.features {
			if !isFinite(c.cell(cells)) {
				countGap(c, c.cell(cells), row)
				isComplete = false
			}
		}
		if isComplete || !drops {
			d.usable = append(d.usable, row)
		}
	})
	if err != nil {
		return err
	}
	gaps, dropped, advice := describeGaps(d.features), describeGaps([]*column{d.target}), ""
	if !drops {
		d.notes.list("filled gaps with the mean or no category, and marked them (--gaps drop drops the rows)", gaps...)
	} else if len(gaps) > 0 {
		dropped, advice = append(gaps, dropped...), " (--gaps fill keeps those with a target)"
	}
	d.subset = d.usable
	if d.Len() == 0 {
		return errors.New("every row has a missing value" + advice + ": " + joinSome(dropped))
	}
	heading := fmt.Sprintf("dropped %s with missing values, leaving %d", count(d.rows-margins-d.Len(), "row"), d.Len())
	d.notes.list(heading+advice, dropped...)
	return d.countLevels()
}

func isFinite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

func (c *column) hasGaps() bool { return c.gaps > 0 }

func describeGaps(columns []*column) []string {
	describe := func(c *column) string { return fmt.Sprintf("%d in %v", c.gaps, c) }
	return mapped(filter(columns, (*column).hasGaps), describe)
}

func (c *column) isCategory() bool { return c.kind == category }

// countLevels counts the levels in the usable rows, and checks that those are text.
func (d *Data) countLevels() error {
	text := filter(d.features, (*column).isCategory)
	all := append(slices.Clip(text), d.target)
	for _, c := range all {
		for i := range c.levels {
			c.levels[i].uses = 0
		}
	}
	if len(text) > 0 || d.target.isCategory() {
		d.eachRow(d.usable, func(i int, cells []float64) {
			d.target.use(d.targetCells[d.usable[i]])
			for _, c := range text {
				c.use(c.cell(cells))
			}
		})
	}
	for _, c := range all {
		for _, l := range c.usedLevels() {
			if err := c.checkText(l); err != nil {
				return err
			}
		}
	}
	return nil
}

var (
	shortCode = regexp.MustCompile(`^[A-Z]{2,5}$`)
	answer    = regexp.MustCompile(`(?i)^(yes|no|true|false)$`)
	dash      = regexp.MustCompile(`^[-–—.]+$`)
)

// checkClasses stops at a class that may be a missing value, and at a missing value that may be a class.
func (d *Data) checkClasses() error {
	c := d.target
	classes := mapped(c.usedLevels(), func(l level) string { return l.text })
	var doubtful level
	isLikeNA := func(class string) bool {
		return len(class) == 2 && hasLetter(class[:1]) && hasLetter(class[1:]) && !answer.MatchString(class) &&
			class[0]&0x20 == c.na.text[0]&0x20 && class[1]&0x20 == c.na.text[1]&0x20
	}
	isCode := func(class string) bool { return shortCode.MatchString(class) && !answer.MatchString(class) }
	if c.na.text != "" && (slices.ContainsFunc(classes, isLikeNA) || 2*countFunc(classes, isCode) > len(classes)) {
		doubtful = c.na
	}
	// Beside +, a dash is a sign.
	isSign := func(class string) bool { return strings.Trim(class, "+/±") == "" }
	for _, l := range c.usedLevels() {
		if dash.MatchString(l.text) && !c.Exact && !slices.ContainsFunc(classes, isSign) {
			doubtful = l
		}
	}
	isDeclared := func(mark string) bool { return strings.EqualFold(mark, doubtful.text) }
	marks := slices.Concat(c.Missing, c.NotMissing, d.flags.Missing, d.flags.NotMissing)
	if doubtful.text == "" || slices.ContainsFunc(marks, isDeclared) {
		return nil
	}
	cause := fmt.Sprintf("line %d, %v: %s may be a class or a missing value", doubtful.line, c, quote(doubtful.text))
	return refuse(cause, flag("not-missing", c.mark(doubtful.text)), flag("missing", c.mark(doubtful.text)))
}
