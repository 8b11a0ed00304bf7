package dataset

import (
	"context"
	"fmt"
)

const unseenNote = "encoded as all zeros, since the training data never has them"

// TestFiles names test data that is apart from the training data.
type TestFiles struct {
	Path, Labels string
	// DropLines takes the place of Flags.DropLines, which is about the training file.
	DropLines []string
}

// LoadTest reads a test file with the columns and categories of d, so that d's
// Encoding serves it too.
func (d *Data) LoadTest(ctx context.Context, files TestFiles) (*Data, error) {
	test := &Data{path: files.Path, flags: d.flags, gaps: d.gaps}
	test.flags.Labels, test.flags.DropLines = files.Labels, files.DropLines
	return test, test.readLike(ctx, d, "--test-drop-lines")
}

// LoadAs reads a file, with its target, so that a saved encoding serves it.
func LoadAs(ctx context.Context, path string, flags Flags, e *Encoding, s *Schema) (*Data, error) {
	t, features, err := s.table(e)
	if err != nil {
		return nil, err
	}
	like := &Data{file: t, target: &field{column: &column{name: e.Target.Column, position: len(t.columns) + 1}, index: len(t.columns), categories: e.Target.Classes}}
	for k, j := range features {
		like.features = append(like.features, &field{column: t.columns[j], index: j, categories: e.Features[k].Categories})
	}
	if s.Target > 0 {
		like.target.column, like.target.index = t.columns[s.Target-1], s.Target-1
	} else {
		like.target.setCategories(e.Target.Classes)
	}
	if e.Target.Mean == nil && !like.target.exact && e.Target.numberClasses() {
		like.target.kind, like.target.categories = numbers, nil
	}
	d := &Data{path: path, flags: flags, schema: s, gaps: dropGaps}
	if e.FillsGaps {
		d.gaps = fillGaps
	}
	return d, d.readLike(ctx, like, "--drop-lines")
}

// numberClasses restores classOf, and reports whether the classes are all numbers.
func (t *Target) numberClasses() bool {
	t.classOf = map[float64]int{}
	for class, name := range t.Classes {
		value, ok := parsePlain([]byte(name), decimalPoint)
		if t.classOf[value] = class; !ok {
			return false
		}
	}
	return true
}

func (d *Data) readLike(ctx context.Context, like *Data, dropFlag string) error {
	if err := d.open(ctx, like, dropFlag); err != nil {
		return err
	}
	return d.finish(func(found *notes) error {
		if err := d.copyFields(like); err != nil {
			return err
		}
		if err := d.chooseRows(found); err != nil {
			return err
		}
		d.noteNewCategories(found)
		return nil
	})
}

func (d *Data) copyFields(like *Data) error {
	pairs, err := pairColumns(d.file, like.file)
	if err != nil {
		return err
	}
	for _, model := range like.fields() {
		index := unknown
		if model == like.target && d.flags.Labels != "" {
			index = len(d.table.columns) - 1
		} else if model.index < len(pairs) {
			index = pairs[model.index]
		}
		if index == unknown {
			return fmt.Errorf("it lacks the training data's %v", model.column)
		}
		f := &field{column: d.table.columns[index], index: index, categories: model.categories}
		if f.tooManyLevels {
			return fmt.Errorf("%v has more than the limit of %d different values", f.column, maxLevels)
		}
		if f.kind != model.kind {
			return fmt.Errorf("%v does not hold numbers, as it does in the training data", f.column)
		}
		f.mapLevels()
		d.features = append(d.features, f)
	}
	last := len(d.features) - 1
	d.features, d.target = d.features[:last], d.features[last]
	return nil
}

func (d *Data) noteNewCategories(found *notes) {
	var unseen []string
	for _, f := range d.features {
		for i, l := range f.levels {
			if f.categoryOf[i] == unknown {
				unseen = append(unseen, fmt.Sprintf("%s in %v", quote(l.text), f.column))
			}
		}
	}
	found.addList(unseenNote, unseen)
}
