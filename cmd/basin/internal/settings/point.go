package settings

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
)

// MaxPoints is the most points that the cases and sweeps of one experiment may make.
const MaxPoints = 1000

// Point is one combination of a case and its swept values, with every key resolved.
type Point struct {
	Case   string   `json:"case,omitempty"`
	Swept  []string `json:"swept,omitempty"`
	Values Values   `json:"settings"`
}

// Points lists the plan's points: case by case, with the first swept key changing fastest.
func (p *Plan) Points() ([]Point, error) {
	points, err := p.layOut()
	if err != nil {
		return nil, err
	}
	return points, p.checkRead(points)
}

func (p *Plan) layOut() ([]Point, error) {
	cases := p.Cases
	if len(cases) == 0 {
		cases = []Case{{}}
	}
	var points []Point
	for _, c := range cases {
		// What a case sets or sweeps is not swept again by the plan.
		shared := Layer{Sweep: slices.Clone(p.Sweep)}
		for name := range c.Values {
			shared.forget(name)
		}
		for _, axis := range c.Sweep {
			shared.forget(axis.Key)
		}
		grid := []Point{{Case: c.Name, Values: p.baseValues()}}
		maps.Copy(grid[0].Values, c.Values)
		for _, axis := range slices.Concat(c.Sweep, shared.Sweep) {
			if len(points)+len(grid)*len(axis.Values) > MaxPoints {
				return nil, errTooManyPoints
			}
			grid = cross(grid, axis)
		}
		points = append(points, grid...)
	}
	if len(points) > MaxPoints {
		return nil, errTooManyPoints
	}
	if err := checkSize(points); err != nil {
		return nil, err
	}
	for _, point := range points {
		point.Values.follow(p)
	}
	return points, nil
}

var errTooManyPoints = fmt.Errorf("the sweep and cases make more than the limit of %d points", MaxPoints)

// checkSize bounds the memory of the points, each of which decodes its own copy of a long list.
func checkSize(points []Point) error {
	const mostBytes = 1 << 30
	var size int64
	for _, point := range points {
		for _, v := range point.Values {
			size += int64(len(v))
		}
	}
	if size > mostBytes {
		return fmt.Errorf("the settings, summed over the points, take %d MiB; the limit is %d MiB",
			size>>20, mostBytes>>20)
	}
	return nil
}

func (p *Plan) baseValues() Values {
	values := Values{}
	for _, k := range allKeys {
		if v := p.value(k.name); p.has(k) && v != nil {
			values[k.name] = v
		}
	}
	return values
}

func cross(points []Point, axis Axis) []Point {
	var crossed []Point
	for _, v := range axis.Values {
		for _, point := range points {
			values := maps.Clone(point.Values)
			values[axis.Key] = v
			crossed = append(crossed, Point{point.Case, append(slices.Clone(point.Swept), axis.Key), values})
		}
	}
	return crossed
}

// follow fills in the keys that were left to follow others, and sorts the lists whose order means nothing.
func (v Values) follow(p *Plan) {
	s := v.Decode()
	fill := func(name string, value Value) {
		if _, err := p.lookUp(name); err == nil && v[name] == nil {
			v[name] = value
		}
	}
	sortList(v, "delta", s.Delta)
	sortList(v, "tbar", s.TBar)
	sortList(v, "at", s.At)
	sortList(v, "frozen", s.Frozen)
	fill("hold", encode(int(math.Round(s.HoldShare*float64(s.Steps)))))
	fill("tbar", encode(EvenSteps(s.Steps)))
	switch given := hiddenOf(s.Given); {
	case len(s.Given) > 0 && !slices.Contains(given, 0):
		fill("hidden", encode(given))
	case p.withData:
		fill("hidden", encode([]int{2}))
	default:
		fill("hidden", encode(s.TeacherHidden()))
	}
	if p.Data.Test != "" {
		s.Gradient = "population" // every row, once
	}
	if p.Rows > 0 && s.countsAreLessWork(p.Rows) {
		fill("count_rows", encode(true))
	}
}

func sortList[N int | float64](v Values, name string, list []N) {
	if len(list) > 0 {
		v[name] = encode(slices.Compact(slices.Sorted(slices.Values(list))))
	}
}

