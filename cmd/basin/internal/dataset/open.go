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

// reading is all that says how one file is read.
type reading struct {
	Flags
	// like, if not nil, is the training data, whose columns these are read as.
	like *table
	// sink, if not nil, takes the rows, and the table keeps none.
	sink sink
	// labels says that the file holds targets, so blanks never separate its cells.
	labels bool
	// dropFlag is the flag that gives DropLines, or empty if none does.
	dropFlag string
}

// openTable reads the file at path, or one array of it if path is FILE:ARRAY.
func openTable(ctx context.Context, path string, how reading) (*table, error) {
	file, member := splitMember(path)
	f, err := source.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if how.sink != nil && f.Format == source.Text {
		f.Unlimit()
	}
	return readTable(f, member, how)
}

func readTable(f *source.File, member string, how reading) (*table, error) {
	switch t := (&table{how: how, rowNoun: "line"}); {
	case member != "" && f.Format != source.Zip && f.Format != source.Safetensors:
		return nil, errors.New("the file has no named arrays to choose from")
	case f.Format == source.JSON:
		return nil, errors.New("this is a JSON document: export the table as CSV")
	case f.Format == source.Text:
		return t, t.readText(f)
	default:
		return t, t.readArrays(f, member)
	}
}

// Files gives the file that each path names, without any :ARRAY.
func Files(paths ...string) []string {
	files := make([]string, len(paths))
	for i, path := range paths {
		files[i], _ = splitMember(path)
	}
	return files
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

// openLabels reads the file of targets that goes with some data, as a table of one column.
func openLabels(ctx context.Context, data reading) (*table, error) {
	// The flags that name columns and lines are about the data file.
	how := reading{labels: true, Flags: Flags{
		Missing: data.Missing, NotMissing: data.NotMissing, Decimal: data.Decimal, Encoding: data.Encoding,
	}}
	if data.like != nil && data.like.target.kind == category {
		how.like = &table{columns: []*column{data.like.target}, target: data.like.target}
	}
	t, err := openTable(ctx, data.Labels, how)
	if err == nil && len(t.columns) > 1 {
		err = t.collapseOneHot()
	}
	if err != nil {
		return nil, err
	}
	t.target = t.columns[0]
	if t.target.name = cmp.Or(t.target.name, "label"); data.like != nil && t.target.kind != data.like.target.kind {
		return nil, fmt.Errorf("%v does not hold numbers, as it does in the training data", t.target)
	}
	return t, nil
}

// checkLabels reports a table of labels that has not one for each row of data.
func (t *table) checkLabels(rows int) error {
	if t.rows != rows {
		return fmt.Errorf("it has %s for %s of data: %s", count(t.rows, "label"), count(rows, "row"), t.notes.all[0].heading)
	}
	return nil
}

// collapseOneHot replaces rows of zeros and a single one by the place of the one.
func (t *table) collapseOneHot() error {
	classes := make([]float64, t.rows)
	isOneHot := !slices.ContainsFunc(t.columns, func(c *column) bool { return c.kind != numbers })
	isSet := func(cell float64) bool { return cell != 0 }
	t.everyRow(func(row int, cells []float64) {
		one := slices.IndexFunc(cells, isSet)
		isOneHot = isOneHot && one >= 0 && cells[one] == 1 && !slices.ContainsFunc(cells[one+1:], isSet)
		classes[row] = float64(one)
	})
	if !isOneHot {
		return fmt.Errorf("labels are one column, or one-hot rows, and the file has %d other columns", len(t.columns))
	}
	t.notes.add("read the one-hot rows as class numbers from 0")
	t.columns = []*column{{position: 1, kind: numbers}}
	t.row = func(i int, _ []float64) []float64 { return classes[i:][:1] }
	return nil
}
