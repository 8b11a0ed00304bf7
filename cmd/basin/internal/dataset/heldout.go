package dataset

import (
	"context"
	"fmt"
)

// TestFiles names test data that is apart from the training data.
type TestFiles struct {
	Path, Labels string
	// DropLines takes the place of Flags.DropLines, which is about the training file.
	DropLines []string
}

// LoadTest reads a test file with the columns and categories of d, so that d's
// Encoding serves it too.
func (d *Data) LoadTest(ctx context.Context, files TestFiles) (*Data, error) {
	test := &Data{path: files.Path, flags: d.flags}
	test.flags.Labels, test.flags.DropLines = files.Labels, files.DropLines
	if err := test.open(ctx, d); err != nil {
		return nil, err
	}
	return test, test.finish(func(found *notes) error {
		if err := test.copyFields(d); err != nil {
			return err
		}
		if err := test.dropIncomplete(found); err != nil {
			return err
		}
		test.noteNewCategories(found)
		return nil
	})
}

func (d *Data) copyFields(like *Data) error {
	if have, want := len(d.table.columns), len(like.table.columns); have != want && (!d.file.named || !like.file.named) {
		return fmt.Errorf("it has %s where the training data has %d, counting any labels", count(have, "column"), want)
	}
	pairs := pairColumns(d.file, like.file)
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
	found.addList("encoded as all zeros, since the training data never has them", unseen)
}
