package dataset

import (
	"errors"
	"fmt"
	"slices"

	"github.com/basin/basin/internal/source"
	"github.com/basin/basin/internal/tensor"
)

// array is a tensor seen as rows: its first dimension × the rest.
type array struct {
	*tensor.Tensor
	description string
	rows, width int
}

// readArrays reads the arrays of a file, or just the one called member, as the
// columns of one table.
func readArrays(f *source.File, member string, how reading) (*table, error) {
	access := tensor.InOrder
	if how.sink != nil && f.Format == source.Safetensors {
		access = tensor.AnyOrder // its arrays are read side by side
	}
	file, err := tensor.List(f, access)
	if err != nil {
		return nil, err
	}
	arrays, others, unusable, err := chooseArrays(file.Tensors, member, how.Flags)
	if err != nil {
		return nil, err
	}
	t, parts, err := joinArrays(arrays, how.Target)
	if err != nil {
		return nil, err
	}
	t.notes.addList("left out arrays", unusable)
	how.Ignore = slices.DeleteFunc(slices.Clone(how.Ignore), func(name string) bool { return slices.Contains(others, name) })
	if how.sink == nil {
		err = t.load(parts, how)
	} else if err = beginNumbers(t, how); err == nil {
		err = t.stream(parts, nil, how.sink)
	}
	if err != nil {
		return nil, err
	}
	return t, file.Finish()
}

// chooseArrays sorts tensors into those to use, those not asked for, and those with no rows of numbers.
func chooseArrays(tensors []*tensor.Tensor, member string, flags Flags) (arrays []array, others, unusable []string, err error) {
	for _, t := range tensors {
		cause := whyNoRows(t)
		switch {
		case member != "" && t.Name != member, member == "" && t.Name != "" && slices.Contains(flags.Ignore, t.Name):
			others = append(others, t.Name)
		case cause != nil && t.Name == member, cause != nil && t.Name == flags.Target:
			return nil, nil, nil, cause
		case cause != nil:
			unusable = append(unusable, fmt.Sprintf("%s (%v)", quote(t.Name), cause))
		case t.Len()/int64(t.Shape[0]) > maxColumns:
			return nil, nil, nil, fmt.Errorf("the shape %v is %w", t.Shape, errTooWide)
		default:
			a := array{t, fmt.Sprintf("%s of shape %v", t.Type, t.Shape), t.Shape[0], int(t.Len() / int64(t.Shape[0]))}
			if t.Name != "" {
				a.description = quote(t.Name) + ": " + a.description
			}
			arrays = append(arrays, a)
		}
	}
	switch {
	case len(arrays) == 0 && member != "":
		err = fmt.Errorf("no array is called %s; the file has %s", quote(member), quoteSome(others))
	case len(arrays) == 0:
		err = fmt.Errorf("no array has rows of numbers: %s", joinSome(unusable))
	}
	return arrays, others, unusable, err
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

// joinArrays lays arrays side by side. If one of them is the target, those with
// another number of rows are left out.
func joinArrays(arrays []array, target string) (*table, []array, error) {
	var all, used, leftOut []string
	rows, hasTarget := arrays[0].rows, false
	for _, a := range arrays {
		all = append(all, a.description)
		if a.Name != "" && nameKey(a.Name) == nameKey(target) {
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
			return nil, nil, fmt.Errorf("cannot tell which arrays belong together (%s): name them as FILE:ARRAY, with --labels FILE:ARRAY, or leave some out with --ignore",
				joinSome(all))
		}
		parts, used = append(parts, a), append(used, a.description)
	}
	if err := t.setArrays(parts); err != nil {
		return nil, nil, err
	}
	t.noteShape(joinSome(used))
	t.notes.addList("left out arrays with another number of rows than the target", leftOut)
	return t, parts, nil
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
				c.name = a.Name
			} else if t.named {
				c.name = fmt.Sprintf("%s[%d]", a.Name, k)
			}
			t.columns = append(t.columns, c)
		}
	}
	return nil
}

// load reads the arrays into memory, in their stored types.
func (t *table) load(parts []array, how reading) error {
	if t.rows > maxNumbers/len(t.columns) {
		return fmt.Errorf("with %s of %s the data is %w", count(t.rows, "row"), count(len(t.columns), "column"), errTooLarge)
	}
	values := make([]*tensor.Array, len(parts))
	for i, a := range parts {
		var err error
		if values[i], err = a.Load(); err != nil {
			return err
		}
	}
	t.readRow = func(dst []float64, row int) {
		for i, a := range parts {
			values[i].Decode(dst[:a.width], row*a.width)
			dst = dst[a.width:]
		}
	}
	return markNumberColumns(t, how)
}

// stream opens each of the parts that has no reader yet, and then passes the rows to the sink.
func (t *table) stream(parts []array, readers []func([]float64) error, to sink) error {
	if len(readers) < len(parts) {
		return parts[len(readers)].Stream(func(next func([]float64) error) error { return t.stream(parts, append(readers, next), to) })
	}
	cells := make([]float64, len(t.columns))
	for row := range t.rows {
		dst := cells
		for i, a := range parts {
			if err := readers[i](dst[:a.width]); err != nil {
				return err
			}
			dst = dst[a.width:]
		}
		if err := to.row(cells, row+1, nil); err != nil {
			return err
		}
	}
	return nil
}
