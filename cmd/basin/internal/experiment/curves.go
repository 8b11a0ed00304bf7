package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/kernels"
)

func init() {
	keys := takes(trainingKeys + "Curves")
	// R is evaluated at every measured step, where the other kinds evaluate it once.
	keys.Defaults = settings.Values{"start": settings.Value(`"random"`), "points": settings.Value("4096")}
	addKind("curves", kind{
		Kind: keys, single: curveJobs[float32], double: curveJobs[float64], analyse: analyseCurves,
		check: checkCurves, memory: curveFootprint,
	})
}

// curveRecord is how a replica ended. Each measurement is a job of its own, whose record has a number for each step.
type curveRecord struct {
	End      ending
	IsOnWall bool // of the box, with a final weight
}

func curveJobs[T kernels.Float](w *problem[T]) jobs[T] {
	describe := func(_ context.Context, r *replica[T]) (curveRecord, error) {
		isOnWall := func(weight T) bool { return w.Box > 0 && max(weight, -weight) == T(w.Box) }
		return curveRecord{r.ending(), slices.ContainsFunc(r.Weights, isOnWall)}, nil
	}
	return jobs[T]{replicaJob: trainedJob(w.trainingWork(), describe)}
}

// hasCurves reports whether measurements are taken along the way, and not at the final weights.
func (p *point) hasCurves() bool { return slices.Contains(p.kind.Groups, "Curves") }

func checkCurves(p *point) error {
	switch {
	case len(p.At) > 0 && p.Every > 0:
		return errors.New("at and every both say when to measure: set at = [] or every = 0")
	case p.Every > p.Steps:
		return fmt.Errorf("every = %d is out of range: it must be at most steps = %d", p.Every, p.Steps)
	case len(p.At) > 0 && slices.Max(p.At) > p.Steps:
		return fmt.Errorf("at = %d is out of range: it must be at most steps = %d", slices.Max(p.At), p.Steps)
	}
	return nil
}

func curveFootprint(p *point) footprint {
	measures := float64(len(p.measured()))
	f := footprint{rows: p.curveRows() + float64(p.stops())*measures, held: p.curveRows() * (measures + 1)}
	if p.Gradient == "sample" && !p.hasTest() {
		f.working = 2 * float64(p.together()) * float64(p.N) * float64(p.inputs()+p.targets())
	}
	return f
}

// period is the number of steps between measurements, unless they are listed.
func (p *point) period() int {
	const intervals = 20
	if p.Every > 0 {
		return p.Every
	}
	return 1 + (p.Steps-1)/intervals
}

// stops counts the measured steps.
func (p *point) stops() int {
	if len(p.At) > 0 {
		return len(p.At)
	}
	return 2 + (p.Steps-1)/p.period()
}

// stop returns the i-th measured step.
func (p *point) stop(i int) int {
	if len(p.At) > 0 {
		return p.At[i]
	}
	return min(i*p.period(), p.Steps)
}

func (p *point) curveRows() float64 { return float64(p.Replicas) * float64(p.stops()) }

// checkCurveRows refuses a table that is too large to be meant.
func (e *Experiment) checkCurveRows() error {
	const mostRows = 1e7
	rows := 0.0
	for _, p := range keep(e.points, (*point).hasCurves) {
		rows += p.curveRows()
	}
	return atMost("the number of rows of curves.csv (see replicas, at, every and the sweep)", rows, mostRows)
}
