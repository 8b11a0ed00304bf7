package experiment

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/stats"
)

// fewestInGroup is how many replicas it takes for a group's mean to be shown or fitted.
const fewestInGroup = 5

// meanOfGroup is unknown for a small group, whose interval would dwarf a chart.
func meanOfGroup(records []riskRecord, value func(riskRecord) float64) stats.Estimate {
	if len(records) < fewestInGroup {
		return stats.Unknown
	}
	return stats.MeanOf(records, value)
}

// given is the mean of a value over the replicas that stagnate at the quoted δ.
func (rs risks) given(p *point, value func(riskRecord) float64) stats.Estimate {
	did, _ := rs.stagnated(p, p.focusDelta())
	return meanOfGroup(did, value)
}

func (rs risks) gapGiven(p *point) stats.Estimate { return rs.given(p, riskRecord.gap) }

func (rs risks) productGiven(p *point) stats.Estimate {
	return rs.given(p, func(r riskRecord) float64 { return r.Product })
}

// boundGiven is the neighbourhood bound, which is unknown where it does not apply.
func (rs risks) boundGiven(p *point) stats.Estimate {
	return rs.given(p, func(r riskRecord) float64 { return valueAt(r.Neighbourhood, p.focusDelta()) })
}

// scaleGiven is the order of the paper's bound on the gap, S·L·δ·‖x‖/√n.
func (rs risks) scaleGiven(p *point) float64 {
	return rs.given(p, func(r riskRecord) float64 {
		switch {
		case r.Own == nil:
			return valueAt(r.Scale, p.focusDelta()) * math.Sqrt(float64(p.inputs()))
		case p.RelativeDelta:
			return p.boundScale(r.Product) * r.Own.Norm
		}
		return p.boundScale(r.Product)
	}).Value
}

// boundScale is that order for a spectral product, with δ in its own unit.
func (p *point) boundScale(product float64) float64 {
	return product * layers(p) * p.Delta[p.focusDelta()] * math.Sqrt(float64(p.inputs())/examples(p))
}

// The claims that the paper's bound on the gap makes. Each is that the gap over the bound's order does not grow.
var (
	gapIgnoresWeights = powerLaw{
		claim:  claim{text: "Near a minimum, the gap grows no faster than S·L·δ, whatever the number of weights D."},
		symbol: "D", x: weights,
	}
	gapFallsWithExamples = powerLaw{
		claim: claim{text: "Near a minimum, the gap falls at least as fast as 1/√n."}, symbol: "n", x: examples,
	}
)

// testBound judges one of those claims along some curves.
func (a *analysis) testBound(l powerLaw, curves []curve, gap func(*point) stats.Estimate, scale func(*point) float64) {
	l.isPapers, l.isQuantitative = true, true
	l.quantity, l.lowest, l.highest = "The gap divided by S·L·δ·‖x‖/√n", -unlimited, 0.1 // the paper ignores logarithms
	l.hypotheses = slices.Concat(regression, []condition{func(t *tally) string {
		return cmp.Or(unless(!t.Bias, "The paper's networks have no biases."),
			unless(!t.trains() || t.Gradient == "sample", "The gap is that of the examples that a replica trains on."),
			unless(t.Copies <= 1, "Copies of a unit add weights, but nothing to the function."))
	}})
	if a.points[0].trains() {
		l.hypotheses, l.tests = slices.Concat(gaussianSGD, l.hypotheses), movesInWindow
	}
	l.tests = append(slices.Clip(l.tests), smallRadius)
	l.controls = []condition{func(t *tally) string {
		return unless(gap(t.point).Low > max(scale(t.point), 1/math.Sqrt(examples(t.point))),
			"The gap is still under the order of the bound, so its growth contradicts nothing.")
	}}
	ratios := map[*point]stats.Estimate{}
	for _, c := range curves {
		first, last := slices.MinFunc(c.points, by(l.x)), slices.MaxFunc(c.points, by(l.x))
		for _, p := range c.points {
			ratios[p] = gap(p).Times(1 / scale(p))
			// To keep pace with the order, the gap here would have to exceed any loss, so the point could not fail.
			if gap(first).Value*scale(p)/scale(first) > mostLoss {
				ratios[p] = stats.Unknown
				l.remark += fmt.Sprintf(" The fit leaves out “%s”, where no gap could keep pace.", p.label())
			}
		}
		l.remark += fmt.Sprintf(" The gap itself goes from %s to %s%s.",
			stats.Rounded(gap(first).Value), stats.Rounded(gap(last).Value), inBrackets(c.name))
		if min(scale(first), scale(last)) > mostLoss {
			l.remark += " There the order exceeds any loss, so only the growth is tested."
		}
	}
	a.test(l, curves, func(p *point) stats.Estimate { return ratios[p] })
}
