package experiment

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/report"
	"github.com/basin/basin/cmd/basin/internal/stats"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms/bounds"
	"github.com/basin/basin/sgd"
)

const localJob = "local bound"

// directReplicas is how many replicas get a direct estimate, which costs far more than the bound.
const directReplicas = 64

// localRecord is, by δ, what the local bound says of one replica's examples.
type localRecord struct {
	Bound, Rademacher []float64
	Direct            []float64 // one draw of the complexity, from below; only for the first directReplicas
}

func (p *point) hasLocalBound() bool {
	return p.LocalBound && p.hasFixedMinima() && p.hasBounds() && p.network.Activation == sgd.ReLU &&
		len(p.Hidden) == 1 && p.outputs() == 1
}

func measureLocal[T kernels.Float](ctx context.Context, b *batch[T]) ([]localRecord, error) {
	found, err := b.minima(ctx)
	if err != nil {
		return nil, err
	}
	orbits, err := b.orbits(found)
	if err != nil {
		return nil, err
	}
	return collect(ctx, b.count, func(i int) (r localRecord, err error) {
		data := b.examples(b.first + i)
		sample := b.sampleOf(data)
		sample.Epsilon /= float64(len(orbits))
		for _, delta := range b.radii(found) {
			r.Bound = append(r.Bound, largest(orbits, func(o bounds.Orbit) float64 {
				return bounds.Local(o, delta, sample)
			}))
			r.Rademacher = append(r.Rademacher, bounds.LocalRademacher(orbits[0], delta, sample))
		}
		if b.first+i < directReplicas {
			r.Direct, err = b.drawComplexity(ctx, b.first+i, data, found)
		}
		return r, err
	})
}

// drawComplexity gives each example a random sign, and climbs their signed mean loss within each δ of the best
// minimum's orbit. It counts from the value at the minimum, whose mean over the signs is 0.
func (w *problem[T]) drawComplexity(
	ctx context.Context, replica int, data sgd.Data[T], found *minima[T],
) ([]float64, error) {
	const corners, climbs, iterations = 64, 3, 48
	signed, err := w.signedRisk(replica, data)
	if err != nil {
		return nil, err
	}
	type start struct {
		at, centre []T
		value      float64
	}
	base, _ := signed(found.best())
	radii, groups, direction := w.radii(found), w.groups(), make([]T, w.network.Dim())
	// The function is far from concave, so the climbs start at the best of many random corners.
	return collect(ctx, len(radii), func(d int) (float64, error) {
		var starts []start
		for i := 0; i < corners && ctx.Err() == nil; i++ {
			group := groups[len(groups)-1-i%len(groups)]
			kernels.Normal(direction, w.stream(replica, forDirections), uint64(i*len(direction)), serial)
			s := start{centre: w.orbitEnd(found.best(), group[0])}
			s.at = corner(s.centre, direction, group, radii[d])
			s.value, _ = signed(s.at)
			starts = append(starts, s)
			slices.SortStableFunc(starts, func(a, b start) int { return cmp.Compare(b.value, a.value) })
			starts = starts[:min(len(starts), climbs)]
		}
		highest := base
		for _, s := range starts {
			highest = max(highest, climb(ctx, signed, s.at, s.centre, groups, radii[d], 1, 1+iterations))
		}
		return highest - base, ctx.Err()
	})
}

// orbitEnd rescales a network with one hidden layer as far as its orbit goes, so that a change in the
// layer of a given weight counts most: that layer shrinks, and the other grows.
func (w *problem[T]) orbitEnd(centre []T, weight int) []T {
	firstLayer, end := w.inputs()*w.Hidden[0], slices.Clone(centre)
	shrink, grow := T(exp(-w.Rho)), T(exp(w.Rho))
	for i := range end {
		if (i < firstLayer) == (weight < firstLayer) {
			end[i] *= shrink
		} else {
			end[i] *= grow
		}
	}
	return end
}

