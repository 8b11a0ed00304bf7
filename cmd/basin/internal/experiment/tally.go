package experiment

import (
	"slices"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/stats"
)

// tally is what is known of a point's minima, and of its replicas' history with them.
// Its memory does not grow with the replicas.
type tally struct {
	*point
	minima minimaRecord // empty without fixed minima
	around []ballRecord // by δ; nil unless convexity was checked

	stagnated, reached [][]int           // by δ, then t̄
	settled, entered   []stats.Histogram // by δ: the step after the last exit, and the first entry
	touchedWall        int
	unfinished         int // descents to an own minimum
	onPlateau          int // own minima
	diverged           divergence
	product            stats.Moments
	detailed           []stagnationRecord

	intervals map[[2]int]stats.Estimate // they are slow to compute, and most recur
}

func (a *analysis) tallyAll() {
	a.tallies = map[*point]*tally{}
	for _, p := range a.points {
		t := newTally(p)
		each(a, p, minimaJob, func(r minimaRecord) { t.minima = r })
		each(a, p, convexityJob, func(r []ballRecord) { t.around = r })
		if len(p.TBar) > 0 {
			each(a, p, replicaJob, t.add) // the kinds with a window give these fields the same names
		}
		a.tallies[p] = t
	}
}

func newTally(p *point) *tally {
	t := &tally{point: p, intervals: map[[2]int]stats.Estimate{}}
	for range p.Delta {
		t.stagnated = append(t.stagnated, make([]int, len(p.TBar)))
		t.reached = append(t.reached, make([]int, len(p.TBar)))
		t.settled, t.entered = append(t.settled, stats.Histogram{}), append(t.entered, stats.Histogram{})
	}
	return t
}

func (t *tally) add(r stagnationRecord) {
	for d, exit := range r.LastExit {
		t.settled[d][exit+1]++
		for i, tbar := range t.TBar {
			if exit < tbar {
				t.stagnated[d][i]++
			}
			if r.Outside != nil && int(r.Outside[i]) <= d {
				t.reached[d][i]++
			}
		}
	}
	for d, entry := range r.FirstEntry {
		if entry < 0 {
			entry = t.Steps + 1
		}
		t.entered[d][entry]++
	}
	if r.TouchedWall {
		t.touchedWall++
	}
	if r.Own != nil && !r.Own.Finished && !r.End.Diverged {
		t.unfinished++
	}
	if r.Own != nil && t.isPlateau(r.Own) {
		t.onPlateau++
	}
	t.diverged.add(r.End)
	t.product.Add(r.Product)
	if r.Distance != nil {
		t.detailed = append(t.detailed, r)
	}
}

func (t *tally) proportion(hits, trials int) stats.Estimate {
	e, ok := t.intervals[[2]int{hits, trials}]
	if !ok {
		e = stats.Proportion(hits, trials)
		t.intervals[[2]int{hits, trials}] = e
	}
	return e
}

// The three probabilities, at the d-th δ and the i-th t̄.
func (t *tally) stagnation(d, i int) stats.Estimate {
	return t.proportion(t.stagnated[d][i], t.Replicas)
}
func (t *tally) reach(d, i int) stats.Estimate { return t.proportion(t.reached[d][i], t.Replicas) }
func (t *tally) stay(d, i int) stats.Estimate {
	return t.proportion(t.stagnated[d][i], t.reached[d][i])
}

func (t *tally) wall() stats.Estimate { return t.proportion(t.touchedWall, t.Replicas) }

// atFocus is the stagnation that verdicts quote.
func (a *analysis) atFocus(p *point) stats.Estimate {
	return a.tallies[p].stagnation(p.focusDelta(), p.focusTBar())
}

// best returns the point that stagnates most often.
func (a *analysis) best(points []*point) *point {
	return slices.MaxFunc(points, by(func(p *point) float64 { return a.atFocus(p).Value }))
}

// overTBar draws a value against t̄.
func (t *tally) overTBar(name string, value func(i int) stats.Estimate) figure.Series {
	const mostPoints = 1000 // more than a chart has pixels
	s, last := figure.Series{Name: name}, len(t.TBar)-1
	for i, tbar := range t.TBar {
		if i%(1+last/mostPoints) == 0 || i == last {
			s.Points = append(s.Points, value(i).At(float64(tbar)))
		}
	}
	return s
}
