package settings

import "strings"

// These stand in for the kinds of package experiment.
func init() {
	const network = "Claims Teacher Model Sample Schedule Noise Update Optimizer Minima Radii Window"
	AddKind("stagnation", Kind{Groups: strings.Fields(network), Claims: []string{"settles"}})
	AddKind("risk", Kind{Groups: strings.Fields(network), Claims: []string{"gap", "rate"}})
	AddKind("wells", Kind{Groups: strings.Fields("Schedule Noise Optimizer Wells"), NeedsTeacher: true})
}
