package experiment

import (
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/report"
	"github.com/basin/basin/cmd/basin/internal/stats"
)

// gap subtracts the reference's gap on the same examples. That leaves the mean over all replicas as it is,
// and removes most of the variance. Among replicas chosen by their outcome, it need not average 0.
func (rs risks) gap(p *point) stats.Estimate {
	return stats.MeanOf(rs[p], func(r riskRecord) float64 { return r.Gap - r.Luck })
}

func plainGap(records []riskRecord) stats.Estimate { return stats.MeanOf(records, riskRecord.gap) }

// bound is one of the generalization bounds, as a function of the point.
type bound struct {
	name string
	mean func(*point) stats.Estimate
}

func (rs risks) bounds() []bound {
	pick := func(name string, list func(riskRecord) []float64, index func(*point) int) bound {
		return bound{name, func(p *point) stats.Estimate {
			return stats.MeanOf(rs[p], func(r riskRecord) float64 { return valueAt(list(r), index(p)) })
		}}
	}
	var all []bound
	for i, name := range boundNames {
		all = append(all, pick(name, func(r riskRecord) []float64 { return r.Bounds }, func(*point) int { return i }))
	}
	return append(all,
		pick("neighbourhood", neighbourhoodBound, (*point).focusDelta),
		pick("scale S·L·δ/√n", func(r riskRecord) []float64 { return r.Scale }, (*point).focusDelta))
}

func (a *analysis) analyseGap(rs risks, ls locals) {
	gaps := a.table("gap", "weights", "gap±", "plain_gap±", "spectral_product±")
	limits := a.table("bounds", "bound", "value±")
	split := a.table("gap_by_stagnation", "tbar", "delta", "stagnation±", "gap_if_stagnated±", "gap_if_not±")
	for _, p := range a.points {
		gaps.row(p, numbers(weights(p)), rs.gap(p).Cells(), plainGap(rs[p]).Cells(),
			stats.MeanOf(rs[p], func(r riskRecord) float64 { return r.Product }).Cells())
		for _, b := range rs.bounds() {
			limits.row(p, []string{b.name}, b.mean(p).Cells())
		}
		for d, delta := range p.Delta {
			if did, didNot := rs.stagnated(p, d); p.tracksSet() {
				split.row(p, numbers(p.tbar()), exactly(delta),
					stats.Proportion(len(did), p.Replicas).Cells(), plainGap(did).Cells(), plainGap(didNot).Cells())
			}
		}
	}
	shown := []string{"Golowich", "Bartlett", "neighbourhood"}
	all := rs.bounds()
	if len(ls) > 0 {
		shown = append(shown, "local")
		all = slices.Insert(all, len(all)-1, bound{"local", func(p *point) stats.Estimate {
			return ls.bound(p, p.focusDelta())
		}})
	}
	a.summarise(append([]string{"weights", "gap (95%)"}, shown...), func(p *point, add func(...string)) {
		row := []string{stats.Rounded(weights(p)), rs.gap(p).String()}
		for _, b := range all {
			if slices.Contains(shown, b.name) {
				row = append(row, b.mean(p).Brief())
			}
		}
		add(row...)
	})
	a.testBound(gapFallsWithExamples, a.curvesAlong("n"), rs.gapGiven, rs.scaleGiven)
	a.judgeBound("the neighbourhood bound, which basin derives by the paper's method", rs, neighbourhoodBound)
	a.judgeStagnatedGap(rs)
	a.test(powerLaw{aboutMotion("The gap grows more slowly than √D, even as S grows too."),
		"The gap of all replicas", "D", weights, -unlimited, 0.5}, a.curvesAlong(sizeKeys...), rs.gap)
	a.drawGaps(rs, all)
	if slices.ContainsFunc(a.points, func(p *point) bool { return p.LocalBound }) {
		a.judgeBound("the local bound", rs, func(r riskRecord) []float64 { return r.local })
		a.showLocalBound(ls)
	}
	if points := keep(a.points, (*point).hasLocalBound); len(points) > 0 {
		p := ls.showcase(points)
		neighbourhood := stats.MeanOf(rs[p], func(r riskRecord) float64 { return r.Neighbourhood[p.focusDelta()] })
		a.section.Highlight = fmt.Sprintf("With %d examples the generalization gap is %s. "+
			"A bound on it by the paper's method is %s, and basin's local bound is %s.", p.N,
			stats.RoundedTo(2, rs.gap(p).Value), sizeOfBound(neighbourhood.Value),
			sizeOfBound(ls.bound(p, p.focusDelta()).Value))
	}
}

// mostLoss is the top of the bounded loss's range. A bound that reaches it is vacuous.
const mostLoss = 1

func sizeOfBound(bound float64) string {
	if bound >= mostLoss {
		return stats.Rounded(bound) + " (vacuous)"
	}
	return stats.RoundedTo(2, bound)
}

