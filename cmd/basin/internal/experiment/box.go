package experiment

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/report"
	"github.com/basin/basin/cmd/basin/internal/stats"
)

// room is how far a weight may go.
func (p *point) room() float64 { return cmp.Or(p.Box, unlimited) }

func (p *point) boxName() string {
	if p.Box == 0 {
		return "no box"
	}
	return fmt.Sprintf("a box of ±%v", p.Box)
}

// alike is the most by which two probabilities may differ and count as the same.
const alike = 0.1

// boxesOf returns the points that differ from one in the box alone, the tightest first.
func (a *analysis) boxesOf(p *point) []*point {
	sizes := keep(a.points, func(q *point) bool { return q.differsOnlyIn(p, "box") })
	slices.SortStableFunc(sizes, by((*point).room))
	return sizes
}

func (a *analysis) listBoxes(sizes []*point) string {
	parts := mapped(sizes, func(p *point) string { return a.atFocus(p).Percent() + " with " + p.boxName() })
	return listedWith(", ", parts)
}

// judgeBox asks how much the box matters to the first point, and what else can do its work.
func (a *analysis) judgeBox() {
	same, sizes := aboutStagnation("Stagnation does not depend on the box."), a.boxesOf(a.points[0])
	tightest, loosest := sizes[0], sizes[len(sizes)-1]
	if tightest.Box == loosest.Box {
		a.cannotTellIfSilent(same, "points that differ from the first in box alone")
		return
	}
	loss := a.atFocus(tightest).Minus(a.atFocus(loosest))
	a.find(same, sizes, loss.Judge(-alike, alike), fmt.Sprintf(
		"At %s, it is %s. The first minus the last is %v; the claim needs that within ±%v.",
		tightest.focus(), a.listBoxes(sizes), loss, alike))
	highlight := "Stagnation is " + a.listBoxes(sizes) + "." + a.judgeRescaling(sizes)
	if a.canTest(same, sizes...) {
		a.section.Highlight = highlight
	}

	remedies := keep(a.points, func(p *point) bool { return p.Box == 0 && !p.differsOnlyIn(tightest, "box", "rho") })
	for _, name := range slices.Compact(mapped(remedies, func(p *point) string { return p.spec.Case })) {
		inCase := keep(remedies, func(p *point) bool { return p.spec.Case == name })
		best := a.best(inCase)
		a.find(reachesLevel("in the case “"+cmp.Or(name, "no box")+"”"), []*point{best},
			a.atFocus(best).Widened(len(inCase)).Judge(best.Level, unlimited),
			fmt.Sprintf("%s The claim needs %v.", a.describe(inCase), best.Level))
	}
}

// judgeRescaling asks how much of the box's effect comes from cutting off the orbits at ρ, and says so.
func (a *analysis) judgeRescaling(sizes []*point) string {
	widest := slices.MaxFunc(keep(a.points, func(p *point) bool { return p.differsOnlyIn(sizes[0], "box", "rho") }),
		by(func(p *point) float64 { return p.Rho }))
	others := a.boxesOf(widest)
	if widest.Rho == sizes[0].Rho || !slices.Equal(mapped(others, (*point).room), mapped(sizes, (*point).room)) {
		return ""
	}
	var verdicts []report.Verdict
	var shares []string
	for i, p := range others {
		shares = append(shares, a.atFocus(p).Percent())
		verdicts = append(verdicts, a.atFocus(p).Minus(a.atFocus(sizes[i])).Widened(len(sizes)).Judge(-alike, alike))
	}
	sentence := fmt.Sprintf("Counting rescalings of the minima up to ρ = %.3g, and not %.3g, makes that %s.",
		widest.Rho, sizes[0].Rho, listedWith(", ", shares))
	a.find(aboutStagnation("Stagnation does not depend on ρ, at which basin cuts off the minima's rescalings."),
		slices.Concat(sizes, others), stats.AllOf(verdicts...),
		fmt.Sprintf("It is %s. %s The claim needs each within ±%v.", a.listBoxes(sizes), sentence, alike))
	return " " + sentence
}
