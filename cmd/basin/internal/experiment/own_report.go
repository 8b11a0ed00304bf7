package experiment

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/stats"
)

// ownReplica reads the fields that the records of the kinds with own minima have in common.
type ownReplica struct {
	End      ending
	LastExit []int
	Own      *ownRecord
}

// ownMinima is the replicas of a point that judges each by its own minimum.
type ownMinima struct {
	*point
	replicas []ownReplica
	least    float64 // the lowest R that is known: the teacher's, or on a data file the lowest of these minima
}

// globalExcess is the most by which R at a minimum that counts as global exceeds the least.
const globalExcess = 1e-3

func (a *analysis) loadOwn(p *point) ownMinima {
	o := ownMinima{point: p, least: unlimited}
	each(a, p, replicaJob, func(r ownReplica) {
		if o.replicas = append(o.replicas, r); r.Own.Risk < o.least {
			o.least = r.Own.Risk
		}
	})
	if p.data == nil {
		o.least = p.noiseRisk()
	}
	return o
}

func (o ownMinima) excess(r *ownRecord) float64 { return r.Risk - o.least }

func (o ownMinima) share(holds func(*ownRecord) bool) stats.Estimate {
	return stats.ShareOf(o.replicas, func(r ownReplica) bool { return holds(r.Own) })
}

func (o ownMinima) finished() stats.Estimate {
	return o.share(func(r *ownRecord) bool { return r.Finished })
}
func (o ownMinima) global() stats.Estimate {
	return o.share(func(r *ownRecord) bool { return o.excess(r) < globalExcess })
}
func (o ownMinima) withDeadUnits() stats.Estimate {
	return o.share(func(r *ownRecord) bool { return r.DeadUnits > 0 })
}

