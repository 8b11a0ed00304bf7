package experiment

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/stats"
)

// ownMinima is the replicas of a point that judges each by its own minimum.
type ownMinima struct {
	*point
	replicas []riskRecord // of any kind, which give these fields the same names
	least    float64      // the lowest R that is known: the teacher's, or on a data file the lowest of these minima
}

// globalExcess is the most by which R at a minimum that counts as global exceeds the least.
const globalExcess = 1e-3

func (a *analysis) loadOwn(p *point) ownMinima {
	o := ownMinima{point: p, least: unlimited}
	each(a, p, replicaJob, func(r riskRecord) {
		r.Gap = r.Own.Gap
		o.replicas = append(o.replicas, r)
		if r.Own.Risk < o.least {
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
	return stats.ShareOf(o.replicas, func(r riskRecord) bool { return holds(r.Own) })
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
	return median(mapped(o.replicas, func(r riskRecord) float64 { return value(r.Own) }))
}

func (o ownMinima) medianRisk() float64 {
	return o.median(func(r *ownRecord) float64 { return r.Risk })
}

func (o ownMinima) medianNorm() float64 {
	return o.median(func(r *ownRecord) float64 { return r.Norm })
}

func (o ownMinima) gapIfStagnated(d int) stats.Estimate {
	did, _ := risks{o.point: o.replicas}.stagnated(o.point, d)
	return stats.MeanOf(did, riskRecord.gap)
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
		gradient := o.median(func(r *ownRecord) float64 { return r.GradientNorm })
		summary.row(p, o.finished().Cells(), o.global().Cells(), o.withDeadUnits().Cells(),
			numbers(o.medianRisk(), o.median(o.excess), gradient, o.medianNorm()))
		for d, delta := range p.Delta {
			gaps.row(p, numbers(p.tbar()), exactly(delta), a.tallies[p].stagnation(d, p.focusTBar()).Cells(),
				o.gapIfStagnated(d).Cells())
		}
	}
	return all
}

// summariseOwn sets what the minima are like beside the stagnation near them.
func (a *analysis) summariseOwn(owns map[*point]ownMinima) {
	columns := []string{
		"delta", "stagnation (95%)", "gap if so", "finished", "global", "with dead units", "median R", "median norm",
	}
	a.summarise(columns, func(p *point, add func(...string)) {
		for d, delta := range p.Delta {
			if len(a.points) > 1 && d != p.focusDelta() {
				continue
			}
			row := []string{fmt.Sprint(delta), a.tallies[p].stagnation(d, p.focusTBar()).String()}
			if o, ok := owns[p]; ok {
				row = append(row, o.gapIfStagnated(d).Brief(), o.finished().Brief(), o.global().Brief(),
					o.withDeadUnits().Brief(), stats.Rounded(o.medianRisk()), stats.Rounded(o.medianNorm()))
			}
			add(append(row, make([]string, len(columns)-len(row))...)...)
		}
	})
}

// judgeWidth follows each curve of sizes. The first speaks for the gap, and for what the minima are like.
func (a *analysis) judgeWidth(owns map[*point]ownMinima) {
	curves := keep(a.curvesAlong(sizeKeys...), func(c curve) bool {
		return len(keep(c.points, (*point).isOwn)) == len(c.points)
	})
	const where = "at every width"
	if len(curves) == 0 {
		a.cannotTellIfSilent(reachesLevel(where), `a sweep over hidden, with minima = "own"`)
		return
	}
	rs := risks{}
	for p, o := range owns {
		rs[p] = o.replicas
	}
	a.testBound(gapIgnoresWeights, curves[:1], rs.gapGiven, rs.scaleGiven)
	for _, c := range curves {
		a.judgeLevel(where+inBrackets(c.name), c.points)
	}
	c := curves[0]
	first, last := slices.MinFunc(c.points, by(weights)), slices.MaxFunc(c.points, by(weights))
	global := func(p *point) stats.Estimate { return owns[p].global() }
	a.find(claim{text: "A wider network ends at a global minimum more often."}, c.points,
		global(last).Minus(global(first)).JudgePositive(), fmt.Sprintf(
			"The share of minima within %v of the least R is %v at D = %v, and %v at D = %v.",
			globalExcess, global(first), weights(first), global(last), weights(last)))
	a.draw("global", "The shares of the replicas whose own minimum is global, and has a dead unit.",
		figure.Chart{X: c.axis(), Y: figure.Probability("share of replicas"), Series: []figure.Series{
			c.series("global", figure.Marked, global), c.series("with dead units", figure.Marked,
				func(p *point) stats.Estimate { return owns[p].withDeadUnits() }),
		}})
	a.draw("gap", fmt.Sprintf("%sThe gap of the replicas that stagnate at %s.", lead(c.name), first.focus()),
		figure.Chart{X: c.axis(), Y: figure.Axis{Label: "gap R − Rn"},
			Series: []figure.Series{c.series("", figure.Marked, rs.gapGiven)}})
}
