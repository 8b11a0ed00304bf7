package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// table is a TOML table whose values are not yet decoded.
type table map[string]toml.Primitive

// parser builds a plan from a decoded document.
type parser struct {
	plan *Plan
	meta toml.MetaData
	// swept lists, in the document's order, the keys of the sweeps that are still
	// to be read: the plan's own, and those of all its cases one after another.
	swept map[string][]string
}

// Parse reads an experiment's TOML.
func Parse(text string) (*Plan, error) {
	var top table
	meta, err := toml.Decode(text, &top)
	if err != nil {
		return nil, err
	}
	if len(top) == 0 {
		return nil, errors.New("the file has no settings: basin show NAME prints some to start from")
	}
	p := parser{plan: &Plan{Layer: Layer{Values: Values{}}}, meta: meta, swept: sweptKeys(meta)}
	// The kind comes first, since it decides which other keys there are.
	for _, step := range []struct {
		name string
		read func(toml.Primitive) error
	}{{"kind", p.readKind}, {"data", p.readData}, {"case", p.readCases}} {
		if item, ok := top[step.name]; ok {
			if err := step.read(item); err != nil {
				return nil, err
			}
			delete(top, step.name)
		}
	}
	if claims := kinds[p.plan.Kind()].Claims; claims != nil {
		p.plan.Values["claim"] = encode(claims[0]) // unless the file has one
	}
	return p.plan, p.readLayer(&p.plan.Layer, top, "sweep")
}

func (p parser) readKind(item toml.Primitive) error {
	raw, err := p.raw("kind", item)
	if err != nil {
		return err
	}
	return p.plan.addValue(&p.plan.Layer, "kind", raw)
}

func (p parser) readData(item toml.Primitive) error {
	var keys table
	if p.meta.PrimitiveDecode(item, &keys) == nil && p.meta.PrimitiveDecode(item, &p.plan.Data) == nil {
		for _, name := range []string{"file", "flags", "test", "test_labels"} {
			delete(keys, name)
		}
		if len(keys) == 0 && p.plan.Data.File != "" {
			return nil
		}
	}
	return errors.New(`[data] takes file = "PATH" and flags = ["--target", "COLUMN"], ` +
		`and nothing else but the paths test and test_labels`)
}

func (p parser) readCases(item toml.Primitive) error {
	var tables []table
	if p.meta.PrimitiveDecode(item, &tables) != nil {
		return errors.New("each case must be a [[case]] table")
	}
	if len(tables) > MaxPoints {
		return errTooManyPoints
	}
	for i, t := range tables {
		c := Case{Layer: Layer{Values: Values{}}}
		if name, ok := t["name"]; !ok || p.meta.PrimitiveDecode(name, &c.Name) != nil || c.Name == "" {
			return fmt.Errorf("case %d needs a name", i+1)
		}
		if slices.ContainsFunc(p.plan.Cases, func(earlier Case) bool { return earlier.Name == c.Name }) {
			return fmt.Errorf("two cases are named %q", c.Name)
		}
		delete(t, "name")
		if err := p.readCase(&c, t); err != nil {
			return fmt.Errorf("case %q: %w", c.Name, err)
		}
		p.plan.Cases = append(p.plan.Cases, c)
	}
	return nil
}

func (p parser) readCase(c *Case, t table) error {
	for name := range t {
		if err := checkVaries(name); err != nil {
			return err
		}
	}
	if err := checkLine("name", c.Name); err != nil {
		return err
	}
	return p.readLayer(&c.Layer, t, "case.sweep")
}

func (p parser) readLayer(l *Layer, t table, sweepPath string) error {
	var sweep table
	if item, ok := t["sweep"]; ok && (p.meta.PrimitiveDecode(item, &sweep) != nil || sweep == nil) {
		return errors.New("sweep must be a table of lists, such as sweep.m = [64, 256]")
	}
	delete(t, "sweep")
	if err := p.readEach(l, t, slices.Sorted(maps.Keys(t)), p.plan.addValue); err != nil {
		return err
	}
	// The first key of a sweep is the one its author put first.
	order := p.swept[sweepPath]
	order, p.swept[sweepPath] = order[:min(len(sweep), len(order))], order[min(len(sweep), len(order)):]
	names := slices.SortedFunc(maps.Keys(sweep), func(a, b string) int {
		return slices.Index(order, a) - slices.Index(order, b)
	})
	return p.readEach(l, sweep, names, p.plan.addAxis)
}

func (p parser) readEach(l *Layer, t table, names []string, add func(*Layer, string, Value) error) error {
	for _, name := range names {
		raw, err := p.raw(name, t[name])
		if err != nil {
			return err
		}
		if err := add(l, name, raw); err != nil {
			return err
		}
	}
	return nil
}

func sweptKeys(meta toml.MetaData) map[string][]string {
	swept := map[string][]string{}
	for _, path := range meta.Keys() {
		if last := len(path) - 1; last > 0 && path[last-1] == "sweep" {
			at := path[:last].String()
			swept[at] = append(swept[at], path[last])
		}
	}
	return swept
}

func (p parser) raw(name string, item toml.Primitive) (Value, error) {
	var v jsonValue
	if p.meta.PrimitiveDecode(item, &v) != nil {
		return nil, fmt.Errorf("%s must be finite", name)
	}
	return Value(v), nil
}

// jsonValue is any TOML value but inf and nan, respelt as JSON.
type jsonValue Value

// UnmarshalTOML implements toml.Unmarshaler.
func (v *jsonValue) UnmarshalTOML(decoded any) (err error) {
	*v, err = json.Marshal(decoded)
	return err
}

var (
	bareWord     = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_ -]*$`)
	bareFraction = regexp.MustCompile(`^\.[0-9]`)
)

// parseValue reads the right-hand side of --set: TOML, or what people type in its place at a shell.
func parseValue(name, text string) (Value, error) {
	for _, spelling := range []string{text, asTOML(text)} {
		var t table
		if meta, err := toml.Decode("value = "+spelling, &t); err == nil && len(t) == 1 {
			return parser{meta: meta}.raw(name, t["value"])
		}
	}
	return nil, fmt.Errorf("--set %s: %q is not a TOML value, such as 3, 0.5 or [1, 2]", name, text)
}

// asTOML puts back the quotes that a shell strips from words, the brackets of a list and the 0 of a fraction.
func asTOML(text string) string {
	text = strings.TrimSpace(text)
	if inner := strings.TrimSuffix(strings.TrimPrefix(text, "["), "]"); len(inner) == len(text)-2 &&
		!strings.Contains(inner, "[") {
		text = inner
	} else if !strings.Contains(text, ",") {
		return scalarAsTOML(text)
	}
	items := strings.Split(text, ",")
	for i, item := range items {
		items[i] = scalarAsTOML(strings.TrimSpace(item))
	}
	return "[" + strings.Join(items, ",") + "]"
}

func scalarAsTOML(text string) string {
	switch {
	case bareFraction.MatchString(text):
		return "0" + text
	case bareWord.MatchString(text) && text != "true" && text != "false":
		return string(encode(text))
	}
	return text
}
