package experiment

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/stats"
)

// ignoredHorizon says that the longer runs only continue the shorter ones at a falling rate, if
// they do. Then t̄ stops growing with T, and a t̄ = c/ε that is at most T is at most √(cT/ε) too.
func (a *analysis) ignoredHorizon() string {
	first := a.points[0]
	if slices.ContainsFunc(a.points, func(p *point) bool { return !p.decays() || p.Rates() != first.Rates() }) {
		return ""
	}
	return "The schedule decays and ignores T, so t̄ stays under √(T/ε) times a constant however the runs go. The claim needs a schedule that follows T."
}

// needed returns the least t̄ from which a share 1-ε of the replicas stagnate.
func (t *tally) needed(epsilon float64) stats.Estimate {
	return t.settled[t.focusDelta()].Quantile(1-epsilon, t.Steps)
}

// judgeHorizon asks whether the t̄ that gives stagnation 1-ε is of the order √(T/ε).
func (a *analysis) judgeHorizon(ts tallies) {
	table := a.table("needed", "delta", "epsilon", "tbar±")
	for _, p := range a.points {
		for _, epsilon := range p.Epsilon {
			table.row(p, exactly(p.Delta[p.focusDelta()]), exactly(epsilon), ts[p].needed(epsilon).Cells())
		}
	}
	epsilons := slices.Sorted(slices.Values(a.points[0].Epsilon))
	a.summarise(mapped(epsilons, func(epsilon float64) string { return fmt.Sprint("tbar for ε = ", epsilon) }),
		func(p *point, add func(...string)) {
			add(mapped(epsilons, func(epsilon float64) string { return ts[p].needed(epsilon).String() })...)
		})
	middle := epsilons[len(epsilons)/2]
	inSteps := powerLaw{
		papers(fmt.Sprintf("The t̄ that gives stagnation %.6g grows no faster than √T.", 1-middle)),
		"T", steps, -unlimited, 0.5,
	}
	curves := a.curvesAlong("steps")
	obstacle := cmp.Or(a.ignoredHorizon(), ts.obstacle(a.points...))
	a.testUnless(obstacle, inSteps, curves, func(p *point) stats.Estimate { return ts[p].needed(middle) })
	a.cannotTellIfSilent(inSteps.claim, "steps")
	for _, c := range curves {
		chart := figure.Chart{X: c.axis(), Y: figure.Axis{Label: "t̄ needed", Log: true}}
		for _, epsilon := range epsilons {
			chart.Series = append(chart.Series, c.series(fmt.Sprintf("ε = %v", epsilon), figure.Marked,
				func(p *point) stats.Estimate { return ts[p].needed(epsilon) }))
		}
		chart.Series = append(chart.Series, powerLine("slope of √T", chart.Series[len(epsilons)/2], 0.5))
		a.draw("horizon", lead(c.name)+"The least t̄ from which a share 1 − ε of the replicas stagnate, against the length of the run.", chart)
	}
	a.judgeEpsilon(obstacle, ts[slices.MaxFunc(a.points, func(p, q *point) int { return p.Steps - q.Steps })], epsilons)
}

func (a *analysis) judgeEpsilon(obstacle string, t *tally, epsilons []float64) {
	var inverses []float64
	var needed []stats.Estimate
	line := figure.Series{Name: fmt.Sprintf("T = %d", t.Steps), Style: figure.Marked}
	for _, epsilon := range slices.Backward(epsilons) {
		inverses, needed = append(inverses, 1/epsilon), append(needed, t.needed(epsilon))
		line.Points = append(line.Points, t.needed(epsilon).At(1/epsilon))
	}
	l := powerLaw{
		papers("The t̄ that gives stagnation 1 − ε grows no faster than √(1/ε)."), "1/ε", nil, -unlimited, 0.5,
	}
	verdict, sentence := l.judge(inverses, needed)
	a.findUnless(obstacle, l.claim, verdict, fmt.Sprintf("With T = %d: %s. %s", t.Steps, sentence, l.needs()))
	a.draw("epsilon", "The same t̄ against 1/ε, in the longest run.", figure.Chart{
		X: figure.Axis{Label: "1/ε", Log: true}, Y: figure.Axis{Label: "t̄ needed", Log: true},
		Series: []figure.Series{line, powerLine("slope of √(1/ε)", line, 0.5)},
	})
}