func neighbourhoodBound(r riskRecord) []float64 { return r.Neighbourhood }

// judgeBound counts the stagnated replicas that exceed a bound by δ, at the points where any could.
func (a *analysis) judgeBound(name string, rs risks, byDelta func(riskRecord) []float64) {
	c, over, trials := claim{text: "Given stagnation, the gap is under " + name + "."}, 0, 0
	var sizes, ratios []float64
	for _, p := range a.points {
		did, _ := rs.stagnated(p, p.focusDelta())
		if len(did) == 0 || byDelta(did[0]) == nil {
			continue
		}
		bound := func(r riskRecord) float64 { return byDelta(r)[p.focusDelta()] }
		size := stats.MeanOf(did, bound).Value
		gapSize := stats.MeanOf(did, func(r riskRecord) float64 { return math.Abs(r.Gap) }).Value
		sizes, ratios = append(sizes, size), append(ratios, size/gapSize)
		if size < mostLoss {
			over, trials = over+len(keep(did, func(r riskRecord) bool { return r.Gap > bound(r) })), trials+len(did)
		}
	}
	if sizes == nil {
		a.cannotTell(c, "replicas that stagnate near fixed minima, under the bounded loss and without biases")
		return
	}
	measured := fmt.Sprintf("The bound is %s, which is %s times the gap's mean size.",
		stats.Extent(sizes), stats.Extent(ratios))
	if trials == 0 {
		a.find(c, a.points, report.Vacuous,
			measured+" No gap of a loss between 0 and 1 could exceed it.")
		return
	}
	c.tests = []condition{func(t *tally) string { return t.leavesBall(0) }}
	failures, allowed := stats.Proportion(over, trials), a.points[0].Failure
	a.find(c, a.points, failures.Judge(0, allowed),
		fmt.Sprintf("%s Where it is under 1, %d of %d stagnated replicas exceed it: "+
			"a share of %v, where %v is allowed.", measured, over, trials, failures, allowed))
}

// judgeStagnatedGap compares the two groups at the point that splits its replicas most evenly.
func (a *analysis) judgeStagnatedGap(rs risks) {
	c := aboutStagnation("Replicas that stagnate have a smaller gap than those that do not.")
	smaller := func(p *point) int {
		did, didNot := rs.stagnated(p, p.focusDelta())
		return min(len(did), len(didNot))
	}
	p := slices.MaxFunc(a.points, func(p, q *point) int { return smaller(p) - smaller(q) })
	if smaller(p) < 2 {
		a.cannotTell(c, "a point with two replicas of each sort")
		return
	}
	did, didNot := rs.stagnated(p, p.focusDelta())
	a.find(c, []*point{p}, plainGap(didNot).Minus(plainGap(did)).JudgePositive(),
		fmt.Sprintf("%sAt %s, the %d that stagnate have a gap of %v, and the %d others %v.",
			lead(p.label()), p.focus(), len(did), plainGap(did), len(didNot), plainGap(didNot)))
}

func (a *analysis) drawGaps(rs risks, all []bound) {
	for _, c := range a.curves() {
		chart := figure.Chart{
			X: c.axis(), Y: figure.Axis{Label: "gap R − Rn, and bounds", Log: true},
			Series: []figure.Series{c.series("measured gap", figure.Marked, rs.gap)},
		}
		for i, b := range all {
			style := figure.Line
			if i == len(all)-1 {
				style = figure.Reference
			}
			if s := c.series(b.name, style, b.mean); hasLine(s) {
				chart.Series = append(chart.Series, s)
			}
		}
		a.draw("gap", lead(c.name)+
			"The mean gap beside each bound. The loss lies between 0 and 1, so a bound above 1 says nothing.", chart)
		if len(keep(c.points, (*point).tracksSet)) == len(c.points) {
			a.drawSplitGaps(c, rs)
		}
	}
}

func (a *analysis) drawSplitGaps(c curve, rs risks) {
	others := func(p *point) stats.Estimate {
		_, didNot := rs.stagnated(p, p.focusDelta())
		return meanOfGroup(didNot, riskRecord.gap)
	}
	a.draw("gap_by_stagnation",
		fmt.Sprintf("%sThe gap of the replicas that stagnate (%s) and of the others, where a group has %d or more.",
			lead(c.name), c.points[0].focus(), fewestInGroup),
		figure.Chart{X: c.axis(), Y: figure.Axis{Label: "gap R − Rn"}, Series: []figure.Series{
			defined(c.series("stagnated", figure.Marked, rs.gapGiven)),
			defined(c.series("did not", figure.Marked, others)),
		}})
}

func hasLine(s figure.Series) bool { return len(defined(s).Points) >= min(2, len(s.Points)) }
