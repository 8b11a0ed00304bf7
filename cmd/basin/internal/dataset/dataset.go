// Package dataset reads users' data, from delimited text, ARFF, LIBSVM, .npy, .npz and IDX
// files, and encodes it for a network.
//
// It takes files as people save them, and never guesses silently: each guess
// and each thing left out is in the notes, and an ambiguity is an error that
// names the flag which settles it. Its arithmetic gives the same bits on every
// platform.
package dataset

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Data is the usable rows of a file, with a target and features.
type Data struct {
	// Notes are sentences on all that was read, guessed or left out.
	Notes []string

	path   string
	flags  Flags
	schema *Schema // nil unless the file was read by a saved one
	// file is the data file alone, and table is that with the labels, if any, as a last column.
	file, table *table
	target      *field
	features    []*field
	// gaps is dropGaps or fillGaps, or empty until that is chosen.
	gaps string
	// usable are the table's rows that were not dropped, and rows those of them in this subset.
	usable, rows []int
	// targetCells is the target's column of the table, which is slow to pick out of wide rows.
	targetCells []float64
}

// Load reads a data file.
func Load(ctx context.Context, path string, flags Flags) (*Data, error) {
	if err := flags.Check(); err != nil {
		return nil, err
	}
	d := &Data{path: path, flags: flags, gaps: flags.Gaps}
	if err := d.open(ctx, nil, "--drop-lines"); err != nil {
		return nil, err
	}
	return d, d.finish(d.chooseFields)
}

// open reads the data file and the labels, as like's were read if it is not nil.
func (d *Data) open(ctx context.Context, like *Data, dropFlag string) error {
	var (
		how        = reading{Flags: d.flags, dropFlag: dropFlag}
		likeTarget *column
		err        error
	)
	if like != nil {
		how.like, likeTarget = like.file, like.target.column
	}
	if d.file, err = openTable(ctx, d.path, how); err != nil {
		return fileError(d.path, err)
	}
	d.table, d.Notes = d.file, d.file.notes.about(d.path)
	if d.flags.Labels == "" {
		return nil
	}
	labels, err := openLabels(ctx, d.flags.Labels, d.flags, likeTarget)
	if err == nil && labels.rows != d.file.rows {
		err = fmt.Errorf("it has %s for %s of data: %s", count(labels.rows, "label"), count(d.file.rows, "row"), labels.notes[0])
	}
	if err != nil {
		return fileError(d.flags.Labels, err)
	}
	d.table, d.Notes = sideBySide(d.file, labels), append(d.Notes, labels.notes.about(d.flags.Labels)...)
	return nil
}

// finish runs the step that sets the target and features, and notes what it found.
func (d *Data) finish(setFields func(*notes) error) error {
	var found notes
	if err := setFields(&found); err != nil {
		return fileError(d.path, err)
	}
	d.Notes = append(d.Notes, found.about(d.path)...)
	return nil
}

func (d *Data) chooseFields(found *notes) error {
	if err := d.chooseTarget(found); err != nil {
		return err
	}
	if err := d.chooseFeatures(found); err != nil {
		return err
	}
	if err := d.chooseRows(found); err != nil {
		return err
	}
	d.groupCategories(found, d.fields()...)
	return nil
}

func (d *Data) chooseTarget(found *notes) error {
	index := len(d.table.columns) - 1
	if d.flags.Target != "" {
		matches, err := findColumns(d.table.columns, "--target", d.flags.Target)
		if err != nil {
			return err
		}
		if len(matches) > 1 {
			return fmt.Errorf("--target %s is more than one column", quote(d.flags.Target))
		}
		index = matches[0]
	}
	c := d.table.columns[index]
	switch {
	case c.tooManyLevels:
		return fmt.Errorf("the target, %v, is text with more than the limit of %d different values", c, maxLevels)
	case c.kind == ignored:
		return fmt.Errorf("%v is both the target and left out by --ignore", c)
	case c.kind == empty:
		return fmt.Errorf("the target, %v, has no values", c)
	}
	if number, ok := parseSpan(d.flags.Target); ok && number.first != c.position {
		found.add(fmt.Sprintf("took --target %s for a name, so the target is %v", d.flags.Target, c))
	}
	d.target = &field{column: c, index: index}
	if index < len(d.file.columns) {
		d.file.target = c.position
	}
	return nil
}

func (d *Data) chooseFeatures(found *notes) error {
	var blank, unique, countless, rowNumbers, suspects []string
	profiles := profileColumns(d.table)
	for j, c := range d.table.columns {
		switch {
		case j == d.target.index:
			continue
		case c.tooManyLevels && c.exact:
			return fmt.Errorf("%v has more than the limit of %d different values: leave it out with --ignore %d", c, maxLevels, c.position)
		case c.tooManyLevels:
			countless = append(countless, c.String())
		case c.isSerial, c.kind == category && !c.exact && profiles[j].mostlyDiffer(len(c.levels)):
			unique = append(unique, c.String())
		case c.kind == ignored:
			continue
		case profiles[j].values == 0:
			blank = append(blank, c.String())
		case d.table.isText && d.table.named && profiles[j].looksLikeRowNames(c, d.flags.isFirstReader()):
			rowNumbers = append(rowNumbers, c.String())
		default:
			if d.table.isText && c.kind == numbers && profiles[j].looksLikeIdentifier() {
				suspects = append(suspects, c.String())
			}
			d.features = append(d.features, &field{column: c, index: j})
			continue
		}
		c.kind = ignored
	}
	found.addList("left out for having no values", blank)
	found.addList("left out as row names, or as row numbers with no name", rowNumbers)
	found.addList("left out as text that differs in most rows, as names and dates do (--categorical keeps it)", unique)
	found.addList(fmt.Sprintf("left out as text with over %d different values", maxLevels), countless)
	found.addList("kept, though all different whole numbers, as identifiers are (--ignore leaves it out)", suspects)
	if len(d.features) == 0 {
		return fmt.Errorf("no column is left to predict from; %s", strings.Join(append(d.file.notes, *found...), "; "))
	}
	return nil
}

func (d *Data) fields() []*field { return append(slices.Clip(d.features), d.target) }

// Len is the number of rows.
func (d *Data) Len() int { return len(d.rows) }

// RowNumbers gives each row's number, from 1, among all the rows of its file.
func (d *Data) RowNumbers() []int {
	numbers := make([]int, len(d.rows))
	for i, row := range d.rows {
		numbers[i] = row + 1
	}
	return numbers
}

// Subset gives the rows at the given positions, in that order.
func (d *Data) Subset(positions []int) *Data {
	subset := *d
	subset.Notes, subset.rows = nil, make([]int, len(positions))
	for i, position := range positions {
		subset.rows[i] = d.rows[position]
	}
	return &subset
}