// signedRisk returns (1/n)·Σ ±loss over some examples, with its gradient.
func (w *problem[T]) signedRisk(replica int, data sgd.Data[T]) (func([]T) (float64, []T), error) {
	coins := make([]float64, w.N)
	kernels.Uniform(coins, w.stream(replica, forSigns), 0, serial)
	// The examples are independent and alike, so it may as well be the first that have the one sign.
	heads := len(keep(coins, func(u float64) bool { return u < 0.5 }))
	type part struct {
		risk  *sgd.Risk[T]
		share float64
	}
	var parts []part
	for side, rows := range [][2]int{{0, heads}, {heads, w.N}} {
		if from, to := rows[0], rows[1]; from < to {
			risk, err := sgd.NewRisk(w.network, sgd.Data[T]{X: data.X.Slice(from, to, 0, data.X.Cols),
				Y: data.Y.Slice(from, to, 0, data.Y.Cols)}, serial)
			if err != nil {
				return nil, err
			}
			parts = append(parts, part{risk, float64((1-2*side)*(to-from)) / float64(w.N)})
		}
	}
	return func(at []T) (value float64, gradient []T) {
		gradient = make([]T, len(at))
		own := make([]T, len(at))
		for _, p := range parts {
			value += float64(p.share * p.risk.Evaluate(at, own))
			gradient = combine(1, gradient, p.share, own)
		}
		return value, gradient
	}, nil
}

// locals holds the local records of the points that have them.
type locals map[*point][]localRecord

func (ls locals) bound(p *point, d int) stats.Estimate {
	return stats.MeanOf(ls[p], func(r localRecord) float64 { return r.Bound[d] })
}

func (ls locals) rademacher(p *point, d int) stats.Estimate {
	return stats.MeanOf(ls[p], func(r localRecord) float64 { return r.Rademacher[d] })
}

func (ls locals) direct(p *point, d int) stats.Estimate {
	return stats.MeanOf(ls[p][:min(len(ls[p]), directReplicas)], func(r localRecord) float64 { return r.Direct[d] })
}

func (a *analysis) showLocalBound(ls locals) {
	above := claim{text: "The local bound's Rademacher term is above a direct estimate of the complexity."}
	points := keep(a.points, (*point).hasLocalBound)
	if len(points) == 0 {
		a.cannotTell(above, "fixed minima, the bounded loss, "+
			"and a ReLU network with one hidden layer, one output and no biases")
		return
	}
	table := a.table("local_bound", "delta", "bound±", "rademacher±", "direct_estimate±")
	var verdicts []report.Verdict
	var ratios []float64
	for _, p := range points {
		for d, delta := range p.Delta {
			term, direct := ls.rademacher(p, d), ls.direct(p, d)
			table.row(p, exactly(delta), ls.bound(p, d).Cells(), term.Cells(), direct.Cells())
			verdicts = append(verdicts, term.Minus(direct).Widened(len(points)*len(p.Delta)).Judge(0, unlimited))
			ratios = append(ratios, term.Value/direct.Value)
		}
	}
	p := ls.showcase(points)
	d := p.focusDelta()
	a.find(above, points, stats.AllOf(verdicts...),
		fmt.Sprintf("%sAt %s it is %s, and the estimate %v. Over all points and radii it is %s times the estimate.",
			lead(p.label()), p.deltaName(d), stats.Rounded(ls.rademacher(p, d).Value),
			ls.direct(p, d), stats.Extent(ratios)))
	a.draw("rademacher", lead(p.label())+"The Rademacher complexity of the losses on B. "+
		"The direct estimate climbs to a supremum, so it errs on the low side.",
		figure.Chart{X: figure.Axis{Label: deltaAxis.Label, Log: true},
			Y: figure.Axis{Label: "Rademacher complexity", Log: true}, Series: []figure.Series{
				p.overDelta("local bound's term", func(d int) stats.Estimate { return ls.rademacher(p, d) }),
				p.overDelta("direct estimate", func(d int) stats.Estimate { return ls.direct(p, d) }),
			}})
}

// showcase is the first of some points at which the bound says something, or else the first.
func (ls locals) showcase(points []*point) *point {
	return points[max(slices.IndexFunc(points,
		func(p *point) bool { return ls.bound(p, p.focusDelta()).Value < mostLoss }), 0)]
}
