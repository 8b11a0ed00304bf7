package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Plan is an experiment as its author wrote it.
type Plan struct {
	Layer
	Cases []Case
	Data  DataFile
	Rows  int // of the data, or 0 while they are not known

	withData  bool
	overruled []string // keys of the author's that --set has left unread
}

// Layer is some settings and the sweeps around them.
type Layer struct {
	Values Values
	Sweep  []Axis
}

// Case is a named variation, whose layer lies over the plan's own.
type Case struct {
	Name string
	Layer
}

// Axis is the values that one key takes in a sweep.
type Axis struct {
	Key    string
	Values []Value
}

// DataFile names a data file, the command-line flags that say how to read it, and any test file.
type DataFile struct {
	File       string   `toml:"file"`
	Flags      []string `toml:"flags"`
	Test       string   `toml:"test"`
	TestLabels string   `toml:"test_labels"`
}

// ErrNeedsTeacher marks a plan that has no meaning on a data file.
var ErrNeedsTeacher = errors.New("it is about a function of its own, so it cannot use --data")

// Kind returns the kind of experiment.
func (p *Plan) Kind() string { return Text(p.value("kind")) }

// Question returns the plan's heading.
func (p *Plan) Question() string { return Text(p.value("question")) }

func (p *Plan) value(name string) Value {
	if v, ok := p.Values[name]; ok {
		return v
	}
	if name != "kind" && kinds[p.Kind()].Defaults[name] != nil {
		return kinds[p.Kind()].Defaults[name]
	}
	k, _ := keyNamed(name)
	return k.defaultValue(p.withData)
}

// Text returns a value as a table shows it: text without quotes, and a list with spaces between its items.
func Text(v Value) string {
	var text string
	if json.Unmarshal(v, &text) == nil {
		return text
	}
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(string(v), "["), "]"), ",", " ")
}

func (p *Plan) layers() []*Layer {
	layers := []*Layer{&p.Layer}
	for i := range p.Cases {
		layers = append(layers, &p.Cases[i].Layer)
	}
	return layers
}

// has reports whether the plan takes a key.
func (p *Plan) has(k key) bool { return k.appliesTo(p.Kind(), p.withData) }

func (p *Plan) lookUp(name string) (key, error) {
	k, err := keyNamed(name)
	switch {
	case err != nil:
		return k, err
	case !k.appliesTo(p.Kind(), false):
		return k, fmt.Errorf("key %q %w to an experiment of kind %s", name, ErrForeignKey, p.Kind())
	case !p.has(k):
		return k, fmt.Errorf("key %q describes the teacher, and %w with --data", name, ErrForeignKey)
	}
	return k, nil
}

// forget removes a key's value and sweep, and reports whether there was either.
func (l *Layer) forget(name string) bool {
	before := len(l.Values) + len(l.Sweep)
	delete(l.Values, name)
	l.Sweep = slices.DeleteFunc(l.Sweep, func(a Axis) bool { return a.Key == name })
	return len(l.Values)+len(l.Sweep) < before
}

// Set applies "KEY=VALUE" or "sweep.KEY=[VALUES]" to every point of the plan.
// It reports whether that displaced a sweep or a case's own value.
func (p *Plan) Set(assignment string) (displaced bool, err error) {
	_, text, ok := strings.Cut(assignment, "=")
	if !ok {
		return false, fmt.Errorf("--set %s: want KEY=VALUE", assignment)
	}
	name, swept := assigned(assignment)
	if name == "kind" {
		return false, errors.New("kind can be chosen only in a TOML file")
	}
	raw, err := parseValue(name, text)
	if err != nil {
		return false, err
	}
	delete(p.Values, name)
	for _, l := range p.layers() {
		displaced = l.forget(name) || displaced
	}
	if swept {
		return false, p.addAxis(&p.Layer, name, raw)
	}
	return displaced && name != "replicas", p.addValue(&p.Layer, name, raw)
}

func (p *Plan) addValue(l *Layer, name string, raw Value) error {
	k, err := p.lookUp(name)
	if err != nil {
		return err
	}
	l.Values[name], err = k.check(raw)
	return err
}

