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
		return nil, fmt.Errorf("%s %s could be column %d or %d: give its number",
			flag, quote(reference), named[0].position, named[1].position)
	case len(named) == 1:
		return named, nil
	}
	names := filter(mapped(columns, func(c *column) string { return c.name }), isFilled)
	choice := fmt.Sprintf("give a number from 1 to %d or one of %s", len(columns), quoteSome(names))
	if len(names) == 0 {
		choice = fmt.Sprintf("the file has no header, so give a number from 1 to %d "+
			"(or --header yes, if its first line is one)", len(columns))
	} else if slices.ContainsFunc(names, isGarbled) {
		choice += "; or pass --encoding, since they are not UTF-8"
	}
	return nil, fmt.Errorf("%s %s: no such column; %s", flag, quote(reference), choice)
}

// matchName prefers the exact name, then another letter case, then other punctuation, and last a garbled name.
func matchName(columns []*column, name string) []*column {
	for _, key := range nameKeys {
		want := key(name)
		found := filter(columns, func(c *column) bool { return c.name != "" && key(c.name) == want })
		if len(found) > 0 {
			return found
		}
	}
	return filter(columns, func(c *column) bool { return isGarbled(c.name) && asciiKey(c.name) == asciiKey(name) })
}

// applyFlags makes the columns of a training file, yet to be read, what the flags say.
func (t *table) applyFlags() error {
	t.unnamedColumns = slices.IndexFunc(t.columns, func(c *column) bool { return c.name != "" })
	t.markColumns(t.columns)
	t.setMissing()
	return cmp.Or(t.chooseTarget(), t.declareColumns())
}

func (t *table) setMissing() {
	general := usualMissing.with(t.flags.Missing, t.flags.NotMissing)
	for _, c := range t.columns {
		c.missing = general.with(c.Missing, c.NotMissing)
	}
}

func (t *table) chooseTarget() error {
	if t.flags.Target == "" {
		return nil
	}
	found, err := findColumns(t.columns, "--target", t.flags.Target)
	if err != nil {
		return err
	}
	if len(found) > 1 {
		return fmt.Errorf("--target %s is more than one column", quote(t.flags.Target))
	}
	t.target = found[0]
	if number, ok := parseSpan(t.flags.Target); ok && number.first != t.target.position {
		t.notes.add(fmt.Sprintf("took --target %s for a name, so the target is %v", t.flags.Target, t.target))
	}
	return nil
}

func (t *table) declareColumns() error {
	for _, c := range t.columns {
		if !t.flags.isOfLabels {
			c.reference = fmt.Sprint(c.position)
		}
	}
	for _, flag := range []struct {
		name       string
		references []string
		change     func(*column)
	}{
		{"--numeric", t.flags.Numeric, func(c *column) { c.kind, c.Forms = numbers, AllForms }},
		{"--categorical", t.flags.Categorical, func(c *column) { c.kind, c.Exact = category, true }},
		{"--any-case", t.flags.AnyCase, func(c *column) { c.anyCase, c.Exact = true, false }},
		{"--ignore", t.flags.Ignore, func(c *column) { c.kind = ignored }},
	} {
		for _, reference := range flag.references {
			found, err := findColumns(t.columns, flag.name, reference)
			if err != nil {
				return err
			}
			for _, c := range found {
				flag.change(c)
				c.isDeclared = true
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
			if !ok {
				continue
			}
			found, err := findColumns(columns, flag, reference)
			if err != nil {
				t.notes.add(fmt.Sprintf("took %s for a value, since as COLUMN=VALUE it fails: %v", quote(mark), err))
			}
			for _, c := range found {
				if list := listOf(c); !slices.Contains(*list, value) {
					*list = append(*list, value)
				}
			}
		}
	}
	hand("--missing", t.flags.Missing, func(c *column) *[]string { return &c.Missing })
	hand("--not-missing", t.flags.NotMissing, func(c *column) *[]string { return &c.NotMissing })
}
