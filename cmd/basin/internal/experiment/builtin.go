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
		"stagnation", "theorem", "box", "depth", "noise", "schedule", "samples", "horizon", "larger", "width", "wells",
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
