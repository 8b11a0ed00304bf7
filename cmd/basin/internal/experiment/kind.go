package experiment

import (
	"slices"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/settings"
)

// kind is a way to measure and to analyse. Each is a value in a file of its own, which adds it in init.
type kind struct {
	settings.Kind
	// single and double are the same function in each precision. It returns a point's jobs.
	single  func(*problem[float32]) jobs[float32]
	double  func(*problem[float64]) jobs[float64]
	analyse func(*analysis)
	// memory estimates what a point takes beyond its population and its training.
	memory func(*point) footprint

	// check refuses the settings that the kind can make nothing of. It may be nil.
	check func(*point) error
	// skipsMinima reports whether a point goes without minima, though the kind has their keys. It may be nil.
	skipsMinima func(*point) bool
	// skipsDistances says that no distance to the minima is measured.
	skipsDistances bool
}

var kinds = map[string]*kind{}

func addKind(name string, k kind) {
	kinds[name] = &k
	settings.AddKind(name, k.Kind)
}

// The groups of keys that describe a network and its examples, and its training.
const (
	networkKeys  = "Teacher Model Sample "
	trainingKeys = networkKeys + "Schedule Noise Update Optimizer Measures "
)

// takes describes a kind by the groups of keys that it reads, and its claims if it has a choice of them.
func takes(groups string, claims ...string) settings.Kind {
	return settings.Kind{Groups: strings.Fields(groups), Claims: claims}
}

// withoutData is takes for a kind that is about a function of its own.
func withoutData(groups string) settings.Kind {
	return settings.Kind{Groups: strings.Fields(groups), NeedsTeacher: true}
}

func (p *point) hasNetwork() bool { return slices.Contains(p.kind.Groups, "Model") }
func (p *point) trains() bool     { return slices.Contains(p.kind.Groups, "Schedule") }

func (p *point) hasMinima() bool {
	return slices.Contains(p.kind.Groups, "Minima") && (p.kind.skipsMinima == nil || !p.kind.skipsMinima(p))
}

func (p *point) hasFixedMinima() bool { return p.hasMinima() && !p.isOwn() }

// searches reports whether the point's minima are found by descent.
func (p *point) searches() bool { return p.hasMinima() && !p.isTeacherShaped() }