func (o ownMinima) median(value func(*ownRecord) float64) float64 {
	values := slices.DeleteFunc(mapped(o.replicas, func(r ownReplica) float64 { return value(r.Own) }), math.IsNaN)
	if len(values) == 0 {
		return math.NaN()
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (o ownMinima) medianNorm() float64 {
	return o.median(func(r *ownRecord) float64 { return r.Norm })
}

func (o ownMinima) stagnated(d int) []ownReplica {
	return keep(o.replicas, func(r ownReplica) bool { return r.LastExit[d] < o.TBar[o.focusTBar()] })
}

func (o ownMinima) gapIfStagnated(d int) stats.Estimate {
	return stats.MeanOf(o.stagnated(d), func(r ownReplica) float64 { return r.Own.Gap })
}

// tabulateOwn adds the tables about own minima, if any point has them, and returns those points' minima.
func (a *analysis) tabulateOwn() map[*point]ownMinima {
	points, all := keep(a.points, (*point).isOwn), map[*point]ownMinima{}
	if len(points) == 0 {
		return all
	}
	single := a.table("own_minima", "replica", "finished", "risk", "excess_risk",
		"gradient_norm", "slope", "dead_units", "norm", "gap")
	summary := a.table("own_summary", "finished±", "global±", "with_dead_units±", "median_risk",
		"median_excess_risk", "median_gradient_norm", "median_norm")
	gaps := a.table("own_gap", "tbar", "delta", "stagnation±", "gap_if_stagnated±")
	for _, p := range points {
		o := a.loadOwn(p)
		all[p] = o
		for i, r := range o.replicas {
			m := r.Own
			single.row(p, numbers(i), []string{strconv.FormatBool(m.Finished)},
				numbers(m.Risk, o.excess(m), m.GradientNorm, m.Slope, float64(m.DeadUnits), m.Norm, m.Gap))
		}
		summary.row(p, o.finished().Cells(), o.global().Cells(), o.withDeadUnits().Cells(), numbers(
			o.median(func(r *ownRecord) float64 { return r.Risk }), o.median(o.excess), o.median(func(r *ownRecord) float64 { return r.GradientNorm }), o.medianNorm()))
		for d, delta := range p.Delta {
			gaps.row(p, numbers(p.TBar[p.focusTBar()]), exactly(delta),
				stats.Proportion(len(o.stagnated(d)), p.Replicas).Cells(), o.gapIfStagnated(d).Cells())
		}
	}
	return all
}

// summariseOwn sets what the minima are like beside the stagnation near them.
func (a *analysis) summariseOwn(ts tallies, owns map[*point]ownMinima) {
	columns := []string{
		"delta", "stagnation (95%)", "gap if so", "finished", "global", "with dead units", "median R", "median norm",
	}
	a.summarise(columns, func(p *point, add func(...string)) {
		for d, delta := range p.Delta {
			if len(a.points) > 1 && d != p.focusDelta() {
				continue
			}
			row := []string{fmt.Sprint(delta), ts[p].stagnation(d, p.focusTBar()).String()}
			if o, ok := owns[p]; ok {
				row = append(row, o.gapIfStagnated(d).Brief(), o.finished().Brief(),
					o.global().Brief(), o.withDeadUnits().Brief(),
					stats.Rounded(o.median(func(r *ownRecord) float64 { return r.Risk })), stats.Rounded(o.medianNorm()))
			}
			add(append(row, make([]string, len(columns)-len(row))...)...)
		}
	})
}

// judgeWidth follows each curve of sizes. What the minima are like does not depend on δ,
// so the first curve speaks for that.
func (a *analysis) judgeWidth(ts tallies, owns map[*point]ownMinima) {
	curves := keep(a.curvesAlong(sizeKeys...), func(c curve) bool {
		return len(keep(c.points, (*point).isOwn)) == len(c.points)
	})
	const stays = "Networks of every width stay near a population minimum from a late step on."
	if len(curves) == 0 {
		a.cannotTell(papers(stays), `This needs a sweep over hidden, with minima = "own".`)
		return
	}
	for _, c := range curves {
		// The paper promises stagnation for a late enough step at each width, not one δ and step for all.
		source := basins
		if c.points[0].RelativeDelta {
			source = papers
		}
		a.judgeSettling(source(lead(c.name)+stays), c.points, ts)
	}
	c := curves[0]
	byWeights := func(p, q *point) int { return cmp.Compare(weights(p), weights(q)) }
	first, last := slices.MinFunc(c.points, byWeights), slices.MaxFunc(c.points, byWeights)
	global := func(p *point) stats.Estimate { return owns[p].global() }
	gap := func(p *point) stats.Estimate { return owns[p].gapIfStagnated(p.focusDelta()) }
	a.find(basins("A wider network ends at a global minimum more often."),
		global(last).Minus(global(first)).JudgePositive(), fmt.Sprintf(
			"The share of minima within %v of the least R is %v at D = %v, and %v at D = %v.", globalExcess, global(first), weights(first), global(last), weights(last)))
	a.test(powerLaw{papers("Given stagnation, the gap grows more slowly than the √D of the parameter count."),
		"D", weights, -unlimited, 0.5}, curves[:1], gap)

	a.draw("global", "The share of the replicas whose own minimum is global, and of those whose minimum has a dead unit.",
		figure.Chart{X: c.axis(), Y: figure.Probability("share of replicas"), Series: []figure.Series{
			c.series("global", figure.Marked, global), c.series("with dead units", figure.Marked,
				func(p *point) stats.Estimate { return owns[p].withDeadUnits() }),
		}})
	a.draw("gap", fmt.Sprintf("%sThe gap of the replicas that stagnate at %s.", lead(c.name), first.focus()),
		figure.Chart{X: c.axis(), Y: figure.Axis{Label: "gap R − Rn"},
			Series: []figure.Series{c.series("", figure.Marked, gap)}})
	if ts.obstacle(c.points...) == "" {
		a.section.Highlight = fmt.Sprintf("With %s, a rate of %v and m = %v, %s of the runs with %v weights stay near their own minimum, and %s of those with %v. Near means within %s for the first, and %s for the second.",
			first.boxName(), first.Eta, first.M, ts.atFocus(first).Percent(), weights(first), ts.atFocus(last).Percent(), weights(last), owns[first].radiusName(), owns[last].radiusName())
	}
}

// radiusName gives the quoted δ as a distance, since a share of a large norm is easily taken for a small one.
func (o ownMinima) radiusName() string {
	if o.RelativeDelta {
		return "about " + stats.RoundedTo(2, o.Delta[o.focusDelta()]*o.medianNorm())
	}
	return fmt.Sprint(o.Delta[o.focusDelta()])
}
