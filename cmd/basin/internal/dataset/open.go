package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/basin/basin/internal/source"
)

// format reads one kind of file into its table. One of infer and follow is called, and then one of each and hold.
type format interface {
	// infer finds the columns of a training file. It is the only step that guesses what they hold.
	infer() error
	// follow finds the columns of the training data.
	follow(trained *table) error
	// each visits the rows, and keeps none.
	each(visit func(row) error) error
	// hold reads all the rows into memory.
	hold() error
}

// file is an open data file.
type file struct {
	*table
	format
	source *source.File
}

// withFile opens the file at path, or one array of it if path is FILE:ARRAY.
func withFile(ctx context.Context, path string, flags Flags, use func(file) error) (*table, error) {
	name, member := splitMember(path)
	content, err := source.Open(ctx, name)
	if err != nil {
		return nil, fileError(path, err)
	}
	defer content.Close()
	f := file{table: &table{flags: flags}, source: content}
	switch {
	case member != "" && content.Format != source.Zip && content.Format != source.Safetensors:
		err = errors.New("the file has no named arrays to choose from")
	case content.Format == source.JSON:
		err = errors.New("this is a JSON document: export the table as CSV")
	case content.Format == source.Text:
		f.format, err = openText(f.table, content)
	default:
		f.format, err = openArrays(f.table, content, member)
	}
	if err == nil {
		err = use(f)
	}
	if err != nil {
		return nil, fileError(path, err)
	}
	return f.table, nil
}

// loadTable holds the rows of a file, whose columns findColumns settles.
func loadTable(ctx context.Context, path string, flags Flags, findColumns func(file) error) (*table, error) {
	return withFile(ctx, path, flags, func(f file) error {
		if err := findColumns(f); err != nil {
			return err
		}
		return f.hold()
	})
}

// Files gives the file that each path names, without any :ARRAY.
func Files(paths ...string) []string {
	return mapped(paths, func(path string) string { name, _ := splitMember(path); return name })
}

// splitMember splits FILE:ARRAY, unless a file has that whole name.
func splitMember(path string) (file, member string) {
	colon := strings.LastIndexByte(path, ':')
	if _, err := os.Stat(path); err == nil || colon < 0 {
		return path, ""
	}
	if _, err := os.Stat(path[:colon]); err != nil {
		return path, ""
	}
	return path[:colon], path[colon+1:]
}

// loadLabels reads the file of targets that goes with some data, as a table of one column.
func loadLabels(ctx context.Context, data Flags, findColumns func(file) error) (*table, error) {
	// The flags that name columns and lines are about the data file.
	isGeneral := func(mark string) bool { return !strings.Contains(mark, "=") }
	t, err := loadTable(ctx, data.Labels, Flags{
		Missing: filter(data.Missing, isGeneral), NotMissing: filter(data.NotMissing, isGeneral),
		Decimal: data.Decimal, Dates: data.Dates, Encoding: data.Encoding, Recode: data.Recode, isOfLabels: true,
	}, findColumns)
	if err != nil {
		return nil, err
	}
	if len(t.columns) > 1 && !t.collapseOneHot() {
		err = fmt.Errorf("labels are one column, or one-hot rows, and the file has %d other columns", len(t.columns))
		return nil, fileError(data.Labels, err)
	}
	t.target = t.columns[0]
	t.target.name = cmp.Or(t.target.name, "label")
	return t, nil
}

func inferLabels(ctx context.Context, data Flags) (*table, error) {
	return loadLabels(ctx, data, func(f file) error { return f.infer() })
}

// followLabels reads labels as the target of t, which is the training data.
func (t *table) followLabels(ctx context.Context, data Flags) (*table, error) {
	if t.target.isCategory() {
		return loadLabels(ctx, data, func(f file) error {
			return f.follow(&table{columns: []*column{t.target}, target: t.target})
		})
	}
	labels, err := inferLabels(ctx, data) // they may be one-hot rows
	if err == nil && labels.target.kind != numbers {
		err = fileError(data.Labels, errors.New("it does not hold numbers, as the training data's labels do"))
	}
	return labels, err
}

// checkCount reports a table of labels that has not one for each row of data.
func (t *table) checkCount(path string, rows int) error {
	if t.rows == rows {
		return nil
	}
	err := fmt.Errorf("it has %s for %s of data: %s", count(t.rows, "label"), count(rows, "row"), t.shape())
	return fileError(path, err)
}

// collapseOneHot replaces rows of zeros and a single one by the place of the one, if all are such.
func (t *table) collapseOneHot() bool {
	classes := make([]float64, t.rows)
	isOneHot := !slices.ContainsFunc(t.columns, func(c *column) bool { return c.kind != numbers })
	isSet := func(cell float64) bool { return cell != 0 }
	t.everyRow(func(row int, cells []float64) {
		one := slices.IndexFunc(cells, isSet)
		isOneHot = isOneHot && one >= 0 && cells[one] == 1 && !slices.ContainsFunc(cells[one+1:], isSet)
		classes[row] = float64(one)
	})
	if isOneHot {
		t.notes.add("read the one-hot rows as class numbers from 0")
		t.columns = []*column{{position: 1, kind: numbers}}
		t.row = func(i int, _ []float64) []float64 { return classes[i:][:1] }
	}
	return isOneHot
}
