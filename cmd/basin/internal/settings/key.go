package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Value is a checked setting in a canonical text that is both JSON and TOML.
type Value = json.RawMessage

// Values maps keys to their values.
type Values map[string]Value

// key is one field of Settings.
type key struct {
	name, group string
	field       reflect.StructField
}

var allKeys = func() []key {
	var keys []key
	root := reflect.TypeFor[Settings]()
	for i := range root.NumField() {
		group := root.Field(i)
		for j := range group.Type.NumField() {
			field := group.Type.Field(j)
			field.Index = []int{i, j}
			keys = append(keys, key{name: field.Tag.Get("key"), group: group.Name, field: field})
		}
	}
	return keys
}()

// ErrForeignKey marks a real key that one kind of experiment does not have.
var ErrForeignKey = errors.New("does not apply")

func keyNamed(name string) (key, error) {
	names := make([]string, len(allKeys))
	for i, k := range allKeys {
		if k.name == name {
			return k, nil
		}
		names[i] = k.name
	}
	if ours, ok := synonyms[name]; ok {
		return key{}, fmt.Errorf("unknown key %q; did you mean %q?", name, ours)
	}
	return key{}, fmt.Errorf("unknown key %q%s", name,
		cmp.Or(Suggest(name, append(names, "sweep", "case")), "; basin show NAME lists an experiment's keys"))
}

// synonyms are what basin train and other libraries call some keys.
var synonyms = map[string]string{
	"lr": "eta", "rate": "eta", "learning_rate": "eta", "batch": "m", "batch_size": "m",
	"epochs": "steps", "T": "steps", "width": "hidden", "runs": "replicas", "dtype": "precision",
}

// KeyFor returns the key that a word means, be it spelt as a flag or a synonym.
func KeyFor(word string) (name string, ok bool) {
	name = strings.ReplaceAll(word, "-", "_")
	k, err := keyNamed(cmp.Or(synonyms[name], name))
	return k.name, err == nil
}

