package experiment

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/stats"
	"github.com/basin/basin/kernels"
)

const holdingJob = "holding radius"

// holdingRecord is one replica's history with each radius of the ladder.
type holdingRecord struct {
	LastExit []int
	Norm     float64 // of its minimum, in the unit of δ
}

// rungs is how many radii of the ladder there are to an octave.
const rungs = 8

// ladder returns the radii, in the unit of δ, among which the one that holds a replica is sought.
func (p *point) ladder() (radii []float64) {
	const octaves = 12
	if !p.HoldingRadius || p.data == nil {
		return nil
	}
	lowest := -4
	if p.RelativeDelta {
		lowest = -9
	}
	for i := range octaves * rungs {
		radii = append(radii, math.Ldexp(1+float64(i%rungs)/rungs, lowest+i/rungs))
	}
	return radii
}

func measureHolding[T kernels.Float](ctx context.Context, b *batch[T]) ([]holdingRecord, error) {
	if err := b.study(ctx); err != nil {
		return nil, err
	}
	return mapped(b.replicas, func(r *replica[T]) holdingRecord { return r.holding }), nil
}

// holdingRadius returns the least share of the minimum's norm within which some share of the replicas stagnate.
func (a *analysis) holdingRadius(p *point) func(held float64) stats.Estimate {
	const resolution, never = 1e4, math.MaxInt32
	counts, ladder, tbar := stats.Histogram{}, p.ladder(), p.tbar()
	each(a, p, holdingJob, func(r holdingRecord) {
		if rung := slices.IndexFunc(r.LastExit, func(exit int) bool { return exit < tbar }); rung >= 0 {
			counts[int(min(math.Ceil(resolution*ladder[rung]/r.Norm), never))]++
		} else {
			counts[never]++
		}
	})
	return func(held float64) stats.Estimate {
		share := counts.Quantile(held, never-1).Times(1 / resolution)
		share.Low *= rungs / (rungs + 1.0) // it may lie just above the rung below
		return share
	}
}

// showHolding answers for a table, on which no δ is natural, what radius holds most replicas.
func (a *analysis) showHolding(points []*point) {
	table := a.table("holding_radius", "tbar", "stagnation", "share_of_norm±")
	chart := figure.Chart{X: figure.Axis{Label: "share of the replicas held"}, Y: figure.Axis{Label: "δ over the norm"}}
	var parts []string
	for _, p := range points {
		radius, line := a.holdingRadius(p), figure.Series{Name: p.label(), Style: figure.Marked}
		for _, held := range []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95} {
			table.row(p, numbers(p.tbar()), exactly(held), radius(held).Cells())
			line.Points = append(line.Points, radius(held).At(held))
		}
		if len(chart.Series) < linesPerChart {
			chart.Series = append(chart.Series, line)
		}
		size := "no radius that was tried"
		if most := radius(p.Level).Times(100); most.Value < unlimited {
			size = fmt.Sprintf("a radius of %s%% (%s to %s) of the minimum's norm",
				most.Brief(), stats.Rounded(most.Low), stats.Rounded(most.High))
		}
		parts = append(parts, fmt.Sprintf("%s%s holds %.6g%% of the %d runs from step %d to the last, %d",
			lead(p.label()), size, 100*p.Level, p.Replicas, p.tbar(), p.Steps))
	}
	a.section.Highlight = "On this table, " + listed(parts) + "."
	a.draw("holding_radius", "The δ within which a share of the replicas stagnate, over the minimum's norm.", chart)
}
