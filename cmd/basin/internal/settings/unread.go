package settings

import (
	"fmt"
	"slices"
)

// condition says that a point reads a key only under some other settings.
type condition struct {
	key, needs string
	isRead     func(Settings) bool
}

// A kind that has noise but no key rule takes plain Gaussian steps.
var conditional = []condition{
	{"beta", `rule = "sgld"`, isSGLD},
	{"cooling", `rule = "sgld"`, isSGLD},
	{"covariance", `rule = "gaussian"`, func(s Settings) bool { return s.Rule == "gaussian" }},
	{"variance", `rule = "gaussian" and covariance = "isotropic"`, func(s Settings) bool {
		return s.Rule == "" || s.Rule == "gaussian" && s.Covariance == "isotropic"
	}},
	{"ridge", `rule = "gaussian" and covariance = "matched"`, func(s Settings) bool {
		return s.Rule == "gaussian" && s.Covariance == "matched"
	}},
	{"rho", `activation = "relu"`, func(s Settings) bool { return s.Activation == "relu" }},
	{"tau", `decay = "power"`, isPower},
	{"gamma", `decay = "power"`, isPower},
	{"momentum", `optimizer = "momentum" or "nesterov"`, Settings.HasMomentum},
	{"beta1", `optimizer = "adam"`, isAdam},
	{"beta2", `optimizer = "adam"`, isAdam},
	{"adam_epsilon", `optimizer = "adam"`, isAdam},
	{"sampling", `rule = "minibatch" or "sgld"`, Settings.DrawsBatches},
	{"tail", `rule = "gaussian" and a variance above 0`, func(s Settings) bool {
		return (s.Rule == "" || s.Rule == "gaussian") && (s.Variance > 0 || s.Rule != "" && s.Covariance != "isotropic")
	}},
	{"init_scale", `start = "random", or an empty layer in weights`, func(s Settings) bool {
		isDrawn := func(layer [][]float64) bool { return len(layer) == 0 }
		return s.Start == "random" || s.Start == "given" && slices.ContainsFunc(s.Given, isDrawn)
	}},
	{"weights", `start = "given"`, func(s Settings) bool { return s.Start == "given" }},
	{"n", `gradient = "sample" or "population"`, func(s Settings) bool { return !s.IsOnline() }},
	{"descent_tolerance", `minima = "own"`, func(s Settings) bool { return s.Centres == "own" }},
	{"keep", `minima = "fixed"`, func(s Settings) bool { return s.Centres != "own" }},
}

func never(Settings) bool     { return false }
func isPower(s Settings) bool { return s.Decay == "power" }
func isAdam(s Settings) bool  { return s.Method == "adam" }
func isSGLD(s Settings) bool  { return s.Rule == "sgld" }

// unread lists the keys that are changed only where nothing reads them.
func (p *Plan) unread(points []Point) (found []condition) {
	conditions := conditional
	if p.Data.Test != "" {
		everyRow := condition{"n", "a run without --test, with which replicas train on every row", never}
		conditions = append(slices.Clip(conditions), everyRow)
	}
	for _, c := range conditions {
		k, _ := keyNamed(c.key)
		changed := slices.DeleteFunc(slices.Clone(points), func(point Point) bool {
			v := point.Values[c.key]
			return v == nil || string(v) == string(k.defaultValue(p.withData))
		})
		if len(changed) > 0 && !slices.ContainsFunc(changed, func(point Point) bool {
			return c.isRead(point.Values.Decode())
		}) {
			found = append(found, c)
		}
	}
	return found
}

func isSwept(points []Point, name string) bool {
	return slices.ContainsFunc(points, func(point Point) bool { return slices.Contains(point.Swept, name) })
}

// checkRead refuses a key that is changed only where nothing reads it, since the
// results would seem to show that it has no effect.
func (p *Plan) checkRead(points []Point) error {
	for _, c := range p.unread(points) {
		if !slices.Contains(p.overruled, c.key) {
			return fmt.Errorf("key %q %w here: it needs %s", c.key, ErrForeignKey, c.needs)
		}
	}
	for _, axis := range p.Sweep {
		if !isSwept(points, axis.Key) {
			return fmt.Errorf("sweep.%s has no effect, since every case sets %[1]s", axis.Key)
		}
	}
	return nil
}
