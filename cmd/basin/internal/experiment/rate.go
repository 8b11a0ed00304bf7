package experiment

import (
	"fmt"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/stats"
)

// excess returns the mean excess risk of the replicas that stagnate within the d-th δ.
func (rs risks) excess(p *point, d int) stats.Estimate {
	did, _ := rs.stagnated(p, d)
	return meanExcess(did)
}

func meanExcess(records []riskRecord) stats.Estimate { return stats.MeanOf(records, riskRecord.excess) }

func (rs risks) excessAtFocus(p *point) stats.Estimate { return rs.given(p, riskRecord.excess) }

// excessFalls is about the limit in T, and its constant is not known.
var excessFalls = powerLaw{claim{
	text:     "Given stagnation and unlimited examples, as in the population's gradient, the excess risk falls like 1/T.",
	isPapers: true, tests: realStay,
	hypotheses: append(slices.Clip(stagnationHypotheses), allMinima, func(t *tally) string {
		return unless(t.Gradient == "population", "A finite sample puts a floor under the excess risk.")
	}),
}, "The excess risk", "T", steps, -unlimited, -0.75}

func (a *analysis) analyseRate(rs risks) {
	table := a.table("excess_risk", "tbar", "delta", "stagnated", "excess_risk±")
	for _, p := range a.points {
		for d, delta := range p.Delta {
			did, _ := rs.stagnated(p, d)
			table.row(p, numbers(p.tbar()), exactly(delta), numbers(len(did)), rs.excess(p, d).Cells())
		}
	}
	if below := keep(a.points, func(p *point) bool { return rs.excessAtFocus(p).High < 0 }); len(below) > 0 {
		a.warn("%sThe excess risk is negative, %v: the replicas did better than the search for minima. "+
			"Raise descent_steps.", lead(below[0].label()), rs.excessAtFocus(below[0]))
	}
	a.summarise([]string{"delta", "stagnated", "excess risk (95%)"}, func(p *point, add func(...string)) {
		did, _ := rs.stagnated(p, p.focusDelta())
		add(fmt.Sprint(p.Delta[p.focusDelta()]), fmt.Sprintf("%d of %d", len(did), p.Replicas),
			rs.excessAtFocus(p).String())
	})

	curves := a.curvesAlong("steps")
	overSteps := figure.Chart{
		X: figure.Axis{Label: axisLabels["steps"], Log: true}, Y: figure.Axis{Label: "excess risk R − R*", Log: true},
	}
	for _, c := range curves {
		overSteps.Series = append(overSteps.Series, defined(c.series(c.name, figure.Marked, rs.excessAtFocus)))
	}
	a.test(excessFalls, curves, rs.excessAtFocus)
	a.cannotTellIfSilent(excessFalls.claim, "a sweep over steps")
	if len(curves) > 0 {
		overSteps.Series = append(overSteps.Series, powerLine("slope of 1/T", overSteps.Series[0], -1))
		p := curves[0].points[0]
		a.draw("rate", fmt.Sprintf(
			"The final excess risk of the replicas that stay within %s over the last %.0f%% of the run.",
			p.focusRadius(), 100*(1-p.FocusShare)), overSteps)
	}
	a.judgeRadius(rs)
}

// judgeRadius compares, in the last of the longest runs, the replicas that stay within a
// smaller δ with those that need the largest. The groups are disjoint, and so independent.
func (a *analysis) judgeRadius(rs risks) {
	p := a.points[0]
	for _, q := range a.points {
		if q.Steps >= p.Steps {
			p = q
		}
	}
	widest := len(p.Delta) - 1
	within, _ := rs.stagnated(p, widest)
	difference, measured, evenest := stats.Unknown, "No radius splits the stagnated replicas into two groups.", 0
	for d := range widest {
		inner, outer := risks{p: within}.stagnated(p, d)
		if smaller := min(len(inner), len(outer)); smaller > evenest {
			evenest, difference = smaller, meanExcess(outer).Minus(meanExcess(inner))
			measured = fmt.Sprintf("%sIt is %v for the %d replicas that stay within %s, "+
				"and %v for the %d others that stay within %s.", lead(p.label()),
				meanExcess(inner), len(inner), p.deltaName(d), meanExcess(outer), len(outer), p.deltaName(widest))
		}
	}
	a.find(aboutStagnation("The excess risk given stagnation grows with δ."), []*point{p},
		difference.JudgePositive(), measured)

	line := p.overDelta("", func(d int) stats.Estimate { return rs.excess(p, d) })
	a.draw("radius", lead(p.label())+"The final excess risk of the replicas that stay within δ.",
		figure.Chart{X: deltaAxis, Y: figure.Axis{Label: "excess risk R − R*"}, Series: []figure.Series{line}})
}
