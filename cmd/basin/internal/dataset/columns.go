package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// findColumns gives the columns that a flag's value refers to.
func findColumns(columns []*column, flag, reference string) ([]*column, error) {
	named := matchName(columns, reference)
	positions, isPosition := parseSpan(reference)
	// A name beats a number only if it is exact and the only one.
	switch isExact := len(named) == 1 && named[0].name == reference; {
	case isPosition && positions.last <= len(columns) && !isExact:
		return columns[positions.first-1 : positions.last], nil
	case len(named) > 1:
		return nil, fmt.Errorf("%s %s could be column %d or %d: give its number", flag, quote(reference), named[0].position, named[1].position)
	case len(named) == 1:
		return named, nil
	}
	var names []string
	for _, c := range columns {
		if c.name != "" {
			names = append(names, c.name)
		}
	}
	choice := fmt.Sprintf("give a number from 1 to %d", len(columns))
	if len(names) == 0 {
		return nil, fmt.Errorf("%s %s: no such column; the file has no header, so %s (or --header yes, if its first line is one)", flag, quote(reference), choice)
	}
	return nil, fmt.Errorf("%s %s: no such column; %s or one of %s", flag, quote(reference), choice, quoteSome(names))
}

// matchName prefers the exact name, then another letter case, then other punctuation.
func matchName(columns []*column, name string) []*column {
	for _, key := range []func(string) string{func(s string) string { return s }, fold, nameKey} {
		want := key(name)
		if found := slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return c.name == "" || key(c.name) != want }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// hasName reports whether t has a column of that name in use.
func (t *table) hasName(name string) bool {
	return t.named && nameKey(name) != "" && slices.ContainsFunc(matchName(t.columns, name), func(c *column) bool { return c.kind != ignored })
}

// prepare makes the columns of t, yet to be read, what the flags say or what the training data's were.
func (t *table) prepare() (err error) {
	if like := t.how.like; like != nil {
		t.markColumns(like.columns)
		err = t.readLike(like)
	} else if !t.how.labels { // no flag can name a column of labels
		t.markColumns(t.columns)
		err = cmp.Or(t.chooseTarget(), t.applyFlags())
	}
	general := usualMissing.with(t.how.Missing, t.how.NotMissing)
	for _, c := range t.columns {
		c.missing = general.with(c.Missing, c.NotMissing)
	}
	return err
}

func (t *table) chooseTarget() error {
	if t.how.Target == "" {
		return nil
	}
	found, err := findColumns(t.columns, "--target", t.how.Target)
	if err != nil {
		return err
	}
	if len(found) > 1 {
		return fmt.Errorf("--target %s is more than one column", quote(t.how.Target))
	}
	t.target = found[0]
	if number, ok := parseSpan(t.how.Target); ok && number.first != t.target.position {
		t.notes.add(fmt.Sprintf("took --target %s for a name, so the target is %v", t.how.Target, t.target))
	}
	return nil
}

func (t *table) applyFlags() error {
	for _, c := range t.columns {
		c.reference = fmt.Sprint(c.position)
	}
	for _, flag := range []struct {
		name       string
		references []string
		change     func(*column)
	}{
		{"--numeric", t.how.Numeric, func(c *column) { c.kind, c.Forms, c.isDeclared = numbers, AllForms, true }},
		{"--categorical", t.how.Categorical, func(c *column) { c.kind, c.Exact, c.isDeclared = category, true, true }},
		{"--any-case", t.how.AnyCase, func(c *column) { c.anyCase, c.Exact = true, false }},
		{"--ignore", t.how.Ignore, func(c *column) { c.kind = ignored }},
	} {
		for _, reference := range flag.references {
			found, err := findColumns(t.columns, flag.name, reference)
			if err != nil {
				return err
			}
			for _, c := range found {
				flag.change(c)
			}
		}
	}
	return nil
}

// markColumns hands each COLUMN=VALUE to its column. Any other mark is the whole file's.
func (t *table) markColumns(columns []*column) {
	hand := func(flag string, marks []string, listOf func(*column) *[]string) {
		for _, mark := range marks {
			reference, value, ok := strings.Cut(mark, "=")
			if !ok || t.how.labels {
				continue
			}
			found, err := findColumns(columns, flag, reference)
			if err != nil {
				t.notes.add(fmt.Sprintf("took all of %s for a value, since as COLUMN=VALUE it fails: %v", quote(mark), err))
			}
			for _, c := range found {
				if list := listOf(c); !slices.Contains(*list, value) {
					*list = append(*list, value)
				}
			}
		}
	}
	hand("--missing", t.how.Missing, func(c *column) *[]string { return &c.Missing })
	hand("--not-missing", t.how.NotMissing, func(c *column) *[]string { return &c.NotMissing })
}
