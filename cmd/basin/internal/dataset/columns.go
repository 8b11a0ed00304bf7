package dataset

import (
	"fmt"
	"slices"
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

// applyColumnFlags marks the columns that --ignore and --categorical name.
func applyColumnFlags(columns []*column, flags Flags) error {
	mark := func(flag string, references []string, change func(*column)) error {
		for _, reference := range references {
			found, err := findColumns(columns, flag, reference)
			if err != nil {
				return err
			}
			for _, j := range found {
				change(columns[j])
			}
		}
		return nil
	}
	if err := mark("--categorical", flags.Categorical, func(c *column) { c.kind, c.exact = category, true }); err != nil {
		return err
	}
	return mark("--ignore", flags.Ignore, func(c *column) { c.kind = ignored })
}

// pairColumns gives, for each column of like, the index of its counterpart in t,
// or -1. They pair by name if both tables have names, and otherwise by position.
func pairColumns(t, like *table) []int {
	pairs := slices.Repeat([]int{-1}, len(like.columns))
	if !t.named || !like.named {
		copy(pairs, sequence(0, len(t.columns)))
		return pairs
	}
	// A repeated name pairs in order.
	byName := map[string][]int{}
	for j, c := range t.columns {
		byName[nameKey(c.name)] = append(byName[nameKey(c.name)], j)
	}
	for j, c := range like.columns {
		key := nameKey(c.name)
		if left := byName[key]; len(left) > 0 {
			pairs[j], byName[key] = left[0], left[1:]
		}
	}
	return pairs
}

// copyKinds makes the columns of t, yet to be read, read as those of like were.
func copyKinds(t, like *table) {
	for _, c := range t.columns {
		c.kind = ignored
	}
	for j, pair := range pairColumns(t, like) {
		if model := like.columns[j]; pair >= 0 && model.kind != empty {
			c := t.columns[pair]
			c.kind, c.exact, c.unit = model.kind, model.exact, model.unit
		}
	}
}
