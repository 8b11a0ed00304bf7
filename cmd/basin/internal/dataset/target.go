package dataset

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// Target says how the target becomes a network's output: the number of one of
// Classes, or (value − Mean) / Deviation.
type Target struct {
	Column    string   `json:"column"`
	Classes   []string `json:"classes,omitempty"`
	Mean      *float64 `json:"mean,omitempty"`
	Deviation *float64 `json:"deviation,omitempty"`
}

// numerals are how the fractions in a target of numbers were written. As classes, 1.1 and 1.10 may be two.
type numerals struct {
	firstNumerals map[float64]string // nil once there is nothing more to find
	twin          level              // the first that has an earlier one's value
}

func (n *numerals) seeNumeral(cell string, value float64, line int) {
	if value == math.Trunc(value) || math.IsNaN(value) {
		return
	}
	switch first, isKnown := n.firstNumerals[value]; {
	case isKnown && first != trimBlanks(cell):
		n.firstNumerals, n.twin = nil, level{text: trimBlanks(cell), line: line}
	case len(n.firstNumerals) > maxLevels:
		n.firstNumerals = nil
	case !isKnown:
		n.firstNumerals[value] = strings.Clone(trimBlanks(cell))
	}
}

// distinctTargets lists the target's values in the rows, in order, or is nil if they pass maxLevels.
func (d *Data) distinctTargets(rows []int) []float64 {
	seen := map[uint64]float64{} // by their bits, which are far quicker to hash
	for _, row := range rows {
		value := d.target.value(d.targetCells[row])
		if seen[math.Float64bits(value)] = value; len(seen) > maxLevels {
			return nil
		}
	}
	return slices.Compact(slices.Sorted(maps.Values(seen))) // -0 is 0
}

// LooksLikeClasses guesses whether the target is a class or a quantity, and says why.
func (d *Data) LooksLikeClasses() (classes bool, because string) {
	if d.target.kind == category {
		return true, "it holds categories"
	}
	const fewValues, rowsEach = 10, 5
	values, n := d.targetValues, len(d.targetValues)
	switch {
	case n == 0 || slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) }):
		return false, "it holds numbers that are not all whole, or very many"
	case n == 2, n <= fewValues && rowsEach*n <= len(d.usable):
		return true, fmt.Sprintf("it holds only %d different whole numbers", n)
	case (values[0] == 0 || values[0] == 1) && values[n-1] == values[0]+float64(n-1) && rowsEach*n <= len(d.usable):
		return true, fmt.Sprintf("it holds every whole number from %v to %v", values[0], values[n-1])
	}
	return false, fmt.Sprintf("it holds %d different numbers", n)
}

// classTarget lists the classes of all the file's usable rows, so that a
// held-out row's class is always among them.
func (d *Data) classTarget() (Target, error) {
	t := Target{Column: d.target.title(), Classes: d.target.categories.names}
	if d.target.kind == numbers {
		if d.targetValues == nil {
			return t, fmt.Errorf("the target, %v, has more than the limit of %d classes", d.target, maxLevels)
		}
		if c := d.target; c.twin.text != "" {
			cause := fmt.Sprintf("line %d, %v: %s may be a class of its own, or the number that an earlier row spells otherwise",
				c.twin.line, c, quote(c.twin.text))
			return t, refuse(cause, flag("categorical", c.reference), flag("numeric", c.reference))
		}
		for _, value := range d.targetValues {
			if math.Abs(value) >= 1<<53 && !d.target.isDeclared {
				return t, fmt.Errorf("the classes of %v have more digits than float64 keeps: renumber them", d.target)
			}
			t.Classes = append(t.Classes, formatNumber(value))
		}
	}
	if len(t.Classes) < 2 {
		return t, d.constantTarget()
	}
	return t, nil
}

func (d *Data) constantTarget() error {
	return fmt.Errorf("the target, %v, has one value in every training row, so there is nothing to learn", d.target)
}

// numberTarget standardises the target. Two categories count as 0 and 1.
func (d *Data) numberTarget() (Target, error) {
	t := Target{Column: d.target.title(), Classes: d.target.categories.names}
	if n := len(t.Classes); n > 2 {
		return t, fmt.Errorf("the target, %v, has %d classes (%s), where numbers or two classes are needed",
			d.target, n, quoteSome(t.Classes))
	}
	values := mapped(d.subset, func(row int) float64 { return d.target.value(d.targetCells[row]) })
	low := slices.Min(values)
	span := slices.Max(values) - low
	if isConstant(low, slices.Max(values)) {
		return t, d.constantTarget()
	}
	// Sums over [0,1] neither overflow nor lose the spread of 1e9 + {0, 1}.
	// The conversions forbid fused multiply-adds, which some platforms would use.
	var sum, squares float64
	for i, value := range values {
		values[i] = (value - low) / span
		sum += values[i]
	}
	n := float64(len(values))
	centre := sum / n
	for _, value := range values {
		squares += float64((value - centre) * (value - centre))
	}
	t.Mean, t.Deviation = new(low+float64(centre*span)), new(span*math.Sqrt(squares/n))
	if math.IsInf(span, 0) || *t.Deviation == 0 {
		return t, errRange(d.target)
	}
	return t, nil
}

// numberClasses gives the classes' values, which are sorted, or nil unless they are those of a column of numbers.
func (t Target) numberClasses() (values []float64) {
	for _, name := range t.Classes {
		value, _ := parsePlain(name, decimalPoint)
		if values = append(values, value); t.Mean != nil || formatNumber(value) != name {
			return nil
		}
	}
	return values
}

// encoder gives the function from a value of column c to the network's target, which is NaN for a class that t lacks.
func (t Target) encoder(c *column) func(value float64) float64 {
	classes := t.numberClasses()
	return func(value float64) float64 {
		switch {
		case c.kind == category && value < 0:
			return math.NaN()
		case t.Mean != nil:
			return (value - *t.Mean) / *t.Deviation
		case c.kind == category:
			return value
		}
		if class, ok := slices.BinarySearch(classes, value); ok {
			return float64(class)
		}
		return math.NaN()
	}
}

// encodeTargets gives the network's target for each row.
func encodeTargets[T float32 | float64](d *Data, t Target) ([]T, error) {
	values, encode := make([]T, d.Len()), t.encoder(d.target)
	for i, row := range d.subset {
		value := d.target.value(d.targetCells[row])
		values[i] = T(encode(value))
		if !math.IsNaN(float64(values[i])) {
			continue
		}
		where, class := fmt.Sprint("row ", row+1), formatNumber(value)
		if d.target.kind == category {
			l := d.target.levels[int(d.targetCells[row])]
			where, class = fmt.Sprint("line ", l.line), l.text
		}
		return nil, fmt.Errorf("%s, %v: the training data has no class %s; "+
			"correct it, or drop such rows with --missing=%[3]s", where, d.target, quote(class))
	}
	return values, nil
}
