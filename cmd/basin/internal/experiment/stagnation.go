package experiment

import (
	"context"
	"sort"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/stats"
	"github.com/basin/basin/kernels"
)

func init() {
	addKind("stagnation", kind{
		Kind: takes(trainingKeys+"Claims Minima Centre Radii Window Tracking",
			"settles", "rises", "decay", "horizon", "box", "width"),
		single: stagnationJobs[float32], double: stagnationJobs[float64], analyse: analyseStagnation,
		memory: stagnationMemory,
	})
}

// detailedReplicas is how many replicas keep their paths. The rest keep little, so that millions fit on a disk.
const detailedReplicas = 128

// stagnationRecord is one replica's history with B.
type stagnationRecord struct {
	End         ending
	LastExit    []int  // by δ: the last step outside B, or -1
	FirstEntry  []int  // by δ: the first step inside B, or -1; only with phases
	Outside     []byte // by t̄: how many of the δ, which ascend, are too small to hold the replica
	TouchedWall bool
	Product     float64    // of the final spectral norms
	Own         *ownRecord // nil with fixed minima

	Distance, SquaredStep []float32 // by t̄; only with phases, for the first detailedReplicas
}

func stagnationJobs[T kernels.Float](w *problem[T]) jobs[T] {
	return jobs[T]{replicaJob: batchJob(w.trainingWork(), measureStagnation[T]), minimaJob: w.describeMinima()}
}

// stagnationMemory does not grow with the replicas, since a tally sums them.
func stagnationMemory(p *point) footprint {
	cells := float64(len(p.TBar) * len(p.Delta))
	f := footprint{held: 2 * cells, rows: 2 * cells}
	if p.Phases {
		f.held += float64(min(p.Replicas, detailedReplicas) * len(p.TBar))
	}
	return f
}

func measureStagnation[T kernels.Float](ctx context.Context, b *batch[T]) ([]stagnationRecord, error) {
	if err := b.study(ctx); err != nil {
		return nil, err
	}
	products, err := b.spectralProducts(b.replicas)
	if err != nil {
		return nil, err
	}
	return eachReplica(ctx, b, func(run *replica[T]) (r stagnationRecord, err error) {
		r = stagnationRecord{
			End: run.ending(), LastExit: run.LastExit, FirstEntry: run.FirstEntry,
			TouchedWall: run.TouchedWall, Product: products[run.index-b.first],
			Outside: make([]byte, len(run.Distance)),
		}
		for t, distance := range run.Distance {
			r.Outside[t] = byte(sort.SearchFloat64s(b.Delta, distance))
		}
		if b.Phases && run.index < detailedReplicas {
			r.Distance, r.SquaredStep = convert[float32](run.Distance), convert[float32](run.SquaredStep)
		}
		r.Own, err = run.describeOwn(ctx)
		return r, err
	})
}

// tally sums a point's stagnation records, in memory that does not grow with their number.
type tally struct {
	*point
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
			if int(r.Outside[i]) <= d {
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

// atFocus is the stagnation that verdicts quote.
func (t *tally) atFocus() stats.Estimate { return t.stagnation(t.focusDelta(), t.focusTBar()) }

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
