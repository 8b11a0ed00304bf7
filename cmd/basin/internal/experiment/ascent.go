package experiment

import (
	"context"
	"fmt"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/stats"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

func init() {
	addKind("ascent", kind{
		Kind:   takes(networkKeys + "Minima Radii Ascent"),
		single: ascentJobs[float32], double: ascentJobs[float64], analyse: analyseAscent,
		skipsDistances: true,
		memory:         func(p *point) footprint { return footprint{held: p.allRecords(1)} },
	})
}

// ascentRecord is, by δ, the most that one replica's gap was found to exceed the centre's within the ball.
type ascentRecord struct{ Rise []float64 }

func ascentJobs[T kernels.Float](w *problem[T]) jobs[T] {
	work := result.Job{
		Count: w.Replicas, Unit: 2, Cost: float64(w.Iterations*len(w.Delta)) * float64(w.Points+w.N) * weights(w.point),
	}
	return jobs[T]{replicaJob: singleJob[T](work, w.measureAscent), minimaJob: w.describeMinima()}
}

func (w *problem[T]) measureAscent(ctx context.Context, replica int) (r ascentRecord, err error) {
	found, truth, err := w.minimaAndRisk(ctx)
	if err != nil {
		return r, err
	}
	training, err := w.trainingRisk(replica)
	if err != nil {
		return r, err
	}
	gap := func(at []T) (float64, []T) {
		up, down := make([]T, len(at)), make([]T, len(at))
		return truth.Evaluate(at, up) - training.Evaluate(at, down), minus(up, down)
	}
	centre := found.best()
	base, _ := gap(centre)
	r.Rise, err = collect(ctx, len(w.Delta), func(d int) (float64, error) {
		return climb(ctx, gap, centre, centre, w.groups(), w.Delta[d], 0, w.Iterations) - base, ctx.Err()
	})
	return r, err
}

// groups lists the indices of the weights in each row, or each column, whose lengths the L,2,1 norm sums.
func (p *point) groups() [][]int {
	var groups [][]int
	first := 0
	for _, layer := range sgd.Layers(p.network, make([]float32, p.network.Dim())) {
		count, size, between, within := layer.Rows, layer.Cols, layer.Cols, 1
		if p.Norm == "columns" {
			count, size, between, within = layer.Cols, layer.Rows, 1, layer.Cols
		}
		for g := range count {
			group := make([]int, size)
			for i := range group {
				group[i] = first + g*between + i*within
			}
			groups = append(groups, group)
		}
		first += layer.Rows * layer.Cols
	}
	return groups
}

// corner returns the point of the L,2,1 ball of radius δ that moves one group of weights along a direction.
func corner[T kernels.Float](centre, direction []T, group []int, delta float64) []T {
	move := make([]T, len(centre))
	for _, i := range group {
		move[i] = direction[i]
	}
	if size := length(move); size > 0 {
		return combine(1, centre, delta/size, move)
	}
	return centre
}

// climb takes Frank–Wolfe steps number first to end-1 from a point of the ball, and returns the highest value
// of f that it saw. A linear function is largest at the corner of its steepest group.
func climb[T kernels.Float](
	ctx context.Context, f func([]T) (float64, []T), at, centre []T, groups [][]int, delta float64, first, end int,
) float64 {
	best, gradient := f(at)
	for k := first; k < end && ctx.Err() == nil; k++ {
		slopes := mapped(groups, func(group []int) float64 {
			return length(mapped(group, func(i int) T { return gradient[i] }))
		})
		steepest := groups[max(slices.Index(slopes, slices.Max(slopes)), 0)]
		share := 2 / float64(k+2)
		at = combine(1-share, at, share, corner(centre, gradient, steepest, delta))
		var value float64
		if value, gradient = f(at); value > best {
			best = value
		}
	}
	return best
}

// rises holds each point's ascent records.
type rises map[*point][]ascentRecord

func (rs rises) at(p *point, d int) stats.Estimate {
	return stats.MeanOf(rs[p], func(r ascentRecord) float64 { return r.Rise[d] })
}

func (rs rises) atFocus(p *point) stats.Estimate { return rs.at(p, p.focusDelta()) }

func analyseAscent(a *analysis) {
	rs := rises(load[ascentRecord](a, replicaJob))
	table := a.table("worst_gap", "delta", "worst_gap±")
	a.tabulateMinima()
	if a.err != nil {
		return
	}
	for _, p := range a.points {
		for d, delta := range p.Delta {
			table.row(p, exactly(delta), rs.at(p, d).Cells())
		}
	}
	product := func(p *point) float64 { return a.tallies[p].minima.Product }
	a.summarise([]string{"D", "S", "ln K", "delta", "worst gap (95%)"}, func(p *point, add func(...string)) {
		add(stats.Rounded(weights(p)), stats.Rounded(product(p)), stats.Rounded(a.tallies[p].minima.LogCount),
			fmt.Sprint(p.Delta[p.focusDelta()]), rs.atFocus(p).String())
	})
	order := func(p *point) float64 { return p.boundScale(product(p)) }
	a.testBound(gapIgnoresWeights, a.curvesAlong(sizeKeys...), rs.atFocus, order)
	a.testBound(gapFallsWithExamples, a.curvesAlong("n"), rs.atFocus, order)
	a.judgeBallRadius(rs)
	a.test(powerLaw{claim{text: "The worst gap falls like 1/√n."}, worstGap, "n", examples, -0.75, -0.25},
		a.curvesAlong("n"), rs.atFocus)
	a.test(powerLaw{claim{text: "The worst gap grows with the spectral product S."},
		worstGap, "S", product, 0.1, unlimited}, a.curvesAlong("scale"), rs.atFocus)
	for _, c := range a.curves() {
		a.draw("worst_gap", lead(c.name)+worstGapWithin(c.points[0].focusRadius())+".",
			figure.Chart{X: c.axis(), Y: worstGapAxis,
				Series: []figure.Series{c.series("", figure.Marked, rs.atFocus)}})
	}
}

const worstGap = "The worst gap"

func worstGapWithin(radius string) string {
	return worstGap + " found within " + radius + " of the minimum, minus the gap at the minimum"
}

var worstGapAxis = figure.Axis{Label: "worst gap in the ball", Log: true}

// judgeBallRadius follows the first of the points that has the most radii.
func (a *analysis) judgeBallRadius(rs rises) {
	p := slices.MaxFunc(a.points, func(p, q *point) int { return len(p.Delta) - len(q.Delta) })
	var worst []stats.Estimate
	for d := range p.Delta {
		worst = append(worst, rs.at(p, d))
	}
	line := p.overDelta("measured", func(d int) stats.Estimate { return worst[d] })
	l := powerLaw{
		claim{text: "The worst gap in a ball around a minimum grows like its radius δ."},
		fmt.Sprint(worstGap, ", with n = ", p.N), "δ", nil, 0.75, 1.25,
	}
	verdict, fit := l.judge(p.Delta, worst)
	a.find(l.claim, []*point{p}, verdict, l.sentence(fit))
	a.draw("radius", fmt.Sprintf("%s, with n = %d.", worstGapWithin("δ"), p.N), figure.Chart{
		X: figure.Axis{Label: "radius δ", Log: true}, Y: worstGapAxis,
		Series: []figure.Series{line, powerLine("slope of δ", line, 1)},
	})
}
