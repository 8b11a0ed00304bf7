package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
	how := reading{Flags: d.how.Flags, like: d.table, dropFlag: "--test-drop-lines"}
	how.Labels, how.DropLines = files.Labels, files.DropLines
	test := &Data{path: files.Path, gapRule: d.gapRule}
	return test, test.load(ctx, how)
}

// LoadAs reads a file, with its target, so that a saved encoding serves it.
func LoadAs(ctx context.Context, path string, flags Flags, e *Encoding, s *Schema) (*Data, error) {
	like, err := s.table(e)
	if err != nil {
		return nil, err
	}
	d := &Data{path: path, schema: s, gapRule: dropGaps}
	if e.FillsGaps {
		d.gapRule = fillGaps
	}
	return d, d.load(ctx, reading{Flags: flags, like: like, dropFlag: "--drop-lines"})
}

// readLike makes the features and the target of t, yet to be read, those of like, and ignores its other columns.
func (t *table) readLike(like *table) error {
	pairs, err := pairColumns(t, like)
	if err != nil {
		return err
	}
	for _, c := range t.columns {
		c.kind = ignored
	}
	var lacking []string
	adopt := func(model *column, isNeeded bool) *column {
		c := pairs[model]
		if c != nil {
			c.kind, c.style, c.reference, c.categories = model.kind, model.style, model.reference, model.categories
		} else if isNeeded {
			lacking = append(lacking, model.title())
		}
		return c
	}
	for _, model := range like.features {
		t.features = append(t.features, adopt(model, true))
	}
	if t.target = adopt(like.target, t.how.sink == nil && t.how.Labels == ""); lacking != nil {
		return fmt.Errorf("it lacks %s of the training data: %s. It has %s",
			count(len(lacking), "column"), quoteSome(lacking), enumerate(len(t.columns), func(j int) string { return quote(t.columns[j].title()) }))
	}
	return nil
}

// pairColumns gives the counterpart in t of each column of like that has one.
// They pair by name if both tables have names, and otherwise by position.
func pairColumns(t, like *table) (map[*column]*column, error) {
	if !t.named || !like.named {
		return pairByPosition(t, like)
	}
	pairs, taken := map[*column]*column{}, map[*column]bool{}
	// The very name comes first, and a repeated name pairs in order.
	for _, key := range []func(string) string{func(s string) string { return s }, nameKey} {
		byName := map[string][]*column{}
		for _, c := range t.columns {
			if !taken[c] {
				byName[key(c.name)] = append(byName[key(c.name)], c)
			}
		}
		for _, model := range like.columns {
			if left := byName[key(model.name)]; len(left) > 0 && pairs[model] == nil {
				pairs[model], taken[left[0]], byName[key(model.name)] = left[0], true, left[1:]
			}
		}
	}
	return pairs, nil
}

// pairByPosition takes a table with like's columns, or with all but its target.
func pairByPosition(t, like *table) (map[*column]*column, error) {
	models := like.columns
	if len(t.columns) < len(models) {
		models = slices.DeleteFunc(slices.Clone(models), func(c *column) bool { return c == like.target })
	}
	switch {
	case like.unordered && len(t.columns) != len(like.columns)-1:
		return nil, errors.New("it has no header, and the model knows its columns only by name")
	case len(t.columns) != len(models):
		return nil, fmt.Errorf("it has %s where the training data has %d, and no names to match them by", count(len(t.columns), "column"), len(like.columns))
	}
	pairs := map[*column]*column{}
	for j, model := range models {
		pairs[model] = t.columns[j]
	}
	return pairs, nil
}
