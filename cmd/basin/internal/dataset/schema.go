package dataset

import (
	"errors"
	"fmt"
	"slices"
)

// Schema is how the training file's columns were read, so that another file can
// be read alike. Its JSON form is stored with trained weights.
type Schema struct {
	// Named says whether the file named its columns.
	Named   bool   `json:"named"`
	Decimal string `json:"decimal,omitempty"`
	// Delimiter tells whether another file is likely to have the same decimal mark.
	Delimiter string `json:"delimiter,omitempty"`
	UnitsRow  bool   `json:"units_row,omitempty"`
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
	// DateOrder is as in --dates.
	DateOrder string `json:"date_order,omitempty"`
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
	s := &Schema{
		Named: d.named, Decimal: d.mark.String(), Delimiter: d.delimiter, UnitsRow: d.unitsRow,
		Target: slices.Index(d.columns, d.target) + 1,
	}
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
	t := &table{
		named: s.Named, mark: markNamed(s.Decimal), delimiter: s.Delimiter, unitsRow: s.UnitsRow,
		unitsUnknown: s.UnitsUnknown, unordered: s.Unordered,
	}
	t.columns, t.target = newColumns(len(s.Columns)), &column{name: e.Target.Column}
	for j, c := range t.columns {
		c.name, c.style, c.kind = s.Columns[j].Name, s.Columns[j].style, ignored
		if c.position == s.Target {
			t.target = c
		} else if !s.Columns[j].Unused {
			t.features = append(t.features, c)
		}
	}
	if len(t.features) != len(e.Features) || t.target.position != s.Target {
		return nil, fmt.Errorf("the model's record does not place its %d features and its target", len(e.Features))
	}
	for k, c := range t.features {
		c.setKind(e.Features[k].Min != nil, e.Features[k].Categories)
	}
	t.target.setKind(e.Target.Classes == nil || !t.target.Exact && e.Target.numberClasses() != nil, e.Target.Classes)
	return t, nil
}

func (c *column) setKind(isNumbers bool, names []string) {
	c.kind = numbers
	if !isNumbers {
		c.kind, c.dictionary = category, knownCategories(names, c.Exact)
	}
}

// adopt makes the features and the target of t, yet to be read, those of the training data, and ignores the rest.
// The target may be absent.
func (t *table) adopt(trained *table) error {
	pair := t.pairByName
	if !t.named || !trained.named {
		pair = t.pairByPosition
	}
	pairs := pair(trained)
	switch {
	case pairs == nil && trained.unordered:
		return errors.New("it has no header, and the model knows its columns only by name")
	case pairs == nil:
		return fmt.Errorf("it has %s where the training data has %d, and no names to match them by",
			count(len(t.columns), "column"), len(trained.columns))
	}
	if lacking := filter(trained.features, func(c *column) bool { return pairs[c] == nil }); len(lacking) > 0 {
		return t.errLacks(lacking)
	}
	t.markColumns(trained.columns)
	for _, c := range t.columns {
		c.kind = ignored
	}
	for model, c := range pairs {
		if model.kind != ignored {
			c.style, c.reference = model.style, model.reference
			c.setKind(model.kind == numbers, model.categories.names)
		}
	}
	t.features = mapped(trained.features, func(model *column) *column { return pairs[model] })
	t.target = pairs[trained.target]
	t.setMissing()
	return nil
}

func (t *table) errLacks(lacking []*column) error {
	wanted, found := quoteSome(mapped(lacking, (*column).title)), quoteSome(mapped(t.columns, (*column).title))
	cause := "it lacks " + count(len(lacking), "column") + " of the training data: " + wanted + ". It has " + found
	if isGarbled(found) {
		return refuse(cause, flag("encoding", "windows-1252"))
	}
	return refuse(cause)
}

// pairByName gives the counterpart in t of each trained column that has one. A repeated name pairs in order.
func (t *table) pairByName(trained *table) map[*column]*column {
	pairs, taken := map[*column]*column{}, map[*column]bool{}
	keys := nameKeys
	if slices.ContainsFunc(trained.columns, func(c *column) bool { return isGarbled(c.name) }) {
		keys = append(slices.Clip(keys), asciiKey)
	}
	for _, key := range keys {
		byName := map[string][]*column{}
		for _, c := range filter(t.columns, func(c *column) bool { return !taken[c] }) {
			byName[key(c.name)] = append(byName[key(c.name)], c)
		}
		for _, model := range filter(trained.columns, func(c *column) bool { return pairs[c] == nil }) {
			if left := byName[key(model.name)]; len(left) > 0 {
				pairs[model], taken[left[0]], byName[key(model.name)] = left[0], true, left[1:]
			}
		}
	}
	return pairs
}

// pairByPosition takes a table with all the trained columns, or with all but the target. It is nil for any other.
func (t *table) pairByPosition(trained *table) map[*column]*column {
	models := trained.columns
	if len(t.columns) < len(models) || trained.unordered {
		models = filter(models, func(c *column) bool { return c != trained.target })
	}
	if len(t.columns) != len(models) {
		return nil
	}
	pairs := map[*column]*column{}
	for j, model := range models {
		pairs[model] = t.columns[j]
	}
	return pairs
}

// isForeign holds for the cells of a header that has not the names of t, which is the training data: by their
// positions, none is a value of its column, and more than one is something else. One alone is a slip in a row.
func (t *table) isForeign(cells []string) bool {
	pairs := (&table{columns: newColumns(len(cells))}).pairByPosition(t)
	if pairs == nil {
		return !slices.ContainsFunc(cells, isPlain)
	}
	strangers := 0
	for model, c := range pairs {
		cell := cells[c.position-1]
		isValue := isPlain(cell) || isDate(cell) || isNumber(cell) && (model.Unit != "" || t.unitsUnknown)
		switch {
		case model.kind == ignored || usualMissing.inNumbers(cell):
		case model.kind == numbers && isValue || model.categories.place(cell) != unknown:
			return false
		default:
			strangers++
		}
	}
	return strangers > min(1, len(t.features))
}