// countsAreLessWork reports whether count_rows pays on a table of so many rows. It goes by
// sizes alone, since it chooses the rounding.
func (s Settings) countsAreLessWork(rows int) bool {
	switch {
	case s.IsOnline():
		return false
	case s.Rule != "gaussian": // counts that are made again for every step need more to gain
		return s.M >= 2*float64(rows)
	case s.Gradient == "population":
		return false
	case s.Covariance == "matched":
		return s.N >= 2*rows
	}
	return s.N >= rows
}

// EvenSteps returns 121 evenly spaced steps from 0 to last, or every step if there are fewer.
func EvenSteps(last int) []int {
	const intervals = 120
	steps := make([]int, intervals+1)
	for i := range steps {
		steps[i] = int(int64(last) * int64(i) / intervals)
	}
	return slices.Compact(steps)
}

// TeacherHidden returns the widths of the teacher's hidden layers.
func (t Teacher) TeacherHidden() []int {
	hidden := []int{t.Pairs}
	if len(t.Layers) > 0 {
		hidden = hiddenOf(t.Layers)
	}
	if len(hidden) > 0 {
		hidden[0] *= t.Copies
	}
	return hidden
}

// hiddenOf counts the rows of all layers but the last.
func hiddenOf(layers [][][]float64) []int {
	hidden := []int{}
	for l := 1; l < len(layers); l++ {
		hidden = append(hidden, len(layers[l-1]))
	}
	return hidden
}

// of returns a key's value, which may be absent.
func (v Values) of(k key) Value {
	if raw := v[k.name]; raw != nil {
		return raw
	}
	return k.absentValue()
}

// Decode does not check the values. A key that is absent is zero.
func (v Values) Decode() Settings {
	var s Settings
	for _, k := range allKeys {
		if raw := v[k.name]; raw != nil {
			_ = json.Unmarshal(raw, reflect.ValueOf(&s).Elem().FieldByIndex(k.field.Index).Addr().Interface())
		}
	}
	return s
}

// Settings checks each of the point's values, which may come from a file, and decodes them. A key
// that the point's kind takes has its default if it is absent, and any other is zero.
func (p Point) Settings(withData bool) (Settings, error) {
	if err := p.Values.check(); err != nil {
		return Settings{}, err
	}
	values, kind := Values{}, Text(p.Values["kind"])
	for _, k := range allKeys {
		if k.appliesTo(kind, withData) {
			values[k.name] = p.Values.of(k)
		}
	}
	return values.Decode(), nil
}

func (v Values) check() error {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		k, err := keyNamed(name)
		if err == nil {
			_, err = k.check(v[name])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Scalings returns, sorted, the ways in which some points need their data file to be read.
func Scalings(points []Point) (scalings []string) {
	k, _ := keyNamed("scaling")
	for _, p := range points {
		scalings = append(scalings, Text(p.Values.of(k)))
	}
	slices.Sort(scalings)
	return slices.Compact(scalings)
}

// Label names the point among its experiment's others, as in "tanh, m = 64". It is empty for a lone point.
func (p Point) Label() string {
	var parts []string
	if p.Case != "" {
		parts = append(parts, p.Case)
	}
	for _, name := range p.Swept {
		parts = append(parts, name+" = "+Text(p.Values[name]))
	}
	return strings.Join(parts, ", ")
}

// Identity returns the values that the point's records depend on, less those at their defaults.
func (p Point) Identity() Values {
	identity := Values{}
	for _, k := range allKeys {
		if v := p.Values.of(k); k.shapesRecords() && string(v) != string(k.absentValue()) {
			identity[k.name] = v
		}
	}
	return identity
}

// Differences says how two points differ in what they measure. It is empty if they do not.
func Differences(there, here Point) (differences []string) {
	for _, k := range allKeys {
		if a, b := there.Values.of(k), here.Values.of(k); k.shapesRecords() && string(a) != string(b) {
			differences = append(differences, fmt.Sprintf("%s is %s there and %s here", k.name, abridge(a), abridge(b)))
		}
	}
	return differences
}
