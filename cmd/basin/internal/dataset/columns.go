package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// findColumns gives the indices of the columns that a flag's value refers to.
func findColumns(columns []*column, flag, reference string) ([]int, error) {
	named := matchName(columns, reference)
	positions, isPosition := parseSpan(reference)
	if isPosition = isPosition && positions.last <= len(columns); isPosition {
		// A name beats a number only if it is exact and the only one.
		if len(named) != 1 || columns[named[0]].name != reference {
			named = nil
		}
	}
	switch {
	case len(named) > 1:
		return nil, fmt.Errorf("%s %s could be column %d or %d: give its number", flag, quote(reference), named[0]+1, named[1]+1)
	case len(named) == 1:
		return named, nil
	case isPosition:
		return sequence(positions.first-1, positions.last), nil
	}
	var names []string
	for _, c := range columns {
		if c.name != "" {
			names = append(names, c.name)
		}
	}
	choice := fmt.Sprintf("give a number from 1 to %d", len(columns))
	if len(names) == 0 {
		return nil, fmt.Errorf("%s %s: no such column; the file has no header, so %s", flag, quote(reference), choice)
	}
	return nil, fmt.Errorf("%s %s: no such column; %s or one of %s", flag, quote(reference), choice, quoteSome(names))
}

// matchName prefers the exact name, then another letter case, then other punctuation.
func matchName(columns []*column, name string) []int {
	for _, key := range []func(string) string{func(s string) string { return s }, fold, nameKey} {
		var found []int
		want := key(name)
		for j, c := range columns {
			if c.name != "" && key(c.name) == want {
				found = append(found, j)
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// sequence lists the integers from first up to, but not including, end.
func sequence(first, end int) []int {
	s := make([]int, end-first)
	for i := range s {
		s[i] = first + i
	}
	return s
}

// prepare makes the columns of t, yet to be read, what the flags say or what those of like were.
func (how reading) prepare(t *table) error {
	if how.like != nil {
		return copyKinds(t, how.like)
	}
	for _, c := range t.columns {
		c.reference = fmt.Sprint(c.position)
	}
	for _, flag := range []struct {
		name       string
		references []string
		change     func(*column)
	}{
		{"--numeric", how.Numeric, func(c *column) { c.kind, c.forms = numbers, allForms }},
		{"--categorical", how.Categorical, func(c *column) { c.kind, c.exact = category, true }},
		{"--any-case", how.AnyCase, func(c *column) { c.anyCase, c.exact = true, false }},
		{"--ignore", how.Ignore, func(c *column) { c.kind = ignored }},
	} {
		for _, reference := range flag.references {
			if err := changeColumns(t, flag.name, reference, flag.change); err != nil {
				return err
			}
		}
	}
	_ = changeColumns(t, "--target", how.Target, func(c *column) { c.isTarget = true }) // a wrong target is reported when it is chosen
	how.markColumns(t, "--missing", how.Missing, func(c *column) *[]string { return &c.missing })
	how.markColumns(t, "--not-missing", how.NotMissing, func(c *column) *[]string { return &c.notMissing })
	return nil
}

func changeColumns(t *table, flag, reference string, change func(*column)) error {
	found, err := findColumns(t.columns, flag, reference)
	for _, j := range found {
		change(t.columns[j])
	}
	return err
}

// markColumns hands each COLUMN=VALUE to its column. Any other mark is the whole file's.
func (how reading) markColumns(t *table, flag string, marks []string, list func(*column) *[]string) {
	for _, mark := range marks {
		reference, value, ok := strings.Cut(mark, "=")
		if !ok || how.labels {
			continue
		}
		if err := changeColumns(t, flag, reference, func(c *column) { *list(c) = append(*list(c), value) }); err != nil {
			t.notes.add(fmt.Sprintf("took all of %s for a value, since as COLUMN=VALUE it fails: %v", quote(mark), err))
		}
	}
}

// pairColumns gives, for each column of like, the index of its counterpart in t,
// or unknown. They pair by name if both tables have names, and otherwise by position.
func pairColumns(t, like *table) ([]int, error) {
	if !t.named || !like.named {
		return pairByPosition(t, like)
	}
	pairs, taken := slices.Repeat([]int{unknown}, len(like.columns)), make([]bool, len(t.columns))
	// The very name comes first, and a repeated name pairs in order.
	for _, key := range []func(string) string{func(s string) string { return s }, nameKey} {
		byName := map[string][]int{}
		for j, c := range t.columns {
			if !taken[j] {
				byName[key(c.name)] = append(byName[key(c.name)], j)
			}
		}
		for j, c := range like.columns {
			if left := byName[key(c.name)]; len(left) > 0 && pairs[j] == unknown {
				pairs[j], taken[left[0]], byName[key(c.name)] = left[0], true, left[1:]
			}
		}
	}
	return pairs, nil
}

// pairByPosition takes a table with like's columns, or with all but its target.
func pairByPosition(t, like *table) ([]int, error) {
	have, want := len(t.columns), len(like.columns)
	switch {
	case have == want-1 && like.target > 0:
		return slices.Insert(sequence(0, have), like.target-1, unknown), nil
	case like.unordered:
		return nil, errors.New("it has no header, and the model knows its columns only by name")
	case have == want:
		return sequence(0, want), nil
	}
	return nil, fmt.Errorf("it has %s where the training data has %d, and no names to match them by", count(have, "column"), want)
}

// copyKinds makes the columns of t, yet to be read, read as those of like were.
func copyKinds(t, like *table) error {
	pairs, err := pairColumns(t, like)
	for _, c := range t.columns {
		c.kind = ignored
	}
	for j, pair := range pairs {
		if model := *like.columns[j]; pair != unknown && model.kind != empty {
			c := t.columns[pair]
			model.name, model.position = c.name, c.position
			model.levels, model.trained, model.tooManyLevels = nil, model.levels, false
			*c = model
		}
	}
	return err
}
