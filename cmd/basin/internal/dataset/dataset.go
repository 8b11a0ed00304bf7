// Package dataset reads users' data, from delimited text, ARFF, LIBSVM, .npy, .npz and IDX
// files, and encodes it for a network.
//
// Text goes from bytes to lines (text.go), to records (records.go), to rows of numbers (cells.go).
// What the columns hold is inferred once, from a training file (layout.go, infer.go), and is saved
// as a Schema. Every other file follows that (schema.go), and both are read by the same code.
//
// Each guess and each thing left out is in the notes, and an ambiguity is an error that
// names the flag which settles it. The arithmetic gives the same bits on every platform.
package dataset

import (
	"context"
	"fmt"
	"slices"
)

// Data is the usable rows of a file, with a target and features.
type Data struct {
	// Notes are sentences on all that was read, guessed or left out.
	Notes []string

	*table
	path      string
	schema    *Schema // nil unless the file was read by a saved one
	fillsGaps bool
	// usable are the table's rows that were not dropped, and subset those of them that are this Data's.
	usable, subset []int
	// targetCells is the target's column, from the table or from a file of labels.
	targetCells []float64
	// targetValues are its different values in the usable rows of a training file.
	targetValues []float64
}

// Load reads a training file.
func Load(ctx context.Context, path string, flags Flags) (*Data, error) {
	if err := flags.Check(); err != nil {
		return nil, err
	}
	t, err := loadTable(ctx, path, flags, func(f file) error { return f.infer() })
	if err != nil {
		return nil, err
	}
	d := &Data{table: t, path: path}
	d.flags = flags // with any arrays that --ignore names, which reading has used up
	if err := d.findTargets(ctx, inferLabels); err != nil {
		return nil, err
	}
	if err := d.learnColumns(); err != nil {
		return nil, fileError(path, err)
	}
	d.Notes = append(d.report(path), d.Notes...)
	return d, nil
}

// findTargets takes them from the table's column, or from a file of labels.
func (d *Data) findTargets(ctx context.Context, loadLabels func(context.Context, Flags) (*table, error)) error {
	if d.flags.Labels == "" {
		d.targetCells = d.cellsOf(d.target)
		return nil
	}
	labels, err := loadLabels(ctx, d.flags)
	if err != nil {
		return err
	}
	d.target, d.targetCells, d.Notes = labels.target, labels.cellsOf(labels.target), labels.report(d.flags.Labels)
	return labels.checkCount(d.flags.Labels, d.rows)
}

// learnColumns settles what only all the rows of a training file can show: the features, gaps and categories.
func (d *Data) learnColumns() error {
	switch c := d.target; {
	case c.isCountless:
		return fmt.Errorf("the target, %v, is text with more than the limit of %d different values", c, maxLevels)
	case c.kind == ignored:
		return fmt.Errorf("%v is both the target and left out by --ignore", c)
	case c.kind == undecided:
		return fmt.Errorf("the target, %v, has no values", c)
	}
	chooseRows := func() error { return d.chooseRows(d.flags.Gaps == dropGaps) }
	for _, step := range []func() error{d.chooseFeatures, chooseRows, d.checkClasses} {
		if err := step(); err != nil {
			return err
		}
	}
	d.fillsGaps = d.flags.Gaps == fillGaps || d.flags.Gaps == "" && slices.ContainsFunc(d.features, (*column).hasGaps)
	for _, c := range filter(d.features, (*column).isCategory) {
		d.group(c)
		d.notes.list("one-hot encoded", fmt.Sprintf("%v into %d", c, len(c.categories.names)))
	}
	if d.target.isCategory() {
		d.group(d.target)
	}
	d.targetValues = d.distinctTargets(d.usable)
	return nil
}

// TestFiles names test data that is apart from the training data.
type TestFiles struct {
	Path, Labels string
	// DropLines takes the place of Flags.DropLines, which is about the training file.
	DropLines []string
}

func (files TestFiles) flags(training Flags) Flags {
	training.Labels, training.DropLines, training.isOfTest = files.Labels, files.DropLines, true
	return training
}

// LoadTest reads a test file with the columns and categories of d, so that d's Encoding serves it too.
func (d *Data) LoadTest(ctx context.Context, files TestFiles) (*Data, error) {
	return d.loadOther(ctx, files.Path, files.flags(d.flags), d.fillsGaps)
}

// LoadAs reads a file, with its target, so that a saved encoding serves it.
func LoadAs(ctx context.Context, path string, flags Flags, e *Encoding, s *Schema) (*Data, error) {
	trained, err := s.table(e)
	if err != nil {
		return nil, err
	}
	d, err := trained.loadOther(ctx, path, flags, e.FillsGaps)
	if err == nil {
		d.schema = s
	}
	return d, err
}

// loadOther reads a file by the columns of t, which are the training data's.
func (t *table) loadOther(ctx context.Context, path string, flags Flags, fillsGaps bool) (*Data, error) {
	other, err := loadTable(ctx, path, flags, func(f file) error {
		if err := f.follow(t); err != nil || f.target != nil || flags.Labels != "" {
			return err
		}
		return f.errLacks([]*column{t.target})
	})
	if err != nil {
		return nil, err
	}
	d := &Data{table: other, path: path, fillsGaps: fillsGaps}
	if err := d.findTargets(ctx, t.followLabels); err != nil {
		return nil, err
	}
	if err := d.chooseRows(!fillsGaps); err != nil {
		return nil, fileError(path, err)
	}
	d.noteUnknownCategories()
	d.Notes = append(d.report(path), d.Notes...)
	return d, nil
}

// Len is the number of rows.
func (d *Data) Len() int { return len(d.subset) }

// RowNumbers gives each row's number, from 1, among all the rows of its file.
func (d *Data) RowNumbers() []int { return mapped(d.subset, func(row int) int { return row + 1 }) }

// Subset gives the rows at the given positions, in that order.
func (d *Data) Subset(positions []int) *Data {
	part := *d
	part.Notes, part.subset = nil, mapped(positions, func(position int) int { return d.subset[position] })
	return &part
}
