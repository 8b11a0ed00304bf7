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

func describeArrays(arrays []array) string { return joinSome(mapped(arrays, array.String)) }

// arrayFile is the arrays of a file, or just one of them, as the columns of one table.
type arrayFile struct {
	*table
	file  *tensor.File
	parts []array
}

func openArrays(t *table, content *source.File, member string) (format, error) {
	access := tensor.InOrder
	if content.Format == source.Safetensors {
		access = tensor.AnyOrder // its arrays may be read side by side
	}
	file, err := tensor.List(content, access)
	if err != nil {
		return nil, err
	}
	parts, err := t.chooseArrays(file.Tensors, member)
	if err == nil {
		parts, err = t.joinArrays(parts)
	}
	t.facts, t.rowNoun = describeArrays(parts), "row"
	return &arrayFile{t, file, parts}, err
}

func (f *arrayFile) infer() error { return f.applyFlags() }

func (f *arrayFile) follow(trained *table) error { return f.adopt(trained) }

// chooseArrays gives the tensors that are asked for and have rows of numbers.
func (t *table) chooseArrays(tensors []*tensor.Tensor, member string) (arrays []array, err error) {
	var others, unusable []string
	for _, a := range tensors {
		switch cause := whyNoRows(a); {
		case member != "" && a.Name != member, member == "" && a.Name != "" && slices.Contains(t.flags.Ignore, a.Name):
			others = append(others, a.Name)
		case cause != nil && (a.Name == member || a.Name == t.flags.Target):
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
	t.flags.Ignore = filter(t.flags.Ignore, func(name string) bool { return !slices.Contains(others, name) })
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
	isTarget := func(a array) bool { return a.Name != "" && nameKey(a.Name) == nameKey(t.flags.Target) }
	target := slices.IndexFunc(arrays, isTarget)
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
			return nil, fmt.Errorf("cannot tell which arrays belong together (%s): name them as FILE:ARRAY, "+
				"with --labels FILE:ARRAY, or leave some out with --ignore", describeArrays(arrays))
		}
		if parts, width = append(parts, a), width+a.width; width > maxColumns {
			return nil, fmt.Errorf("the arrays together are %w", errTooWide)
		}
	}
	// A lone array's name, such as x_train, says nothing about its columns.
	t.named = len(parts) > 1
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

// hold keeps the arrays in their stored types.
func (f *arrayFile) hold() (err error) {
	f.rows = f.parts[0].rows
	if f.rows > maxNumbers/len(f.columns) {
		return fmt.Errorf("with %d rows of %d columns the data is %w", f.rows, len(f.columns), errTooLarge)
	}
	values := make([]*tensor.Array, len(f.parts))
	for i, a := range f.parts {
		if values[i], err = a.Load(); err != nil {
			return err
		}
	}
	f.holdNumbers(func(row int, cells []float64) []float64 {
		dst := cells
		for i, a := range f.parts {
			values[i].Decode(dst[:a.width], row*a.width)
			dst = dst[a.width:]
		}
		return cells
	})
	return f.file.Finish()
}

func (f *arrayFile) each(visit func(row) error) error {
	if err := f.stream(nil, visit); err != nil {
		return err
	}
	return f.file.Finish()
}

// stream opens each of the parts that has no reader yet, and then visits the rows.
func (f *arrayFile) stream(readers []func([]float64) error, visit func(row) error) error {
	if len(readers) < len(f.parts) {
		return f.parts[len(readers)].Stream(func(next func([]float64) error) error {
			return f.stream(append(readers, next), visit)
		})
	}
	cells := make([]float64, len(f.columns))
	for n := 1; n <= f.parts[0].rows; n++ {
		dst := cells
		for i, a := range f.parts {
			if err := readers[i](dst[:a.width]); err != nil {
				return err
			}
			dst = dst[a.width:]
		}
		if err := visit(row{line: n, cells: f.convert(cells, n)}); err != nil {
			return err
		}
	}
	return nil
}
