package experiment

import (
	"fmt"

	"github.com/basin/basin/cmd/basin/internal/report"
)

// stagnationTheorem is the paper's main claim.
var stagnationTheorem = claim{
	text:     "With a late enough t̄ and enough examples, the chance that SGD stagnates near the minima is close to 1.",
	isPapers: true, hypotheses: stagnationHypotheses, tests: realStay,
}

// judgeTheorem goes by the point that stagnates most often among those that can test it: the claim is about a
// limit, so the others only stop short of that. It returns the point if it supports the claim.
func (a *analysis) judgeTheorem() *point {
	const nearOne = 0.9
	points := keep(a.points, func(p *point) bool { return a.canTest(stagnationTheorem, p) })
	if len(points) == 0 {
		points = a.points
	}
	p := a.best(points)
	verdict := a.atFocus(p).Widened(len(points)).Judge(nearOne, unlimited)
	measured := fmt.Sprintf("%s The claim needs %v, in a setting that meets the paper's hypotheses.",
		a.describe(a.points), nearOne)
	if len(a.points) > 1 {
		measured += " The verdict rests on “" + p.label() + "”."
	}
	a.find(stagnationTheorem, []*point{p}, verdict, measured)
	if verdict != report.Supports || !a.canTest(stagnationTheorem, p) {
		return nil
	}
	return p
}

// showTheorem follows stagnation along t̄ and along each curve.
func (a *analysis) showTheorem() {
	p := a.judgeTheorem()
	a.judgeRise()
	if p == nil {
		return
	}
	var rises []string
	for _, c := range a.curves() {
		first, last := c.points[0], c.points[len(c.points)-1]
		rises = append(rises, fmt.Sprintf("from %s at %s = %s to %s at %s%s", a.atFocus(first).Percent(),
			c.key, c.text(first), a.atFocus(last).Percent(), c.text(last), inBrackets(c.name)))
	}
	course := "goes " + listedWith(", and ", rises)
	if rises == nil {
		course = "is " + a.atFocus(p).Percent()
	}
	a.section.Highlight = fmt.Sprintf("Where the paper's hypotheses hold, stagnation nears 1%s. The share of the runs "+
		"that stay within %s over the last %.0f%% of the steps %s.", inBrackets(p.spec.Case), p.focusRadius(),
		100*(1-float64(p.tbar())/steps(p)), course)
}
