package experiment

import (
	"context"
	"fmt"
)

// Replay runs any replicas of one point again, to show more of them than their
// records hold. Its numbers are float64, which holds either precision exactly.
type Replay struct {
	replayer

	Label    string
	IsDouble bool
	Replicas int
	Steps    int
	Unit     int   // replicas that are best run together
	Weights  int   // D
	Widths   []int // nil if no network is trained
	Examples int   // of each replica
	Kept     int   // the most fixed minima that B can have
	HasOwn   bool  // whether each replica is judged by its own minimum
	Delta    []float64
	Measures []string // the names of what each Replica has measured
}

type replayer interface {
	// Run runs some replicas. watch sees their weights at step 0 and then, unless
	// every is 0, at its multiples and the last step, for as long as they run.
	Run(ctx context.Context, first, count, every int, watch Watch) ([]Replica, error)
	// Data returns a replica's inputs and targets, row by row. A class is a one-hot row.
	Data(ctx context.Context, replica int) (x, y []float64, err error)
	// Minima returns the minima that make up B, best first.
	Minima(ctx context.Context) ([][]float64, error)
}

// Watch is shown a replica's weights after some steps.
type Watch func(replica, step int, weights []float64)

// Replica is how one replica ended. What does not apply is NaN.
type Replica struct {
	Final    []float64
	Steps    int
	Diverged bool

	Measured []float64 // in the order of the replay's Measures
	Distance float64   // to the minima

	// By δ, a step or Never. The first exit is the first step outside B after the first entry.
	FirstEntry, FirstExit, LastExit []int

	Own *OwnMinimum // nil with fixed minima
}

// OwnMinimum is where descent on R leads from a replica's final weights. It has no Weights if either diverged.
type OwnMinimum struct {
	Weights                  []float64
	Finished                 bool
	DeadUnits                int
	Risk, GradientNorm, Norm float64
}

// Never is the step of what did not happen.
const Never = -1

// Labels names the experiment's points.
func (e *Experiment) Labels() []string { return mapped(e.points, (*point).label) }

// Replay returns the replay of the i-th point.
func (e *Experiment) Replay(i int, resources Resources) (*Replay, error) {
	p := *e.points[i]
	if !p.trains() {
		return nil, fmt.Errorf("an experiment of kind %s trains no replicas, so there are none to export", p.Kind)
	}
	// Neither changes a trajectory.
	p.Phases, p.TBar = true, []int{p.Steps}
	r := &Replay{
		Label: p.label(), IsDouble: p.Precision == "float64", Replicas: p.Replicas, Steps: p.Steps,
		Unit: p.jobs[replicaJob].Unit, Weights: 1, Measures: namesOf(p.exported()),
	}
	if p.hasNetwork() {
		r.Weights, r.Widths, r.Examples = p.network.Dim(), p.network.Widths, p.trainingRows()
	}
	if p.hasMinima() {
		r.Delta, r.HasOwn = p.Delta, p.isOwn()
	}
	if p.hasFixedMinima() {
		r.Kept = p.Keep
	}
	if r.IsDouble {
		r.replayer = replayProblem[float64]{newCache[float64](resources).problem(&p)}
	} else {
		r.replayer = replayProblem[float32]{newCache[float32](resources).problem(&p)}
	}
	return r, nil
}
