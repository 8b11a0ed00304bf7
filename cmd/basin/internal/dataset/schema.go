package dataset

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Schema is how the training file's columns were read, so that another file can
// be read alike. Its JSON form is stored with trained weights.
type Schema struct {
	// Named says whether the file named its columns.
	Named    bool   `json:"named"`
	Decimal  string `json:"decimal,omitempty"`
	UnitsRow bool   `json:"units_row,omitempty"`
	// Target is the target's number among Columns, from 1, or 0 if it had a file of its own.
	Target int `json:"target"`
	// Columns are all the file's. Those in use, less the target, are the encoding's features.
	Columns []SchemaColumn `json:"columns"`

	// A recovered schema may lack the target's true place, and lacks the units.
	Unordered    bool `json:"unordered,omitempty"`
	UnitsUnknown bool `json:"units_unknown,omitempty"`
}

// SchemaColumn is one column of a Schema.
type SchemaColumn struct {
	Name   string `json:"name,omitempty"`
	Unused bool   `json:"unused,omitempty"`
	Unit   string `json:"unit,omitempty"`
	// Exact says that every spelling is a category of its own.
	Exact bool `json:"exact,omitempty"`
	// CodeForms is a bit for each of 2E2, 1D1 and 3- that counts as a number.
	CodeForms  uint8    `json:"code_forms,omitempty"`
	Missing    []string `json:"missing,omitempty"`
	NotMissing []string `json:"not_missing,omitempty"`
}

// Schema describes how d's file was read.
func (d *Data) Schema() *Schema {
	if d.schema != nil {
		return d.schema
	}
	s := &Schema{Named: d.file.named, UnitsRow: d.file.unitsRow, Target: d.file.target}
	if d.file.mark != undecided {
		s.Decimal = d.file.mark.String()
	}
	for _, c := range d.file.columns {
		saved := SchemaColumn{Name: c.name, Unused: c.kind == ignored, Exact: c.exact, Missing: c.missing, NotMissing: c.notMissing}
		if c.kind == numbers {
			saved.Unit, saved.CodeForms = c.unit, uint8(c.forms)
		}
		s.Columns = append(s.Columns, saved)
	}
	return s
}

var (
	untitled  = regexp.MustCompile(`^column (\d{1,6})$`)
	firstNote = regexp.MustCompile(`: read \d+ rows? of (\d{1,6}) columns? \((.*)\)$`)
)

// RecoverSchema finds the schema of a model that was saved without one, from its
// encoding, its reading flags and the reader's notes.
func RecoverSchema(e *Encoding, flags Flags, notes []string) *Schema {
	s := &Schema{UnitsUnknown: true}
	var titles []string
	for _, f := range e.Features {
		titles = append(titles, f.Column)
	}
	if flags.Labels == "" {
		titles = append(titles, e.Target.Column)
	}
	s.Named = slices.ContainsFunc(titles, func(title string) bool { return !untitled.MatchString(title) })
	if parts := firstNote.FindStringSubmatch(strings.Join(notes[:min(1, len(notes))], "")); parts != nil {
		if strings.Contains(parts[2], "decimal ") {
			s.Decimal = map[bool]string{true: "comma", false: "point"}[strings.Contains(parts[2], "decimal comma")]
		}
		if width, _ := strconv.Atoi(parts[1]); !s.Named {
			s.Columns = slices.Repeat([]SchemaColumn{{Unused: true}}, width)
		}
	}
	for _, title := range titles {
		c, position := SchemaColumn{Name: title}, len(s.Columns)+1
		if parts := untitled.FindStringSubmatch(title); parts != nil {
			if c.Name = ""; !s.Named {
				position, _ = strconv.Atoi(parts[1])
			}
		}
		c.Exact = slices.ContainsFunc(flags.Categorical, func(reference string) bool {
			lines, isNumber := parseSpan(reference)
			return s.Named && nameKey(reference) == nameKey(title) || !s.Named && isNumber && lines.contains(position)
		})
		for len(s.Columns) < position {
			s.Columns = append(s.Columns, SchemaColumn{Unused: true})
		}
		if position > 0 {
			s.Columns[position-1] = c
		}
		if flags.Labels == "" {
			s.Target, s.Unordered = position, s.Named
		}
	}
	return s
}

// table gives the training file's columns, with no rows, and the indices of e's features among them.
func (s *Schema) table(e *Encoding) (t *table, features []int, err error) {
	t = &table{named: s.Named, unitsRow: s.UnitsRow, target: s.Target, unordered: s.Unordered, mark: markNamed(s.Decimal)}
	for j, saved := range s.Columns {
		c := &column{
			name: saved.Name, position: j + 1, kind: ignored, exact: saved.Exact, forms: codeForms(saved.CodeForms),
			unit: saved.Unit, unitIsKnown: !s.UnitsUnknown, missing: saved.Missing, notMissing: saved.NotMissing,
		}
		t.columns = append(t.columns, c)
		switch {
		case c.position == s.Target:
			c.setCategories(e.Target.Classes)
		case saved.Unused:
		case len(features) == len(e.Features):
			return nil, nil, errors.New("the model's record lists more columns in use than features")
		default:
			f := e.Features[len(features)]
			if features, c.kind = append(features, j), category; f.Min != nil || f.Categories != nil {
				c.setCategories(f.Categories)
			}
		}
	}
	if len(features) < len(e.Features) || s.Target < 0 || s.Target > len(s.Columns) {
		return nil, nil, fmt.Errorf("the model's record does not place its %s and its target", count(len(e.Features), "feature"))
	}
	return t, features, nil
}

// setCategories makes the column one of these categories or, with none, of numbers.
func (c *column) setCategories(categories []string) {
	c.kind = numbers
	for _, name := range categories {
		c.kind, c.levels = category, append(c.levels, level{text: name})
	}
}
