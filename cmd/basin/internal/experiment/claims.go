package experiment

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/report"
)

// describe lists the stagnation at some points, naming t̄ and δ once if they share them.
func (ts tallies) describe(points []*point) string {
	shared := !slices.ContainsFunc(points, func(p *point) bool { return p.focus() != points[0].focus() })
	var parts []string
	for _, p := range points {
		part := lead(p.label()) + ts.atFocus(p).String()
		if !shared {
			part += " at " + p.focus()
		}
		parts = append(parts, part)
	}
	switch {
	case len(points) == 1:
		return fmt.Sprintf("Stagnation at %s is %s.", points[0].focus(), parts[0])
	case shared:
		return fmt.Sprintf("Stagnation at %s, for %s.", points[0].focus(), listed(parts))
	}
	return "Stagnation for " + listed(parts) + "."
}

// judgeSettling asks whether every one of some points reaches its level.
func (a *analysis) judgeSettling(claim string, points []*point, ts tallies) {
	var verdicts []report.Verdict
	needed := fmt.Sprint(points[0].Level)
	for _, p := range points {
		verdicts = append(verdicts, ts.atFocus(p).judge(p.Level, 1))
		if p.Level != points[0].Level {
			needed = "each point's own level"
		}
	}
	a.find(claim, allOf(verdicts...), fmt.Sprintf("%s The claim needs %s.", ts.describe(points), needed))
}

// judgeRise asks whether stagnation gains over each curve, with no fall on the way.
func (a *analysis) judgeRise(ts tallies) {
	for _, c := range a.curves() {
		at := func(p *point) string { return fmt.Sprintf("%v at %s = %s", ts.atFocus(p), c.key, c.text(p)) }
		first, last := c.points[0], c.points[len(c.points)-1]
		verdict := ts.atFocus(last).minus(ts.atFocus(first)).judgePositive()
		measured := fmt.Sprintf("%sAt %s, it goes from %s to %s.", lead(c.name), first.focus(), at(first), at(last))
		if peak, trough := ts.clearestFall(c.points); peak != nil {
			verdict = report.GoesAgainst
			measured = fmt.Sprintf("%sAt %s, it starts at %s, but falls from %s to %s.", lead(c.name), first.focus(), at(first), at(peak), at(trough))
		} else if verdict == report.GoesAgainst {
			verdict = report.CannotTell // too slight a fall to stand out among all the pairs
		}
		a.find(fmt.Sprintf("The larger %s is, the likelier stagnation is.", c.key), verdict, measured)
	}
	a.cannotTellIfSilent("Stagnation rises with a setting.", "that setting")
}

// clearestFall returns the pair of points between which stagnation falls most surely, or nil if chance explains every fall.
func (ts tallies) clearestFall(points []*point) (peak, trough *point) {
	pairs, margin := len(points)*(len(points)-1)/2, 0.0
	at := mapped(points, ts.atFocus)
	for i := range points {
		for j := i + 1; j < len(points); j++ {
			// Widening is slow, and only lowers the limit.
			if fall := at[i].minus(at[j]); fall.low > margin && fall.widened(pairs).low > margin {
				peak, trough, margin = points[i], points[j], fall.widened(pairs).low
			}
		}
	}
	return peak, trough
}

// judgeDecay compares the schedules that decay with those that do not.
func (a *analysis) judgeDecay(ts tallies) {
	decaying, constant := keep(a.points, (*point).decays), keep(a.points, func(p *point) bool { return !p.decays() })
	const better = "A decaying learning rate can stagnate more often than any constant one tried."
	if len(decaying) == 0 || len(constant) == 0 {
		a.find(better, report.CannotTell, "This needs points with a constant rate and points with a decaying one.")
	} else {
		byStagnation := func(p, q *point) int { return cmp.Compare(ts.atFocus(p).value, ts.atFocus(q).value) }
		best, rival := slices.MaxFunc(decaying, byStagnation), slices.MaxFunc(constant, byStagnation)
		gain := ts.atFocus(best).minus(ts.atFocus(rival)).widened(len(decaying) * len(constant))
		a.find(better, gain.judgePositive(), ts.describe([]*point{best, rival})+" These are the best of each sort.")
	}
	if len(decaying) > 0 {
		a.judgeSettling("Any decaying learning rate makes stagnation likely.", decaying, ts)
	}
}

