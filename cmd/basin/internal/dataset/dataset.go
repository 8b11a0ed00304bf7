// Package dataset reads users' data, from delimited text, .npy, .npz and IDX
// files, and encodes it for a network.
//
// It takes files as people save them, and never guesses silently: each guess
// and each thing left out is in the notes, and an ambiguity is an error that
// names the flag which settles it. Its arithmetic gives the same bits on every
// platform.
package dataset

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Data is the complete rows of a file, with a target and features.
type Data struct {
	// Notes are sentences on all that was read, guessed or left out.
	Notes []string

	path  string
	flags Flags
	// file is the data file alone, and table is that with the labels, if any, as a last column.
	file, table *table
	target      *field
	features    []*field
	// complete are the table's rows with no value missing, and rows those of them in this subset.
	complete, rows []int
	// targetCells is the target's column of the table, which is slow to pick out of wide rows.
	targetCells []float64
}

// Load reads a data file.
func Load(ctx context.Context, path string, flags Flags) (*Data, error) {
	if err := flags.Check(); err != nil {
		return nil, err
	}
	d := &Data{path: path, flags: flags}
	if err := d.open(ctx, nil); err != nil {
		return nil, err
	}
	return d, d.finish(d.chooseFields)
}

// open reads the data file and the labels, as like's were read if it is not nil.
func (d *Data) open(ctx context.Context, like *Data) error {
	var (
		likeFile   *table
		likeTarget *column
		err        error
	)
	if like != nil {
		likeFile, likeTarget = like.file, like.target.column
	}
	if d.file, err = openTable(ctx, d.path, d.flags, likeFile); err != nil {
		return fileError(d.path, err)
	}
	d.table, d.Notes = d.file, d.file.notes.about(d.path)
	if d.flags.Labels == "" {
		return nil
	}
	labels, err := openLabels(ctx, d.flags.Labels, d.flags, d.file.rows, likeTarget)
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
	if err := d.dropIncomplete(found); err != nil {
		return err
	}
	d.groupCategories(found)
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
	return nil
}

func (d *Data) chooseFeatures(found *notes) error {
	var blank, unique, rowNumbers, suspects []string
	profiles := profileColumns(d.table)
	for j, c := range d.table.columns {
		switch {
		case j == d.target.index:
			continue
		case c.tooManyLevels && c.exact:
			return fmt.Errorf("%v has more than the limit of %d different values: leave it out with --ignore %d", c, maxLevels, c.position)
		case c.tooManyLevels, c.kind == category && !c.exact && profiles[j].mostlyDiffer(len(c.levels)):
			unique = append(unique, c.String())
		case c.kind == ignored:
			continue
		case profiles[j].values == 0:
			blank = append(blank, c.String())
		case d.table.isText && d.table.named && isUnnamed(c) && c.kind == numbers && profiles[j].looksLikeIndex():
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
	found.addList("left out as row numbers with no name", rowNumbers)
	found.addList("left out as text that differs in most rows, as names and dates do (--categorical keeps it)", unique)
	found.addList("kept, though all different whole numbers, as identifiers are (--ignore leaves it out)", suspects)
	if len(d.features) == 0 {
		return fmt.Errorf("no column is left to predict from; %s", strings.Join(append(d.file.notes, *found...), "; "))
	}
	return nil
}

// isUnnamed knows the name that pandas gives to a column without one.
func isUnnamed(c *column) bool {
	return c.name == "" && c.position == 1 || strings.HasPrefix(c.name, "Unnamed: 0")
}

func (d *Data) fields() []*field { return append(slices.Clip(d.features), d.target) }

// dropIncomplete keeps the rows in which the target and every feature have a value.
func (d *Data) dropIncomplete(found *notes) error {
	fields := d.fields()
	gaps := make([]int, len(fields))
	var infinite error
	d.complete, d.targetCells = make([]int, 0, d.table.rows), make([]float64, d.table.rows)
	d.table.eachRow(sequence(0, d.table.rows), func(row int, cells []float64) {
		d.targetCells[row] = cells[d.target.index]
		complete := true
		for k, f := range fields {
			if value := cells[f.index]; math.IsNaN(value) {
				gaps[k]++
				complete = false
			} else if math.IsInf(value, 0) && infinite == nil {
				infinite = fmt.Errorf("row %d, %v: the value is infinite; make it NaN to drop the row, or pass --ignore %d", row+1, f.column, f.position)
			}
		}
		if complete {
			d.complete = append(d.complete, row)
		}
	})
	d.rows = d.complete
	var where []string
	for k, f := range fields {
		if gaps[k] > 0 {
			where = append(where, fmt.Sprintf("%d in %v", gaps[k], f.column))
		}
	}
	if infinite == nil && len(d.rows) == 0 {
		return errors.New("every row has a missing value (--ignore leaves a column out): " + joinSome(where))
	}
	found.addList(fmt.Sprintf("dropped %s with missing values, leaving %d", count(d.table.rows-len(d.rows), "row"), len(d.rows)), where)
	return infinite
}

// Len is the number of rows.
func (d *Data) Len() int { return len(d.rows) }

// Subset gives the rows at the given positions, in that order.
func (d *Data) Subset(positions []int) *Data {
	subset := *d
	subset.Notes, subset.rows = nil, make([]int, len(positions))
	for i, position := range positions {
		subset.rows[i] = d.rows[position]
	}
	return &subset
}
