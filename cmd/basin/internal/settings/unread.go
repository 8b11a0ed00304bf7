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
	{"init_scale", `start = "random"`, func(s Settings) bool { return s.Start == "random" }},
	{"descent_tolerance", `minima = "own"`, func(s Settings) bool { return s.Centres == "own" }},
	{"keep", `minima = "fixed"`, func(s Settings) bool { return s.Centres != "own" }},
}

func isPower(s Settings) bool { return s.Decay == "power" }
func isAdam(s Settings) bool  { return s.Method == "adam" }
func isSGLD(s Settings) bool  { return s.Rule == "sgld" }

// unread lists the keys that are changed only where nothing reads them.
func (p *Plan) unread(points []Point) (found []condition) {
	for _, c := range conditional {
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
