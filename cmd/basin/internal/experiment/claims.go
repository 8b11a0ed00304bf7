package experiment

import (
	"fmt"
	"slices"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/report"
	"github.com/basin/basin/cmd/basin/internal/stats"
)

// describe lists the stagnation at some points, naming t̄ and δ wherever they change.
func (a *analysis) describe(points []*point) string {
	var parts []string
	for i, p := range points {
		part := a.atFocus(p).String()
		if p.label() != "" {
			part += " for “" + p.label() + "”"
		}
		if i == 0 || p.focus() != points[i-1].focus() {
			part = "at " + p.focus() + " is " + part
		}
		parts = append(parts, part)
	}
	return "Stagnation " + strings.ReplaceAll(listed(parts), "; at t̄", ". That at t̄") + "."
}

// aboutMotion is a claim of basin's about what training does.
func aboutMotion(text string) claim { return claim{text: text, tests: moves} }

// aboutStagnation is one that compares the stagnation at some points.
func aboutStagnation(text string) claim {
	return claim{text: text, hypotheses: []condition{allMinima}, tests: movesInWindow}
}

// reachesLevel is basin's claim that stagnation is likely in some setting. What is understated can still be enough.
func reachesLevel(where string) claim {
	return claim{
		text:       "Stagnation is likely " + where + ".",
		hypotheses: []condition{meaningfulRadius}, tests: movesInWindow, controls: []condition{allMinima},
	}
}

func meaningfulRadius(t *tally) string {
	return unless(t.data == nil || t.RelativeDelta, "A table has no natural δ. Set relative_delta = true, "+
		"or holding_radius = true for the radius that holds most replicas.")
}

// rarely is the share of replicas that may touch the wall without the box counting as a cause.
const rarely = 0.05

// judgeLevel asks whether every one of some points reaches its level.
func (a *analysis) judgeLevel(where string, points []*point) {
	verdicts := mapped(points, func(p *point) report.Verdict { return a.atFocus(p).Judge(p.Level, 1) })
	worst := slices.MinFunc(points, by(func(p *point) float64 { return a.atFocus(p).Value - p.Level }))
	measured := fmt.Sprintf("%s The claim needs %v.", a.describe(points), worst.Level)
	if wall := a.tallies[worst].wall(); wall.Value > rarely {
		measured += fmt.Sprintf(" %s%s of the replicas touch the wall, so the box does some of the confining.",
			lead(worst.label()), wall.Percent())
	}
	a.find(reachesLevel(where), []*point{worst}, stats.AllOf(verdicts...), measured)
}

// judgeStaying is for an experiment that asks nothing more particular.
func (a *analysis) judgeStaying() {
	p := a.points[0]
	if p.ladder() == nil {
		where := "in each of these settings"
		if !slices.ContainsFunc(a.points, func(q *point) bool { return q.Box != p.Box }) {
			where = "with " + p.boxName()
		}
		a.judgeLevel(where, a.points)
	}
	if len(a.points) == 1 && len(a.section.Findings) > 0 && a.section.Findings[0].Obstacle == "" {
		a.section.Highlight = fmt.Sprintf("With %s on the weights, %s of %d runs stay within %s of %s from step %d "+
			"to the last, %d.", p.boxName(), a.atFocus(p).Percent(), p.Replicas, p.focusRadius(), p.minimumName(),
			p.tbar(), p.Steps)
		if p.Convexity && !a.canTest(claim{hypotheses: stagnationHypotheses}, a.points...) {
			a.section.Highlight += " That setting is outside the paper's hypotheses."
		}
	}
	if p.Convexity || len(a.section.Findings) == 0 {
		a.judgeTheorem()
	}
}

// judgeRise asks whether stagnation gains over each curve, with no fall on the way.
func (a *analysis) judgeRise() {
	for _, c := range a.curves() {
		at := func(p *point) string { return fmt.Sprintf("%v at %s = %s", a.atFocus(p), c.key, c.text(p)) }
		first, last := c.points[0], c.points[len(c.points)-1]
		verdict := a.atFocus(last).Minus(a.atFocus(first)).JudgePositive()
		measured := fmt.Sprintf("goes from %s to %s", at(first), at(last))
		if peak, trough := a.clearestFall(c.points); peak != nil {
			verdict = report.GoesAgainst
			measured = fmt.Sprintf("starts at %s, but falls from %s to %s", at(first), at(peak), at(trough))
		} else if verdict == report.GoesAgainst {
			verdict = report.CannotTell // too slight a fall to stand out among all the pairs
		}
		a.find(aboutStagnation("The larger "+c.key+" is, the likelier stagnation is."), c.points, verdict,
			fmt.Sprintf("%sAt %s, it %s.", lead(c.name), first.focus(), measured))
	}
	a.cannotTellIfSilent(claim{text: "Stagnation rises with a setting."}, "a sweep over that setting")
}

// clearestFall returns the pair of points between which stagnation falls most surely,
// or nil if chance explains every fall.
func (a *analysis) clearestFall(points []*point) (peak, trough *point) {
	pairs, margin := len(points)*(len(points)-1)/2, 0.0
	at := mapped(points, a.atFocus)
	for i := range points {
		for j := i + 1; j < len(points); j++ {
			// Widening is slow, and only lowers the limit.
			if fall := at[i].Minus(at[j]); fall.Low > margin && fall.Widened(pairs).Low > margin {
				peak, trough, margin = points[i], points[j], fall.Widened(pairs).Low
			}
		}
	}
	return peak, trough
}

// judgeDecay compares the schedules that decay with those that do not.
func (a *analysis) judgeDecay() {
	decaying, constant := keep(a.points, (*point).decays), keep(a.points, func(p *point) bool { return !p.decays() })
	better := aboutStagnation("A decaying learning rate can stagnate more often than any constant one tried.")
	if len(decaying) > 0 && len(constant) > 0 {
		pair := []*point{a.best(decaying), a.best(constant)}
		gain := a.atFocus(pair[0]).Minus(a.atFocus(pair[1])).Widened(len(decaying) * len(constant))
		a.find(better, pair, gain.JudgePositive(), a.describe(pair)+" These are the best of each sort.")
	}
	a.cannotTellIfSilent(better, "points with a constant rate and points with a decaying one")
	if len(decaying) > 0 {
		a.judgeLevel("under any decaying learning rate", decaying)
	}
}
