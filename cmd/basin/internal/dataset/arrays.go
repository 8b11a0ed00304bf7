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
	rows, width int
}

func (a array) String() string {
	if a.Name == "" {
		return fmt.Sprintf("%s of shape %v", a.Type, a.Shape)
	}
	return fmt.Sprintf("%s: %s of shape %v", quote(a.Name), a.Type, a.Shape)
}

func describeArrays(arrays []array) string {
	return enumerate(len(arrays), func(i int) string { return arrays[i].String() })
}

// readArrays reads the arrays of a file, or just the one called member, as the
// columns of one table.
func (t *table) readArrays(f *source.File, member string) error {
	access := tensor.InOrder
	if t.how.sink != nil && f.Format == source.Safetensors {
		access = tensor.AnyOrder // its arrays are read side by side
	}
	file, err := tensor.List(f, access)
	if err != nil {
		return err
	}
	arrays, err := t.chooseArrays(file.Tensors, member)
	if err == nil {
		arrays, err = t.joinArrays(arrays)
	}
	if err == nil {
		err = t.prepare()
	}
	if err != nil {
		return err
	}
	if t.how.sink == nil {
		err = t.loadArrays(arrays)
	} else {
		err = t.streamArrays(arrays, nil)
	}
	if err != nil {
		return err
	}
	t.noteShape(describeArrays(arrays))
	return file.Finish()
}

// chooseArrays gives the tensors that are asked for and have rows of numbers.
func (t *table) chooseArrays(tensors []*tensor.Tensor, member string) (arrays []array, err error) {
	var others, unusable []string
	for _, a := range tensors {
		switch cause := whyNoRows(a); {
		case member != "" && a.Name != member, member == "" && a.Name != "" && slices.Contains(t.how.Ignore, a.Name):
			others = append(others, a.Name)
		case cause != nil && (a.Name == member || a.Name == t.how.Target):
			return nil, cause
		case cause != nil:
			unusable = append(unusable, fmt.Sprintf("%s (%v)", quote(a.Name), cause))
		case a.Len()/int64(a.Shape[0]) > maxColumns:
			return nil, fmt.Errorf("the shape %v is %w", a.Shape, errTooWide)
		default:
			arrays = append(arrays, array{a, a.Shape[0], int(a.Len() / int64(a.Shape[0]))})
		}
	}
	switch {
	case len(arrays) == 0 && member != "":
		return nil, fmt.Errorf("no array is called %s; the file has %s", quote(member), quoteSome(others))
	case len(arrays) == 0:
		return nil, fmt.Errorf("no array has rows of numbers: %s", joinSome(unusable))
	}
	t.notes.list("left out arrays", unusable...)
	t.how.Ignore = slices.DeleteFunc(slices.Clone(t.how.Ignore), func(name string) bool { return slices.Contains(others, name) })
	return arrays, nil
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

// joinArrays lays arrays side by side as the columns. If one of them is the target,
// those with another number of rows are left out.
func (t *table) joinArrays(arrays []array) (parts []array, err error) {
	target := slices.IndexFunc(arrays, func(a array) bool { return a.Name != "" && nameKey(a.Name) == nameKey(t.how.Target) })
	rows, matrices, width := arrays[max(target, 0)].rows, 0, 0
	for _, a := range arrays {
		if a.rows != rows && target >= 0 {
			t.notes.list("left out arrays with another number of rows than the target", a.String())
			continue
		}
		if a.width > 1 {
			matrices++
		}
		if a.rows != rows || matrices > 1 {
			return nil, fmt.Errorf("cannot tell which arrays belong together (%s): name them as FILE:ARRAY, with --labels FILE:ARRAY, or leave some out with --ignore",
				describeArrays(arrays))
		}
		if parts, width = append(parts, a), width+a.width; width > maxColumns {
			return nil, fmt.Errorf("the arrays together are %w", errTooWide)
		}
	}
	// A lone array's name, such as x_train, says nothing about its columns.
	t.named, t.rowNoun = len(parts) > 1, "row"
	for _, a := range parts {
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
	return parts, nil
}

// loadArrays reads the arrays into memory, in their stored types.
func (t *table) loadArrays(parts []array) (err error) {
	if t.rows = parts[0].rows; t.rows > maxNumbers/len(t.columns) {
		return fmt.Errorf("with %s of %s the data is %w", count(t.rows, "row"), count(len(t.columns), "column"), errTooLarge)
	}
	values := make([]*tensor.Array, len(parts))
	for i, a := range parts {
		if values[i], err = a.Load(); err != nil {
			return err
		}
	}
	t.holdNumbers(func(row int, cells []float64) []float64 {
		dst := cells
		for i, a := range parts {
			values[i].Decode(dst[:a.width], row*a.width)
			dst = dst[a.width:]
		}
		return cells
	})
	return nil
}

// streamArrays opens each of the parts that has no reader yet, and then passes the rows to the sink.
func (t *table) streamArrays(parts []array, readers []func([]float64) error) error {
	if len(readers) < len(parts) {
		return parts[len(readers)].Stream(func(next func([]float64) error) error { return t.streamArrays(parts, append(readers, next)) })
	}
	cells := make([]float64, len(t.columns))
	for row := range parts[0].rows {
		dst := cells
		for i, a := range parts {
			if err := readers[i](dst[:a.width]); err != nil {
				return err
			}
			dst = dst[a.width:]
		}
		if err := t.accept(t.convert(cells, row+1), row+1); err != nil {
			return err
		}
	}
	return nil
}
