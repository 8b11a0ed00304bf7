package dataset

import (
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
	// like, if not nil, is a table whose columns these are read as.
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
	switch {
	case member != "" && f.Format != source.Zip && f.Format != source.Safetensors:
		return nil, errors.New("the file has no named arrays to choose from")
	case f.Format == source.JSON:
		return nil, errors.New("this is a JSON document: export the table as CSV")
	case f.Format == source.Text:
		return readText(f, how)
	default:
		return readArrays(f, member, how)
	}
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

// openLabels reads a file of targets as a table of one column. With like, that column is of like's kind.
func openLabels(ctx context.Context, path string, flags Flags, like *column) (*table, error) {
	// The flags that name columns and lines are about the data file.
	how := reading{labels: true, Flags: Flags{
		Missing: flags.Missing, NotMissing: flags.NotMissing, Decimal: flags.Decimal, Encoding: flags.Encoding, Reader: flags.Reader,
	}}
	if like != nil && like.kind == category {
		how.like = &table{columns: []*column{like}}
	}
	t, err := openTable(ctx, path, how)
	if err == nil && len(t.columns) > 1 {
		err = t.collapseOneHot()
	}
	if err != nil {
		return nil, err
	}
	if t.columns[0].name == "" {
		t.columns[0].name = "label"
	}
	return t, nil
}

// collapseOneHot replaces rows of zeros and a single one by the place of the one.
func (t *table) collapseOneHot() error {
	classes := make([]float64, t.rows)
	isOneHot := !slices.ContainsFunc(t.columns, func(c *column) bool { return c.kind != numbers })
	t.eachRow(sequence(0, t.rows), func(row int, cells []float64) {
		one := slices.Index(cells, 1)
		if one >= 0 {
			cells[one] = 0
		}
		isOneHot = isOneHot && one >= 0 && !slices.ContainsFunc(cells, func(v float64) bool { return v != 0 })
		classes[row] = float64(one)
	})
	if !isOneHot {
		return fmt.Errorf("labels are one column, or one-hot rows, and the file has %d other columns", len(t.columns))
	}
	t.notes.add("read the one-hot rows as class numbers from 0")
	t.columns = []*column{{position: 1, kind: numbers}}
	t.readRow = func(dst []float64, row int) { dst[0] = classes[row] }
	return nil
}