// Suggest returns "; did you mean ...?" with the choice nearest to a misspelt word, or nothing if none is near.
func Suggest(word string, choices []string) string {
	best, least := "", 2+len(word)/4
	for _, choice := range choices {
		distance := levenshtein.ComputeDistance(strings.ToLower(word), choice)
		if sameLetters(word, choice) {
			distance = min(distance, 1) // a transposition counts as one slip
		}
		if distance < least && distance < max(len(word), len(choice)) {
			best, least = choice, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// appliesTo reports whether an experiment of some kind takes the key, with a data file or with a teacher.
func (k key) appliesTo(kind string, withData bool) bool {
	return k.group == "General" || slices.Contains(kinds[kind].Groups, k.group) && (!withData || k.group != "Teacher")
}

// shapesRecords reports whether two runs that differ in this key measure different things.
func (k key) shapesRecords() bool { return k.field.Tag.Get("role") != "report" && k.name != "replicas" }

// ShapesRecords reports whether two runs that differ in the key of this name measure different things.
func ShapesRecords(name string) bool {
	k, err := keyNamed(name)
	return err == nil && k.shapesRecords()
}

// absentValue is what a stored point that lacks the key had: its default, or the zero of a key that follows others.
func (k key) absentValue() Value {
	if v := k.defaultValue(false); v != nil {
		return v
	}
	return encode(reflect.Zero(k.field.Type).Interface())
}

// defaultValue returns nil for a key that follows other keys.
func (k key) defaultValue(withData bool) Value {
	text, ok := k.field.Tag.Lookup("data")
	if !ok || !withData {
		text, ok = k.field.Tag.Lookup("default")
	}
	switch {
	case !ok:
		return nil
	case k.field.Type.Kind() == reflect.String:
		return encode(text)
	}
	return Value(text)
}

func encode[T any](v T) Value {
	text, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("settings: encoding a checked value: %v", err))
	}
	return text
}

// check returns the canonical form of a value for this key, or says what is wrong with it.
func (k key) check(raw Value) (Value, error) {
	if k.field.Type.Kind() == reflect.Slice && !strings.HasPrefix(string(raw), "[") {
		raw = Value("[" + string(raw) + "]")
	}
	target := reflect.New(k.field.Type)
	if json.Unmarshal(raw, target.Interface()) != nil {
		return nil, fmt.Errorf("%s must be %s%s, not %s. %s", k.name, describe(k.field.Type),
			k.limits(), abridge(raw), k.adviceOn(raw))
	}
	scalars := flatten(target.Elem())
	if most, ok := k.bound("most"); ok && len(scalars) > int(most) {
		return nil, fmt.Errorf("%s holds %d numbers; the limit is %d", k.name, len(scalars), int(most))
	}
	if len(scalars) == 0 && k.field.Tag.Get("default") != "[]" && k.field.Tag.Get("empty") == "" {
		return nil, fmt.Errorf("%s must not be empty", k.name)
	}
	for _, scalar := range scalars {
		if err := k.checkScalar(scalar); err != nil {
			return nil, err
		}
	}
	return encode(target.Interface()), nil
}

// adviceOn follows the refusal of a value of the wrong type.
func (k key) adviceOn(raw Value) string {
	if k.field.Type.Kind() != reflect.Slice && strings.HasPrefix(string(raw), "[") {
		return "To run several values, give them to sweep." + k.name
	}
	return k.field.Tag.Get("help")
}

func flatten(v reflect.Value) []reflect.Value {
	if v.Kind() != reflect.Slice {
		return []reflect.Value{v}
	}
	var scalars []reflect.Value
	for i := range v.Len() {
		scalars = append(scalars, flatten(v.Index(i))...)
	}
	return scalars
}

func (k key) checkScalar(v reflect.Value) error {
	switch {
	case v.Kind() == reflect.String:
		return k.checkText(v.String())
	case v.CanInt() && !k.admits(float64(v.Int())), v.CanFloat() && !k.admits(v.Float()):
		return fmt.Errorf("%s = %v is out of range: it must be %s%s", k.name, v, describe(v.Type()), k.limits())
	}
	return nil
}

func (k key) checkText(text string) error {
	if words := Choices(k.name); words != nil && !slices.Contains(words, text) {
		return fmt.Errorf("%s must be one of %s, not %q%s", k.name,
			strings.Join(words, ", "), text, Suggest(text, words))
	}
	return checkLine(k.name, text)
}

func checkLine(name, text string) error {
	const longest = 500
	if len(text) > longest || strings.ContainsFunc(text, unicode.IsControl) {
		return fmt.Errorf("%s must be one line of text, of at most %d bytes", name, longest)
	}
	return nil
}

func (k key) bound(tag string) (float64, bool) {
	v, err := strconv.ParseFloat(k.field.Tag.Get(tag), 64)
	return v, err == nil
}

func (k key) admits(v float64) bool {
	lowest, hasMin := k.bound("min")
	floor, hasFloor := k.bound("above")
	highest, hasMax := k.bound("max")
	ceiling, hasCeiling := k.bound("below")
	return (!hasMin || v >= lowest) && (!hasFloor || v > floor) &&
		(!hasMax || v <= highest) && (!hasCeiling || v < ceiling)
}

// limits completes a phrase such as "a number" with the key's range.
func (k key) limits() string {
	var phrase string
	for _, part := range [][2]string{{"min", " from "}, {"above", " above "},
		{"max", " up to "}, {"below", " and below "}} {
		if text, ok := k.field.Tag.Lookup(part[0]); ok {
			phrase += part[1] + text
		}
	}
	return phrase
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Slice:
		return "a list, each " + describe(t.Elem())
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Bool:
		return "true or false"
	}
	return "text"
}

func abridge(v Value) string {
	const longest = 40
	if text := []rune(string(v)); len(text) > longest {
		return string(text[:longest]) + "..."
	}
	return string(v)
}
