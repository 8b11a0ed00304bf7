package experiment

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/report"
	"github.com/basin/basin/cmd/basin/internal/stats"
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
	case len(points) == 1 && points[0].label() == "":
		return fmt.Sprintf("Stagnation at %s is %s.", points[0].focus(), parts[0])
	case shared:
		return fmt.Sprintf("Stagnation at %s, for %s.", points[0].focus(), listed(parts))
	}
	return "Stagnation for " + listed(parts) + "."
}

// judgeStaying is the paper's main claim. It names the box, on which the answer may depend much.
func (a *analysis) judgeStaying(ts tallies) {
	p, where := a.points[0], ""
	if !slices.ContainsFunc(a.points, func(q *point) bool { return q.Box != p.Box }) {
		where = ", with " + p.boxName()
	} else if !slices.ContainsFunc(a.points, func(q *point) bool { return q.Box == 0 }) {
		where = ", with a box"
	}
	a.judgeSettling(papers("From a late step on, SGD stays near a population minimum"+where+"."), a.points, ts)
	if len(a.points) == 1 && ts.obstacle(p) == "" {
		a.section.Highlight = fmt.Sprintf("With %s on the weights, %s of %d runs stay within %s of %s from step %d to the last, %d.",
			p.boxName(), ts.atFocus(p).Percent(), p.Replicas, p.deltaName(p.focusDelta()), p.minimumName(), p.TBar[p.focusTBar()], p.Steps)
	}
}

// rarely is the share of replicas that may touch the wall without the box counting as a cause.
const rarely = 0.05

// judgeSettling asks whether every one of some points reaches its level.
func (a *analysis) judgeSettling(c claim, points []*point, ts tallies) {
	var verdicts []report.Verdict
	needed, obstacle := fmt.Sprint(points[0].Level), ""
	touched, replicas := 0, 0
	for _, p := range points {
		verdict, why := ts.atFocus(p).Judge(p.Level, 1), ts[p].untested()
		if why == "" && verdict != report.Supports { // what is understated can still be enough
			why = ts[p].understated()
		}
		if why != "" {
			verdict, obstacle = report.CannotTell, cmp.Or(obstacle, lead(p.label())+why)
		}
		verdicts, touched, replicas = append(verdicts, verdict), touched+ts[p].touchedWall, replicas+p.Replicas
		if p.Level != points[0].Level {
			needed = "each point's own level"
		}
	}
	verdict, measured := stats.AllOf(verdicts...), fmt.Sprintf("%s The claim needs %s.", ts.describe(points), needed)
	if wall := stats.Proportion(touched, replicas); wall.Value > rarely {
		measured += fmt.Sprintf(" Of the replicas, %s touch the wall, so the box does some of the confining; the experiment “box” shows how much.", wall.Percent())
	}
	if verdict == report.GoesAgainst {
		obstacle = "" // a sound point has decided it
	}
	a.findUnless(obstacle, c, verdict, measured)
}

// judgeRise asks whether stagnation gains over each curve, with no fall on the way.
func (a *analysis) judgeRise(ts tallies) {
	for _, c := range a.curves() {
		at := func(p *point) string { return fmt.Sprintf("%v at %s = %s", ts.atFocus(p), c.key, c.text(p)) }
		first, last := c.points[0], c.points[len(c.points)-1]
		verdict := ts.atFocus(last).Minus(ts.atFocus(first)).JudgePositive()
		measured := fmt.Sprintf("%sAt %s, it goes from %s to %s.", lead(c.name), first.focus(), at(first), at(last))
		if peak, trough := ts.clearestFall(c.points); peak != nil {
			verdict = report.GoesAgainst
			measured = fmt.Sprintf("%sAt %s, it starts at %s, but falls from %s to %s.",
				lead(c.name), first.focus(), at(first), at(peak), at(trough))
		} else if verdict == report.GoesAgainst {
			verdict = report.CannotTell // too slight a fall to stand out among all the pairs
		}
		a.findUnless(ts.obstacle(c.points...),
			basins(fmt.Sprintf("The larger %s is, the likelier stagnation is.", c.key)), verdict, measured)
	}
	a.cannotTellIfSilent(basins("Stagnation rises with a setting."), "that setting")
}

// clearestFall returns the pair of points between which stagnation falls most surely,
// or nil if chance explains every fall.
func (ts tallies) clearestFall(points []*point) (peak, trough *point) {
	pairs, margin := len(points)*(len(points)-1)/2, 0.0
	at := mapped(points, ts.atFocus)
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
func (a *analysis) judgeDecay(ts tallies) {
	decaying, constant := keep(a.points, (*point).decays), keep(a.points, func(p *point) bool { return !p.decays() })
	better := papers("A decaying learning rate can stagnate more often than any constant one tried.")
	if len(decaying) == 0 || len(constant) == 0 {
		a.cannotTell(better, "This needs points with a constant rate and points with a decaying one.")
	} else {
		best, rival := ts.best(decaying), ts.best(constant)
		gain := ts.atFocus(best).Minus(ts.atFocus(rival)).Widened(len(decaying) * len(constant))
		a.findUnless(ts.obstacle(best, rival), better, gain.JudgePositive(),
			ts.describe([]*point{best, rival})+" These are the best of each sort.")
	}
	if len(decaying) > 0 {
		a.judgeSettling(basins("Any decaying learning rate makes stagnation likely."), decaying, ts)
	}
}
