package experiment

import (
	"embed"
	"fmt"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/settings"
)

//go:embed builtin/*.toml
var builtinFiles embed.FS

// Names lists the built-in experiments in the report's order.
func Names() []string {
	return []string{
		"stagnation", "box", "noise", "schedule", "samples", "horizon", "larger", "width", "wells",
		"assumptions", "gap", "neighbourhood", "rate", "optimizers", "drift", "landscape",
	}
}

// Builtin returns the plan of a built-in experiment.
func Builtin(name string) (*settings.Plan, error) {
	if !slices.Contains(Names(), name) {
		return nil, fmt.Errorf("unknown experiment %q%s (see basin list)", name, settings.Suggest(name, Names()))
	}
	text, err := builtinFiles.ReadFile("builtin/" + name + ".toml")
	if err != nil {
		return nil, err
	}
	return settings.Parse(string(text))
}

// IsAdded reports whether a name is that of a built-in experiment that the first release lacked.
func IsAdded(name string) bool { return name == "box" || name == "width" }

// Extras are the cases and measurements that a built-in experiment has gained
// since the first release. Settings that suit only the rest of it run without them.
type Extras struct {
	cases int // at the end
	key   string
}

var extras = map[string]Extras{"optimizers": {cases: 3, key: "sharpness"}, "gap": {key: "local_bound"}}

// ExtrasOf returns those of a built-in experiment, if it has any.
func ExtrasOf(name string) (Extras, bool) {
	x, ok := extras[name]
	return x, ok
}

// Remove takes the extras out of their experiment's plan. The zero Extras takes nothing.
func (x Extras) Remove(plan *settings.Plan) {
	plan.Cases = plan.Cases[:len(plan.Cases)-x.cases]
	delete(plan.Values, x.key)
}

func (x Extras) String() string {
	if x.cases == 0 {
		return x.key
	}
	return fmt.Sprintf("%s and the last %d cases", x.key, x.cases)
}