func (p *Plan) addAxis(l *Layer, name string, raw Value) error {
	k, err := p.lookUp(name)
	if err != nil {
		return err
	}
	if err := checkVaries(name); err != nil {
		return err
	}
	var listed []Value
	if json.Unmarshal(raw, &listed) != nil || len(listed) == 0 || len(listed) > MaxPoints {
		return fmt.Errorf("sweep.%s must be a list of 1 to %d values, not %s", name, MaxPoints, abridge(raw))
	}
	axis := Axis{Key: name}
	for _, item := range listed {
		v, err := k.check(item)
		if err != nil {
			return fmt.Errorf("sweep: %w", err)
		}
		if axis.holds(v) {
			return fmt.Errorf("sweep.%s lists %s twice", name, abridge(v))
		}
		axis.Values = append(axis.Values, v)
	}
	l.Sweep = append(l.Sweep, axis)
	return nil
}

func (a Axis) holds(v Value) bool {
	return slices.ContainsFunc(a.Values, func(held Value) bool { return string(held) == string(v) })
}

// checkVaries refuses the keys that describe a whole experiment.
func checkVaries(name string) error {
	if slices.Contains([]string{"kind", "question", "claim", "phases"}, name) {
		return fmt.Errorf("%s is the same for a whole experiment: it cannot be in a sweep or a case", name)
	}
	return nil
}

// UseData switches the plan to a data file's defaults. It drops the cases that
// describe a teacher and returns their names, or ErrNeedsTeacher if nothing is left.
func (p *Plan) UseData(file DataFile) (dropped []string, err error) {
	if kinds[p.Kind()].NeedsTeacher || p.dropTeacher() {
		return nil, ErrNeedsTeacher
	}
	var kept []Case
	for _, c := range p.Cases {
		if c.dropTeacher() {
			dropped = append(dropped, c.Name)
		} else {
			kept = append(kept, c)
		}
	}
	if len(dropped) > 0 && len(kept) == 0 {
		return nil, ErrNeedsTeacher
	}
	p.Cases, p.Data, p.withData = kept, file, true
	return dropped, nil
}

// The losses that take a data file's target for classes.
const (
	CrossEntropy = "cross-entropy"
	Hinge        = "hinge"
)

// UseClasses makes cross-entropy the loss, unless the plan chooses one.
func (p *Plan) UseClasses() {
	if _, err := p.lookUp("loss"); err == nil && p.Values["loss"] == nil {
		p.Values["loss"] = encode(CrossEntropy)
	}
}

// dropTeacher removes the teacher's keys, and reports whether any of them asked for a particular teacher.
func (l *Layer) dropTeacher() (particular bool) {
	for _, k := range allKeys {
		if k.group == "Teacher" {
			harmless := k.name == "points" || string(l.Values[k.name]) == string(k.defaultValue(false))
			particular = l.forget(k.name) && !harmless || particular
		}
	}
	return particular
}

// Shrink makes the plan small enough to run in a moment.
func (p *Plan) Shrink() {
	tenth := func(v int) int { return (v + 9) / 10 }
	atMost := func(limit int) func(int) int { return func(v int) int { return min(v, limit) } }
	shrink := map[string]func(int) int{
		"steps": tenth, "hold": tenth, "tbar": tenth, "warmup": tenth, "descent_steps": tenth,
		"at": tenth, "every": tenth,
		"replicas": atMost(16), "points": atMost(2048), "resolution": atMost(40), "iterations": atMost(8),
	}
	for _, name := range slices.Sorted(maps.Keys(shrink)) {
		if _, err := p.lookUp(name); err == nil && p.value(name) != nil {
			p.Values[name] = p.value(name)
		}
		for _, l := range p.layers() {
			l.convert(name, shrink[name])
		}
	}
}

// convert applies f to each whole number that the layer gives a key.
func (l *Layer) convert(name string, f func(int) int) {
	converted := func(v Value) Value {
		if n, err := strconv.Atoi(string(v)); err == nil {
			return encode(f(n))
		}
		var list []int
		_ = json.Unmarshal(v, &list) // checked when it was added
		for i, n := range list {
			list[i] = f(n)
		}
		return encode(list)
	}
	if v, ok := l.Values[name]; ok {
		l.Values[name] = converted(v)
	}
	for i, axis := range l.Sweep {
		if axis.Key != name {
			continue
		}
		l.Sweep[i].Values = nil
		for _, v := range axis.Values {
			if v = converted(v); !l.Sweep[i].holds(v) {
				l.Sweep[i].Values = append(l.Sweep[i].Values, v)
			}
		}
	}
}