// needed returns the least t̄ from which a share 1-ε of the replicas stagnate.
func (t *tally) needed(epsilon float64) estimate {
	return t.settled[t.focusDelta()].quantile(1-epsilon, t.Steps)
}

// judgeHorizon asks whether the t̄ that gives stagnation 1-ε is of the order √(T/ε).
func (a *analysis) judgeHorizon(ts tallies) {
	table := a.table("needed", "delta", "epsilon", "tbar±")
	for _, p := range a.points {
		for _, epsilon := range p.Epsilon {
			table.row(p, exactly(p.Delta[p.focusDelta()]), exactly(epsilon), ts[p].needed(epsilon).cells())
		}
	}
	epsilons := slices.Sorted(slices.Values(a.points[0].Epsilon))
	a.summarise(mapped(epsilons, func(epsilon float64) string { return fmt.Sprint("tbar for ε = ", epsilon) }), func(p *point, add func(...string)) {
		add(mapped(epsilons, func(epsilon float64) string { return ts[p].needed(epsilon).String() })...)
	})
	middle := epsilons[len(epsilons)/2]
	inSteps := law{fmt.Sprintf("The t̄ that gives stagnation %.6g grows no faster than √T.", 1-middle), "T", steps, -unlimited, 0.5}
	curves := a.curvesAlong("steps")
	a.test(inSteps, curves, func(p *point) estimate { return ts[p].needed(middle) })
	a.cannotTellIfSilent(inSteps.claim, "steps")
	for _, c := range curves {
		chart := figure.Chart{X: c.axis(), Y: figure.Axis{Label: "t̄ needed", Log: true}}
		for _, epsilon := range epsilons {
			chart.Series = append(chart.Series, c.series(fmt.Sprintf("ε = %v", epsilon), figure.Marked, func(p *point) estimate { return ts[p].needed(epsilon) }))
		}
		chart.Series = append(chart.Series, powerLine("slope of √T", chart.Series[len(epsilons)/2], 0.5))
		a.draw("horizon", lead(c.name)+"The least t̄ from which a share 1 − ε of the replicas stagnate, against the length of the run.", chart)
	}
	a.judgeEpsilon(ts[slices.MaxFunc(a.points, func(p, q *point) int { return p.Steps - q.Steps })], epsilons)
}

func (a *analysis) judgeEpsilon(t *tally, epsilons []float64) {
	var inverses []float64
	var needed []estimate
	line := figure.Series{Name: fmt.Sprintf("T = %d", t.Steps), Style: figure.Marked}
	for _, epsilon := range slices.Backward(epsilons) {
		inverses, needed = append(inverses, 1/epsilon), append(needed, t.needed(epsilon))
		line.Points = append(line.Points, t.needed(epsilon).at(1/epsilon))
	}
	l := law{"The t̄ that gives stagnation 1 − ε grows no faster than √(1/ε).", "1/ε", nil, -unlimited, 0.5}
	verdict, sentence := l.judge(inverses, needed)
	a.find(l.claim, verdict, fmt.Sprintf("With T = %d: %s. %s", t.Steps, sentence, l.needs()))
	a.draw("epsilon", "The same t̄ against 1/ε, in the longest run.", figure.Chart{
		X: figure.Axis{Label: "1/ε", Log: true}, Y: figure.Axis{Label: "t̄ needed", Log: true},
		Series: []figure.Series{line, powerLine("slope of √(1/ε)", line, 0.5)},
	})
}
