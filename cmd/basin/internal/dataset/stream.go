package dataset

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// sink takes a file's rows one at a time, in place of a table that holds them all.
type sink interface {
	// begin is given the columns, before any row.
	begin(t *table) error
	// row is given the cells of a line or an array's row, or the fault that it has.
	row(cells []float64, place int, fault error) error
}

// Example is one row of a file, encoded.
type Example struct {
	// Inputs is valid during the visit. It is nil if the row cannot be encoded, and then Fault says why.
	Inputs []float32
	Fault  error
	// Target is the class number or the standardised target. It is NaN if the row
	// has none, or has a class that the encoding lacks.
	Target float64
}

// Stream encodes each row of a file as training did, and holds only one at a time.
// The file need not have the target. It gives notes as Load does.
func Stream(ctx context.Context, path string, flags Flags, e *Encoding, s *Schema, visit func(Example) error) ([]string, error) {
	st, err := newStreamer(flags, e, s, visit)
	if err != nil {
		return nil, err
	}
	if flags.Labels != "" {
		if err := st.loadLabels(ctx); err != nil {
			return nil, fileError(flags.Labels, err)
		}
	}
	t, err := openTable(ctx, path, reading{Flags: flags, like: st.like, sink: st, dropFlag: "--drop-lines"})
	switch {
	case st.visitErr != nil:
		return nil, st.visitErr
	case err != nil:
		return nil, fileError(path, err)
	case flags.Labels != "" && len(st.labels) != st.rows:
		return nil, fileError(flags.Labels, fmt.Errorf("it has %s for %s of data", count(len(st.labels), "label"), count(st.rows, "row")))
	}
	t.notes.addList(unseenNote, slices.DeleteFunc(st.unseen, func(first string) bool { return first == "" }))
	st.outliers.note(&t.notes)
	return t.notes.about(path), nil
}

type streamer struct {
	encoding *Encoding
	flags    Flags
	like     *table
	classes  categoryIndex
	labels   []float64 // as Example.Target
	visit    func(Example) error
	visitErr error

	file *table
	// features and target are indices of like's columns, and from begin on of file's.
	features []int
	target   int
	marks    []missingMarks // by column of file, if that is not text
	inputs   []float32
	rows     int
	unseen   []string // for each feature, the first category that training never saw
	outliers *outliers
}

func newStreamer(flags Flags, e *Encoding, s *Schema, visit func(Example) error) (*streamer, error) {
	like, features, err := s.table(e)
	return &streamer{
		encoding: e, like: like, features: features, flags: flags, visit: visit, target: unknown,
		inputs: make([]float32, e.Inputs()), outliers: newOutliers(e), classes: newCategoryIndex(e.Target.Classes, false),
	}, err
}

func (st *streamer) loadLabels(ctx context.Context) error {
	var like *column
	if classes := st.encoding.Target.Classes; slices.ContainsFunc(classes, func(class string) bool { return !parseWritten(class).isNumber() }) {
		like = &column{}
		like.setCategories(classes)
	}
	t, err := openLabels(ctx, st.flags.Labels, st.flags, like)
	if err != nil {
		return err
	}
	c := t.columns[0]
	t.eachRow(sequence(0, t.rows), func(_ int, cells []float64) {
		value := cells[0]
		switch {
		case math.IsNaN(value):
		case c.kind == category:
			value = st.classOf(c.levels[int(value)].text)
		case c.kind != numbers:
			value = math.NaN()
		case st.encoding.Target.Classes != nil:
			value = st.classOf(formatNumber(value))
		}
		st.labels = append(st.labels, st.encoding.Target.standardise(value))
	})
	return nil
}

// classOf also knows 1.0 for the class 1. It is NaN for a class that the encoding lacks.
func (st *streamer) classOf(cell string) float64 {
	place := st.classes.place(cell)
	for _, mark := range []decimalMark{decimalPoint, decimalComma} {
		if value, _, ok := parseWritten(cell).with(mark); ok && place == unknown {
			place = st.classes.place(formatNumber(value))
		}
	}
	if place == unknown {
		return math.NaN()
	}
	return float64(place)
}

func (st *streamer) begin(t *table) error {
	pairs, err := pairColumns(t, st.like)
	if err != nil {
		return err
	}
	st.file, st.unseen = t, make([]string, len(st.features))
	var lacking []string
	for k, j := range st.features {
		if st.features[k] = pairs[j]; pairs[j] == unknown {
			lacking = append(lacking, quote(st.like.columns[j].title()))
		} else if c := t.columns[pairs[j]]; c.kind == category {
			st.closeCategories(c, k)
		}
	}
	if lacking != nil {
		return fmt.Errorf("it lacks %s of the training data: %s", count(len(lacking), "column"), joinSome(lacking))
	}
	if st.like.target > 0 && pairs[st.like.target-1] != unknown {
		st.target = pairs[st.like.target-1]
		c := t.columns[st.target]
		if c.optional = true; c.kind == category {
			c.place = st.classOf
		}
	}
	if !t.isText {
		st.marks = columnMarks(t.columns, st.flags)
	}
	return nil
}

// closeCategories makes c's cells the places of feature k's categories, so that nothing grows with the file.
func (st *streamer) closeCategories(c *column, k int) {
	index := newCategoryIndex(st.encoding.Features[k].Categories, c.exact)
	c.place = func(cell string) float64 {
		place := index.place(cell)
		if place == unknown && st.unseen[k] == "" {
			st.unseen[k] = fmt.Sprintf("%s in %v", quote(cell), c)
		}
		return float64(place)
	}
}

func (st *streamer) row(cells []float64, place int, fault error) error {
	example := Example{Fault: fault, Target: math.NaN()}
	if fault == nil {
		if example.Fault = st.encode(cells, place); example.Fault == nil {
			example.Inputs = st.inputs
		}
		switch {
		case st.rows < len(st.labels):
			example.Target = st.labels[st.rows]
		case st.target != unknown:
			example.Target = st.encoding.Target.standardise(st.value(cells, st.target))
		}
	}
	st.rows++
	st.visitErr = st.visit(example)
	return st.visitErr
}

// value does for a file of numbers what the reader of text has done already.
func (st *streamer) value(cells []float64, j int) float64 {
	value, c := cells[j], st.file.columns[j]
	switch {
	case st.file.isText:
		return value
	case math.IsNaN(value), st.marks[j].isValue(value):
		return math.NaN()
	case c.place != nil:
		return c.place(formatNumber(value))
	}
	return value
}

func (st *streamer) encode(cells []float64, place int) error {
	clear(st.inputs)
	dst := st.inputs
	for k, j := range st.features {
		value := st.value(cells, j)
		var err error
		if math.IsNaN(value) && !st.encoding.FillsGaps {
			err = errors.New("the value is missing, and the model was trained without --gaps fill")
		} else if math.IsInf(value, 0) {
			err = errors.New("the value is infinite")
		}
		if err != nil {
			return fmt.Errorf("%s %d, %v: %w", st.file.rowNoun(), place, st.file.columns[j], err)
		}
		st.outliers.see(k, value)
		dst = encodeFeature(dst, &st.encoding.Features[k], value)
	}
	dst[0] = 1
	return nil
}
