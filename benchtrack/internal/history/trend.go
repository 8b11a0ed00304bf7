package history

import (
	"math"
	"slices"

	"github.com/basin/basin/benchtrack/internal/gate"
	"github.com/basin/basin/benchtrack/internal/results"
)

// point is one benchmark in one run.
type point struct {
	run   *Run
	index int     // of the run among its machine's
	raw   float64 // the median time

	// costs are the times multiplied by the speed of the run's reference: what that
	// would have done meanwhile. A machine that is slower throughout leaves them alone.
	costs []float64
}

func (p point) cost() float64 { return results.Median(p.costs) }

// trend is one benchmark on one machine.
type trend struct {
	name   string
	points []point
}

// trends returns a trend for each benchmark in the runs of one machine.
func trends(runs []Run) []*trend {
	var all []*trend
	var benchmarks []*results.Benchmark
	for _, run := range runs {
		benchmarks = append(benchmarks, run.References.Others(run.Set)...)
	}
	label, byID := results.Labeller(benchmarks), map[results.ID]*trend{}
	for i, run := range runs {
		for _, b := range run.References.Others(run.Set) {
			p, ok := corrected(&runs[i], b)
			if !ok {
				continue
			}
			if byID[b.ID] == nil {
				byID[b.ID] = &trend{name: label(b.ID)}
				all = append(all, byID[b.ID])
			}
			p.index = i
			byID[b.ID].points = append(byID[b.ID].points, p)
		}
	}
	return all
}

func corrected(run *Run, b *results.Benchmark) (point, bool) {
	speed, _ := run.speed(b.ID)
	p := point{run: run, raw: b.Median(results.Time)}
	for _, seconds := range b.Samples[results.Time] {
		p.costs = append(p.costs, seconds*speed)
	}
	return p, len(p.costs) > 0 && slices.Min(p.costs) > 0
}

// shift is a lasting change of level.
type shift struct {
	at     int     // the first point on the new level
	change float64 // in cost: 0.1 is 10% slower
}

const (
	levelRuns  = 5    // the recent runs that define the present level
	shiftAlpha = 0.01 // stricter than the gate's, since a page holds many tests
	scatters   = 3    // how far outside the usual run-to-run scatter a shift lies
)

// shifts walks the trend and marks each run that leaves the present level:
// significantly, by more than both the gate's minimum and the trend's own
// scatter, and with the next run, if there is one, staying away too.
func (t *trend) shifts() []shift {
	least := max(math.Log1p(gate.DefaultPolicy.MinPercent/100), scatters*t.scatter())
	var found []shift
	start := 0
	for i := 1; i < len(t.points); i++ {
		var level []float64
		for _, p := range t.points[max(start, i-levelRuns):i] {
			level = append(level, p.costs...)
		}
		evidence := gate.Independent(level, t.points[i].costs)
		step := math.Log1p(evidence.Change)
		lasts := i+1 == len(t.points) || math.Log(t.points[i+1].cost()/results.Median(level))/step > 0.5
		if evidence.P <= shiftAlpha && math.Abs(step) > least && lasts {
			found, start = append(found, shift{i, evidence.Change}), i
		}
	}
	return found
}

// scatter estimates the standard deviation of a run's log cost from the median
// step between runs, which real shifts hardly move. Short trends give 0.
func (t *trend) scatter() float64 {
	if len(t.points) < 6 {
		return 0
	}
	var steps []float64
	for i, p := range t.points[1:] {
		steps = append(steps, math.Abs(math.Log(p.cost()/t.points[i].cost())))
	}
	const medianStep = 0.6745 * math.Sqrt2 // of two standard normals
	return results.Median(steps) / medianStep
}
