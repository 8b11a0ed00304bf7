package dataset

import (
	"fmt"
	"maps"
	"math"
	"slices"
)

// Target says how the target becomes a network's output: the number of one of
// Classes, or (value − Mean) / Deviation.
type Target struct {
	Column    string   `json:"column"`
	Classes   []string `json:"classes,omitempty"`
	Mean      *float64 `json:"mean,omitempty"`
	Deviation *float64 `json:"deviation,omitempty"`

	classOf map[float64]int // for classes that are numbers
}

// targets gives the target's cell in each of the rows, as a category's place or a number.
func (d *Data) targets(rows []int) []float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		if values[i] = d.targetCells[row]; d.target.kind == category {
			values[i] = float64(d.target.categoryOf[int(values[i])])
		}
	}
	return values
}

// distinctTargets lists the target's values in order, or is nil if they pass maxLevels.
func (d *Data) distinctTargets() []float64 {
	seen := map[float64]bool{}
	for _, value := range d.targets(d.usable) {
		if seen[value] = true; len(seen) > maxLevels {
			return nil
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// LooksLikeClasses guesses whether the target is a class or a quantity, and says why.
func (d *Data) LooksLikeClasses() (classes bool, because string) {
	if d.target.kind == category {
		return true, "it holds categories"
	}
	const fewValues, rowsEach = 10, 5
	values := d.distinctTargets()
	n := len(values)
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
	t := Target{Column: d.target.title(), Classes: d.target.categories}
	if d.target.kind == numbers {
		values := d.distinctTargets()
		if values == nil {
			return t, fmt.Errorf("the target, %v, has more than the limit of %d classes", d.target.column, maxLevels)
		}
		t.classOf = make(map[float64]int, len(values))
		for class, value := range values {
			t.Classes, t.classOf[value] = append(t.Classes, formatNumber(value)), class
		}
	}
	if len(t.Classes) < 2 {
		return t, d.constantTarget()
	}
	return t, nil
}

func (d *Data) constantTarget() error {
	return fmt.Errorf("the target, %v, has one value in every training row, so there is nothing to learn", d.target.column)
}

// numberTarget standardises the target. Two categories count as 0 and 1.
func (d *Data) numberTarget() (Target, error) {
	t := Target{Column: d.target.title(), Classes: d.target.categories}
	if n := len(t.Classes); n > 2 {
		return t, fmt.Errorf("the target, %v, has %d classes (%s), where numbers or two classes are needed",
			d.target.column, n, quoteSome(t.Classes))
	}
	values := d.targets(d.rows)
	low := slices.Min(values)
	span := slices.Max(values) - low
	if d.isConstant(low, slices.Max(values)) {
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
		return t, errRange(d.target.column)
	}
	return t, nil
}

// standardise leaves a class number as it is.
func (t Target) standardise(value float64) float64 {
	if t.Mean == nil {
		return value
	}
	return (value - *t.Mean) / *t.Deviation
}

// encode turns a value of Data.targets into the network's target.
func (t Target) encode(value float64, isCategory bool) (float64, bool) {
	switch {
	case isCategory && value == unknown:
		return 0, false
	case t.Mean != nil:
		return t.standardise(value), true
	case isCategory:
		return value, true
	}
	class, ok := t.classOf[value]
	return float64(class), ok
}
