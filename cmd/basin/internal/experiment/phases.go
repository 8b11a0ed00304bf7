package experiment

import (
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/report"
	"github.com/basin/basin/cmd/basin/internal/stats"
)

// showPhases adds what tells the search apart from the settling. Its verdicts and figures are of the first point.
func (a *analysis) showPhases() {
	medians := a.table("phases", "delta", "median_first_entry±", "median_settled_from±")
	moves := a.table("steps", "step", "squared_step±", "noise_alone")
	for _, p := range a.points {
		t := a.tallies[p]
		for d, delta := range p.Delta {
			medians.row(p, exactly(delta), t.entered[d].Quantile(0.5, p.Steps).Cells(),
				t.settled[d].Quantile(0.5, p.Steps).Cells())
		}
		for i, noise := range p.noiseSteps() {
			moves.row(p, numbers(p.TBar[i]), t.squaredStep(i).Cells(), numbers(noise))
		}
	}
	t := a.tallies[a.points[0]]
	a.judgePhases(t)
	a.drawPaths(t)
	a.drawEntries(t)
	a.showSteps(t)
	if t.Box > 0 {
		a.judgeWall(t)
	}
}

func (a *analysis) judgeWall(t *tally) {
	overB := ""
	if t.hasFixedMinima() {
		overB = ", and S over B is " + stats.Rounded(t.minima.SetProduct[t.focusDelta()]) + " at " + t.focusRadius()
	}
	a.find(aboutMotion("SGD keeps clear of the wall of the box."), []*point{t.point}, t.wall().Judge(0, rarely),
		fmt.Sprintf("%sA share of %v of the replicas touch the wall; the claim needs at most %v. "+
			"Their final spectral product averages %v%s.", lead(t.label()), t.wall(), rarely, t.product.Mean(), overB))
}

var twoPhases = claim{
	text: "Training has two phases: SGD enters and leaves B before it settles.", isPapers: true,
	hypotheses: slices.Concat(gaussianSGD, regression, []condition{minimumInBox, allMinima}),
	tests: append(slices.Clip(realStay), func(t *tally) string {
		return unless(2*t.entered[t.focusDelta()][0] <= t.Replicas,
			`Replicas that start in B have no search to make: this needs start = "random".`)
	}),
}

func (a *analysis) judgePhases(t *tally) {
	d := t.focusDelta()
	entry, settling := t.entered[d].Quantile(0.5, t.Steps), t.settled[d].Quantile(0.5, t.Steps)
	verdict := report.GoesAgainst
	// Those that settle only after t̄ have not shown that they stay.
	if entry.High < settling.Low && settling.High <= float64(t.tbar()) {
		verdict = report.Supports
	}
	a.find(twoPhases, []*point{t.point}, verdict, fmt.Sprintf(
		"%sAt %s, the median first entry is at step %v, and the median replica stays from step %v.",
		lead(t.label()), t.focusRadius(), entry, settling))
}

func (a *analysis) drawPaths(t *tally) {
	const paths = 5
	chart := figure.Chart{X: figure.Axis{Label: "step t"}, Y: figure.Axis{Label: "distance to the nearest minimum"}}
	for _, r := range t.detailed[:min(paths, len(t.detailed))] {
		path := t.overTBar("", func(i int) stats.Estimate { return stats.Around(float64(r.Distance[i]), 0) })
		path.Style = figure.Thin
		chart.Series = append(chart.Series, path)
	}
	delta := t.Delta[t.focusDelta()]
	radius := t.overTBar(t.focusRadius(), func(int) stats.Estimate { return stats.Around(delta, 0) })
	radius.Style = figure.Reference
	caption := fmt.Sprintf("%sThe first %d replicas, seen at each t̄. Membership of B is counted at every step.",
		lead(t.label()), len(chart.Series))
	chart.Series = append(chart.Series, radius)
	a.draw("paths", caption, chart)
}

func (a *analysis) drawEntries(t *tally) {
	d := t.focusDelta()
	enteredBy := func(i int) stats.Estimate {
		count := 0
		for step, n := range t.entered[d] {
			if step <= t.TBar[i] {
				count += n
			}
		}
		return t.proportion(count, t.Replicas)
	}
	a.draw("phases", lead(t.label())+"First entry and last exit at "+t.focusRadius()+
		". Between the curves are the replicas that have been in B and will be outside it again.",
		figure.Chart{X: figure.Axis{Label: "step t"}, Y: figure.Probability("share of replicas"),
			Series: []figure.Series{
				t.overTBar("has entered B", enteredBy),
				t.overTBar("never leaves B again", func(i int) stats.Estimate { return t.stagnation(d, i) }),
			}})
}

func (t *tally) squaredStep(i int) stats.Estimate {
	return stats.MeanOf(t.detailed, func(r stagnationRecord) float64 {
		if r.End.Diverged {
			return math.NaN()
		}
		return float64(r.SquaredStep[i])
	})
}

// meanSquaredRate is the mean of η² over some steps, from a sample of them, since the rate is smooth.
func (p *point) meanSquaredRate(from, to int) float64 {
	const samples = 256
	var squares stats.Moments
	for step := from; step < to; step += 1 + (to-from)/samples {
		squares.Add(math.Pow(p.Rates().At(step), 2))
	}
	return squares.Mean().Value
}

// noiseSteps returns, for the steps up to each t̄, the mean of η²·c·D/m.
// It is NaN unless the steps are plain and the noise is N(0, c·I).
func (p *point) noiseSteps() []float64 {
	means, previous := slices.Repeat([]float64{math.NaN()}, len(p.TBar)), 0
	for i := 0; i < len(means) && p.hasPlainNoise(); i++ {
		means[i], previous = p.meanSquaredRate(previous, p.TBar[i])*p.Variance*weights(p)/p.M, p.TBar[i]
	}
	return means
}

func (a *analysis) showSteps(t *tally) {
	noise := t.noiseSteps()
	ratio := stats.MeanOf(t.detailed, func(r stagnationRecord) float64 {
		var ratios stats.Moments
		for i, squared := range r.SquaredStep {
			if !r.End.Diverged {
				ratios.Add(float64(squared) / noise[i])
			}
		}
		return ratios.Mean().Value
	})
	measured, predicted := t.overTBar("measured", t.squaredStep), t.overTBar("noise alone, η²D/m",
		func(i int) stats.Estimate { return stats.Around(noise[i], 0) })
	predicted.Style = figure.Reference
	chart := figure.Chart{
		X: figure.Axis{Label: "step t"}, Y: figure.Axis{Label: "mean squared step", Log: true},
		Series: []figure.Series{measured},
	}
	if !math.IsNaN(ratio.Value) {
		chart.Series = append(chart.Series, predicted)
		a.find(aboutMotion("A step's squared length is of the order η²D/m."), []*point{t.point}, ratio.Judge(0.5, 2),
			fmt.Sprintf("%sIt is %v times that; the claim needs 0.5 to 2. "+
				"The paper says only “at least”, which the noise ensures.", lead(t.label()), ratio))
	}
	for i := range chart.Series {
		if t.TBar[0] == 0 {
			chart.Series[i].Points = chart.Series[i].Points[1:] // no step leads to the start
		}
	}
	a.draw("steps", fmt.Sprintf("%sThe squared length of a step, over the first %d replicas.",
		lead(t.label()), len(t.detailed)), chart)
}
