// Package dataset reads users' data, from delimited text, ARFF, LIBSVM, .npy, .npz and IDX
// files, and encodes it for a network.
//
// It takes files as people save them, and never guesses silently: each guess
// and each thing left out is in the notes, and an ambiguity is an error that
// names the flag which settles it. Its arithmetic gives the same bits on every
// platform.
//
// Every format is read into a table. A training file's table settles its own
// columns; any other is read like that one (like.go), whole or as a stream.
package dataset

import (
	"context"
	"fmt"
)

// Data is the usable rows of a file, with a target and features.
type Data struct {
	// Notes are sentences on all that was read, guessed or left out.
	Notes []string

	*table
	path   string
	schema *Schema // nil unless the file was read by a saved one
	// gapRule is dropGaps or fillGaps, or empty until that is chosen.
	gapRule string
	// usable are the table's rows that were not dropped, and subset those of them that are this Data's.
	usable, subset []int
	// targetCells is the target's column, from the table or from a file of labels.
	targetCells []float64
	// targetValues are its different values in the usable rows of a training file.
	targetValues []float64
}

// Load reads a data file.
func Load(ctx context.Context, path string, flags Flags) (*Data, error) {
	if err := flags.Check(); err != nil {
		return nil, err
	}
	d := &Data{path: path, gapRule: flags.Gaps}
	return d, d.load(ctx, reading{Flags: flags, dropFlag: "--drop-lines"})
}

func (d *Data) load(ctx context.Context, how reading) (err error) {
	if d.table, err = openTable(ctx, d.path, how); err != nil {
		return fileError(d.path, err)
	}
	d.how = how // with any arrays that --ignore names, which reading has used up
	if how.Labels != "" {
		labels, err := openLabels(ctx, how)
		if err == nil {
			err = labels.checkLabels(d.rows)
		}
		if err != nil {
			return fileError(how.Labels, err)
		}
		d.target, d.targetCells, d.Notes = labels.target, labels.cellsOf(labels.target), labels.notes.lines(how.Labels+": ")
	}
	if err := d.choose(); err != nil {
		return fileError(d.path, err)
	}
	d.Notes = append(d.notes.lines(d.path+": "), d.Notes...)
	return nil
}

// choose settles the rows in use and, for a training file, the columns and their categories.
func (d *Data) choose() error {
	if d.how.like != nil {
		return d.chooseRows()
	}
	for _, step := range []func() error{d.checkTarget, d.chooseFeatures, d.chooseRows} {
		if err := step(); err != nil {
			return err
		}
	}
	d.groupCategories()
	return nil
}

func (d *Data) checkTarget() error {
	switch c := d.target; {
	case c.leftOutAs == countless:
		return fmt.Errorf("the target, %v, is text with more than the limit of %d different values", c, maxLevels)
	case c.kind == ignored:
		return fmt.Errorf("%v is both the target and left out by --ignore", c)
	case c.kind == empty:
		return fmt.Errorf("the target, %v, has no values", c)
	}
	return nil
}

// Len is the number of rows.
func (d *Data) Len() int { return len(d.subset) }

// RowNumbers gives each row's number, from 1, among all the rows of its file.
func (d *Data) RowNumbers() []int {
	numbers := make([]int, len(d.subset))
	for i, row := range d.subset {
		numbers[i] = row + 1
	}
	return numbers
}

// Subset gives the rows at the given positions, in that order.
func (d *Data) Subset(positions []int) *Data {
	part := *d
	part.Notes, part.subset = nil, make([]int, len(positions))
	for i, position := range positions {
		part.subset[i] = d.subset[position]
	}
	return &part
}
