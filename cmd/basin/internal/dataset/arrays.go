package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/internal/source"
	"github.com/basin/basin/internal/tensor"
)

// array is a loaded tensor seen as rows: its first dimension × the rest.
type array struct {
	name, description string
	rows, width       int
	values            *tensor.Array
}

// readArrays reads the arrays of a file, or just the one called member, as the
// columns of one table.
func readArrays(f *source.File, member string, flags Flags, like *table) (*table, error) {
	var (
		arrays           []array
		others, unusable []string
		budget           = maxNumbers
	)
	file, err := tensor.List(f)
	if err != nil {
		return nil, err
	}
	err = file.Each(func(t *tensor.Tensor) error {
		cause := whyNoRows(t)
		switch {
		case member != "" && t.Name != member, member == "" && t.Name != "" && slices.Contains(flags.Ignore, t.Name):
			others = append(others, t.Name)
		case cause != nil && t.Name == member, cause != nil && t.Name == flags.Target:
			return cause
		case cause != nil:
			unusable = append(unusable, fmt.Sprintf("%s (%v)", quote(t.Name), cause))
		default:
			a, err := loadArray(t, budget)
			arrays, budget = append(arrays, a), budget-a.rows*a.width
			return err
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(arrays) == 0 && member != "":
		return nil, fmt.Errorf("no array is called %s; the file has %s", quote(member), quoteSome(others))
	case len(arrays) == 0:
		return nil, fmt.Errorf("no array has rows of numbers: %s", joinSome(unusable))
	}
	t, err := joinArrays(arrays, flags.Target)
	if err != nil {
		return nil, err
	}
	t.notes.addList("left out arrays", unusable)
	flags.Ignore = slices.DeleteFunc(slices.Clone(flags.Ignore), func(name string) bool { return slices.Contains(others, name) })
	return t, markArrayColumns(t, flags, like)
}

func whyNoRows(t *tensor.Tensor) error {
	switch {
	case t.Unreadable != nil:
		return t.Unreadable
	case len(t.Shape) == 0:
		return errors.New("this is a single number, not rows of data")
	case t.Len() == 0:
		return fmt.Errorf("this is an empty array, of shape %v", t.Shape)
	}
	return nil
}

func loadArray(t *tensor.Tensor, budget int) (array, error) {
	if t.Len() > int64(budget) {
		return array{}, fmt.Errorf("with the shape %v the data is %w", t.Shape, errTooLarge)
	}
	a := array{name: t.Name, rows: t.Shape[0], width: int(t.Len()) / t.Shape[0]}
	if a.width > maxColumns {
		return a, fmt.Errorf("the shape %v is %w", t.Shape, errTooWide)
	}
	a.description = fmt.Sprintf("%s of shape %v", t.Type, t.Shape)
	if a.name != "" {
		a.description = quote(a.name) + ": " + a.description
	}
	var err error
	a.values, err = t.Load()
	return a, err
}

// joinArrays lays arrays side by side. If one of them is the target, those with
// another number of rows are left out.
func joinArrays(arrays []array, target string) (*table, error) {
	var all, used, leftOut []string
	rows, hasTarget := arrays[0].rows, false
	for _, a := range arrays {
		all = append(all, a.description)
		if a.name != "" && nameKey(a.name) == nameKey(target) {
			rows, hasTarget = a.rows, true
		}
	}
	t, matrices := &table{rows: rows}, 0
	var parts []array
	for _, a := range arrays {
		if a.rows != rows && hasTarget {
			leftOut = append(leftOut, a.description)
			continue
		}
		if a.width > 1 {
			matrices++
		}
		if a.rows != rows || matrices > 1 {
			return nil, fmt.Errorf("cannot tell which arrays belong together (%s): name them as FILE:ARRAY, with --labels FILE:ARRAY, or leave some out with --ignore",
				joinSome(all))
		}
		parts, used = append(parts, a), append(used, a.description)
	}
	if err := t.setArrays(parts); err != nil {
		return nil, err
	}
	t.notes.add(fmt.Sprintf("read %s of %s (%s)", count(rows, "row"), count(len(t.columns), "column"), joinSome(used)))
	t.notes.addList("left out arrays with another number of rows than the target", leftOut)
	return t, nil
}

func (t *table) setArrays(parts []array) error {
	// A lone array's name, such as x_train, says nothing about its columns.
	t.named = len(parts) > 1
	for _, a := range parts {
		if len(t.columns)+a.width > maxColumns {
			return fmt.Errorf("the arrays together are %w", errTooWide)
		}
		for k := range a.width {
			c := &column{position: len(t.columns) + 1, kind: numbers}
			if a.width == 1 {
				c.name = a.name
			} else if t.named {
				c.name = fmt.Sprintf("%s[%d]", a.name, k)
			}
			t.columns = append(t.columns, c)
		}
	}
	t.readRow = func(dst []float64, row int) {
		for _, a := range parts {
			a.values.Decode(dst[:a.width], row*a.width)
			dst = dst[a.width:]
		}
	}
	return nil
}

// markArrayColumns applies the flags that a text table applies while it is read.
func markArrayColumns(t *table, flags Flags, like *table) error {
	if like != nil {
		copyKinds(t, like)
	} else if err := applyColumnFlags(t.columns, flags); err != nil {
		return err
	}
	if missing := newMissingMarks(flags); len(missing.numbers) > 0 {
		t.rewrite(func(cells []float64) {
			for j, value := range cells {
				if missing.isValue(value) {
					cells[j] = math.NaN()
				}
			}
		})
	}
	var codes []int
	for j, c := range t.columns {
		if c.kind == category {
			codes = append(codes, j)
		}
	}
	if len(codes) > 0 {
		t.codesToLevels(codes)
	}
	return nil
}

// rewrite passes each row through change whenever it is read.
func (t *table) rewrite(change func(cells []float64)) {
	read := t.readRow
	t.readRow = func(dst []float64, row int) {
		read(dst, row)
		change(dst)
	}
}

// codesToLevels makes categories of the numbers in the given columns.
func (t *table) codesToLevels(columns []int) {
	indices := make([]map[float64]float64, len(t.columns))
	for _, j := range columns {
		indices[j] = map[float64]float64{}
	}
	t.eachRow(sequence(0, t.rows), func(row int, cells []float64) {
		for _, j := range columns {
			c, code := t.columns[j], cells[j]
			if _, known := indices[j][code]; known || math.IsNaN(code) || c.tooManyLevels {
				continue
			}
			indices[j][code] = float64(len(c.levels))
			if c.levels = append(c.levels, level{formatNumber(code), row + 1}); len(c.levels) > maxLevels {
				c.kind, c.tooManyLevels, c.levels = ignored, true, nil
			}
		}
	})
	t.rewrite(func(cells []float64) {
		for _, j := range columns {
			if !math.IsNaN(cells[j]) {
				cells[j] = indices[j][cells[j]]
			}
		}
	})
}
