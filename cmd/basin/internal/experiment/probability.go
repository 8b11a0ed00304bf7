package experiment

import (
	"fmt"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/stats"
)

func analyseStagnation(a *analysis) {
	if points := keep(a.points, func(p *point) bool { return p.ladder() != nil }); len(points) > 0 {
		a.showHolding(points)
	}
	a.showProbabilities()
	owns := a.tabulateOwn()
	if a.err != nil {
		return
	}
	if len(owns) > 0 {
		a.summariseOwn(owns)
	}
	switch a.points[0].Claim {
	case "settles":
		a.judgeStaying()
	case "theorem":
		a.showTheorem()
	case "rises":
		a.judgeRise()
	case "decay":
		a.judgeDecay()
	case "horizon":
		a.judgeHorizon()
	case "box":
		a.judgeBox()
	case "width":
		a.judgeWidth(owns)
	}
	a.tabulateMinima()
	if a.points[0].Phases {
		a.showPhases()
	}
}

// showProbabilities adds the tables and figures of stagnation, reach and stay.
func (a *analysis) showProbabilities() {
	main := a.table("probability", "tbar", "delta", "stagnation", "low", "high", "reach", "stay")
	if a.points[0].label() != "" {
		main.name = "sweep" // probability.csv always has the same columns
	}
	parts := a.table("reach_stay", "tbar", "delta", "reach±", "stay±")
	replicas := a.table("replicas", "replicas", "diverged", "touched_wall±", "spectral_product±")
	for _, p := range a.points {
		t := a.tallies[p]
		a.warnOfDivergence(p, t.diverged)
		replicas.row(p, numbers(p.Replicas, t.diverged.count), t.wall().Cells(), t.product.Mean().Cells())
		for i := 0; i < len(p.TBar) && a.ctx.Err() == nil; i++ {
			for d, delta := range p.Delta {
				reach, stay := t.reach(d, i), t.stay(d, i)
				main.row(p, numbers(p.TBar[i]), exactly(delta), t.stagnation(d, i).Cells(),
					numbers(reach.Value, stay.Value))
				parts.row(p, numbers(p.TBar[i]), exactly(delta), reach.Cells(), stay.Cells())
			}
		}
	}
	a.summarise([]string{"tbar", "delta", "stagnation (95%)", "reach", "stay"}, func(p *point, add func(...string)) {
		t, i := a.tallies[p], p.focusTBar()
		for d, delta := range p.Delta {
			if len(a.points) == 1 || d == p.focusDelta() {
				add(fmt.Sprint(p.TBar[i]), fmt.Sprint(delta), t.stagnation(d, i).String(),
					t.reach(d, i).Brief(), t.stay(d, i).Brief())
			}
		}
	})
	switch {
	case len(a.points) == 1:
		a.drawOnePoint(a.tallies[a.points[0]])
	case a.points[0].Claim == "theorem" && a.curves() != nil:
		for _, c := range a.curves() {
			title := unless(!a.canTest(claim{hypotheses: stagnationHypotheses}, c.points...), "Inside the hypotheses")
			a.drawComparison(title, c.points)
		}
		a.drawSweeps()
	case a.points[0].Claim != "horizon":
		a.drawSweeps()
		a.drawComparison("", a.points)
	}
}

var tbarAxis = figure.Axis{Label: "step t̄"}

func (a *analysis) drawOnePoint(t *tally) {
	byDelta := figure.Chart{
		Title: "With " + t.boxName() + " on the weights", X: tbarAxis, Y: figure.Probability("stagnation probability"),
	}
	for d := range t.Delta {
		byDelta.Series = append(byDelta.Series, t.overTBar(t.deltaName(d), func(i int) stats.Estimate {
			return t.stagnation(d, i)
		}))
	}
	a.draw("probability", fmt.Sprintf(
		"The probability of staying within δ of %s at every step from t̄ to %d, over %d replicas. %s",
		t.minimumName(), t.Steps, t.Replicas, t.describeSchedule()), byDelta)

	d := t.focusDelta()
	a.draw("reach_stay",
		"Stagnation is reach times stay; here at "+t.focusRadius()+". Stay is undefined where no replica is in B.",
		figure.Chart{X: tbarAxis, Y: figure.Probability("probability"), Series: []figure.Series{
			t.overTBar("stagnation", func(i int) stats.Estimate { return t.stagnation(d, i) }),
			t.overTBar("reach", func(i int) stats.Estimate { return t.reach(d, i) }),
			defined(t.overTBar("stay", func(i int) stats.Estimate { return t.stay(d, i) })),
		}})
}

func (p *point) minimumName() string {
	if p.isOwn() {
		return "the run's own minimum"
	}
	return "a minimum"
}

func (p *point) describeSchedule() string {
	warmup := ""
	if p.Warmup > 0 {
		warmup = fmt.Sprintf(", after a warm-up of %d steps", p.Warmup)
	}
	if !p.decays() {
		return "The learning rate is constant" + warmup + "."
	}
	return fmt.Sprintf("The learning rate decays from step %d%s.", p.Hold, warmup)
}

// drawSweeps draws stagnation against each swept key, with a line for each δ.
func (a *analysis) drawSweeps() {
	for _, c := range a.curves() {
		chart := figure.Chart{X: c.axis(), Y: figure.Probability("stagnation probability")}
		first := c.points[0]
		if slices.ContainsFunc(c.points, func(p *point) bool {
			return !slices.Equal(p.Delta, first.Delta) || p.RelativeDelta != first.RelativeDelta
		}) {
			chart.Series = append(chart.Series, c.series("", figure.Marked, a.atFocus))
		} else {
			for d := range first.Delta {
				chart.Series = append(chart.Series,
					c.series(first.deltaName(d), figure.Marked, func(p *point) stats.Estimate {
						return a.tallies[p].stagnation(d, p.focusTBar())
					}))
			}
		}
		a.draw("sweep", fmt.Sprintf("%sStagnation against %s, from t̄ at about %.0f%% of the run.",
			lead(c.name), c.key, 100*first.FocusShare), chart)
	}
}

const linesPerChart = 8

// drawComparison draws some points' stagnation against t̄.
func (a *analysis) drawComparison(title string, points []*point) {
	for group := range slices.Chunk(points, linesPerChart) {
		chart := figure.Chart{Title: title, X: tbarAxis, Y: figure.Probability("stagnation probability")}
		radius := group[0].focusRadius()
		caption := "Stagnation against t̄, at " + radius + "."
		sameDelta := !slices.ContainsFunc(group, func(p *point) bool { return p.focusRadius() != radius })
		for _, p := range group {
			name := p.label()
			if !sameDelta {
				name, caption = name+", "+p.focusRadius(), "Stagnation against t̄."
			}
			chart.Series = append(chart.Series, a.tallies[p].overTBar(name, func(i int) stats.Estimate {
				return a.tallies[p].stagnation(p.focusDelta(), i)
			}))
		}
		a.draw("comparison", caption, chart)
	}
}
