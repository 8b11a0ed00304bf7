package experiment

import (
	"fmt"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/stats"
)

// needed returns the least t̄ from which a share 1-ε of the replicas stagnate.
func (t *tally) needed(epsilon float64) stats.Estimate {
	return t.settled[t.focusDelta()].Quantile(1-epsilon, t.Steps)
}

// judgeHorizon asks how the t̄ that gives stagnation 1-ε grows. The paper allows it the order √(T/ε). That is
// no claim that a run can test: any t̄ = c/ε that is at most T is at most √(cT/ε) too.
func (a *analysis) judgeHorizon() {
	table := a.table("needed", "delta", "epsilon", "tbar±")
	for _, p := range a.points {
		for _, epsilon := range p.Epsilon {
			table.row(p, exactly(p.Delta[p.focusDelta()]), exactly(epsilon), a.tallies[p].needed(epsilon).Cells())
		}
	}
	epsilons := slices.Sorted(slices.Values(a.points[0].Epsilon))
	a.summarise(mapped(epsilons, func(epsilon float64) string { return fmt.Sprint("tbar for ε = ", epsilon) }),
		func(p *point, add func(...string)) {
			add(mapped(epsilons, func(epsilon float64) string { return a.tallies[p].needed(epsilon).String() })...)
		})
	middle := epsilons[len(epsilons)/2]
	inSteps := powerLaw{
		aboutStagnation(fmt.Sprintf("The t̄ that gives stagnation %.6g hardly depends on T.", 1-middle)),
		"That t̄", "T", steps, -unlimited, 0.25,
	}
	curves := a.curvesAlong("steps")
	a.test(inSteps, curves, func(p *point) stats.Estimate { return a.tallies[p].needed(middle) })
	a.cannotTellIfSilent(inSteps.claim, "a sweep over steps")
	for _, c := range curves {
		chart := figure.Chart{X: c.axis(), Y: figure.Axis{Label: "t̄ needed", Log: true}}
		for _, epsilon := range epsilons {
			chart.Series = append(chart.Series, c.series(fmt.Sprintf("ε = %v", epsilon), figure.Marked,
				func(p *point) stats.Estimate { return a.tallies[p].needed(epsilon) }))
		}
		chart.Series = append(chart.Series, powerLine("slope of √T", chart.Series[len(epsilons)/2], 0.5))
		a.draw("horizon", lead(c.name)+
			"The least t̄ from which a share 1 − ε of the replicas stagnate, against the length of the run.", chart)
	}
	a.judgeEpsilon(a.tallies[slices.MaxFunc(a.points, by(steps))], epsilons)
}

func (a *analysis) judgeEpsilon(t *tally, epsilons []float64) {
	var inverses []float64
	var needed []stats.Estimate
	line := figure.Series{Name: fmt.Sprintf("T = %d", t.Steps), Style: figure.Marked}
	for _, epsilon := range slices.Backward(epsilons) {
		inverses, needed = append(inverses, 1/epsilon), append(needed, t.needed(epsilon))
		line.Points = append(line.Points, t.needed(epsilon).At(1/epsilon))
	}
	l := powerLaw{
		aboutStagnation("The t̄ that gives stagnation 1 − ε grows like 1/ε."),
		fmt.Sprint("That t̄, with T = ", t.Steps), "1/ε", nil, 0.5, 1.5,
	}
	verdict, fit := l.judge(inverses, needed)
	a.find(l.claim, []*point{t.point}, verdict, l.sentence(fit))
	a.draw("epsilon", "The same t̄ against 1/ε, in the longest run.", figure.Chart{
		X: figure.Axis{Label: "1/ε", Log: true}, Y: figure.Axis{Label: "t̄ needed", Log: true},
		Series: []figure.Series{line, powerLine("slope of 1/ε", line, 1)},
	})
}
