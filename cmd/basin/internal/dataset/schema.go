package dataset

import (
	"fmt"
	"slices"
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
	style
}

// style is how a column's cells are written.
type style struct {
	Unit string `json:"unit,omitempty"`
	// Exact says that every spelling is a category of its own.
	Exact bool `json:"exact,omitempty"`
	// Forms has a bit for each of 2E2, 1D1 and 3- that counts as a number.
	Forms codeForms `json:"code_forms,omitempty"`
	// Missing and NotMissing add to the file's marks of a missing value, and take from them.
	Missing    []string `json:"missing,omitempty"`
	NotMissing []string `json:"not_missing,omitempty"`
}

// Schema describes how d's file was read.
func (d *Data) Schema() *Schema {
	if d.schema != nil {
		return d.schema
	}
	s := &Schema{Named: d.named, UnitsRow: d.unitsRow, Target: slices.Index(d.columns, d.target) + 1, Decimal: markNames[d.mark]}
	for _, c := range d.columns {
		s.Columns = append(s.Columns, SchemaColumn{c.name, c.kind == ignored, c.style})
	}
	return s
}

// Refers reports whether a flag's value means a column: by its title, or in a file without names by its position.
func (s *Schema) Refers(reference, title string, position int) bool {
	if s.Named {
		return nameKey(reference) == nameKey(title)
	}
	positions, isNumber := parseSpan(reference)
	return isNumber && positions.contains(position)
}

// table gives the training file's columns, with no rows.
func (s *Schema) table(e *Encoding) (*table, error) {
	t := &table{named: s.Named, unitsRow: s.UnitsRow, knowsUnits: !s.UnitsUnknown, unordered: s.Unordered, mark: markNamed(s.Decimal)}
	t.columns, t.target = newColumns(len(s.Columns)), &column{name: e.Target.Column}
	for j, c := range t.columns {
		if c.name, c.style, c.kind = s.Columns[j].Name, s.Columns[j].style, ignored; c.position == s.Target {
			t.target = c
		} else if !s.Columns[j].Unused {
			t.features = append(t.features, c)
		}
	}
	if len(t.features) != len(e.Features) || t.target.position != s.Target {
		return nil, fmt.Errorf("the model's record does not place its %s and its target", count(len(e.Features), "feature"))
	}
	for k, c := range t.features {
		c.setKind(e.Features[k].Min != nil, e.Features[k].Categories)
	}
	t.target.setKind(e.Target.Classes == nil || !t.target.Exact && e.Target.numberClasses() != nil, e.Target.Classes)
	return t, nil
}

func (c *column) setKind(isNumbers bool, names []string) {
	if c.kind = numbers; !isNumbers {
		c.kind, c.categories = category, newCategories(names, c.Exact)
	}
}
