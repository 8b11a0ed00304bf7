package experiment

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/report"
)

// room is how far a weight may go.
func (p *point) room() float64 { return cmp.Or(p.Box, unlimited) }

func (p *point) boxName() string {
	if p.Box == 0 {
		return "no box"
	}
	return fmt.Sprintf("a box of ±%v", p.Box)
}

// judgeBox asks how much the box matters to the first point, and what else can do its work.
func (a *analysis) judgeBox(ts tallies) {
	const margin = 0.1
	same := basins("Stagnation does not depend on the box.")
	sizes := keep(a.points, func(p *point) bool { return p.differsOnlyIn(a.points[0], "box") })
	slices.SortStableFunc(sizes, func(p, q *point) int { return cmp.Compare(p.room(), q.room()) })
	tightest, loosest := sizes[0], sizes[len(sizes)-1]
	if tightest.Box == loosest.Box {
		a.cannotTell(same, "This needs points that differ from the first in box alone.")
		return
	}
	loss, obstacle := ts.atFocus(tightest).Minus(ts.atFocus(loosest)), ts.obstacle(sizes...)
	verdict := loss.Judge(-margin, margin)
	bySize := listedWith(", ", mapped(sizes, func(p *point) string {
		return ts.atFocus(p).Percent() + " with " + p.boxName()
	}))
	a.findUnless(obstacle, same, verdict,
		fmt.Sprintf("At %s, it is %s. The first minus the last is %v; the claim needs that within ±%v.",
			tightest.focus(), bySize, loss, margin))

	others := keep(a.points, func(p *point) bool { return p.Box == 0 && !slices.Contains(sizes, p) })
	a.judgeRemedies(ts, others)
	if obstacle != "" {
		return
	}
	opening := map[report.Verdict]string{
		report.Supports: "The box hardly matters: stagnation", report.GoesAgainst: "The box matters: stagnation",
		report.CannotTell: "Stagnation",
	}
	a.section.Highlight = opening[verdict] + " is " + bySize
	if len(others) > 0 {
		best := ts.best(others)
		a.section.Highlight += fmt.Sprintf("; the best other setting (%s) gives %s",
			best.label(), ts.atFocus(best).Percent())
	}
	a.section.Highlight += "."
}

// judgeRemedies asks of each case whether its best point reaches its level.
func (a *analysis) judgeRemedies(ts tallies, points []*point) {
	for len(points) > 0 {
		name := points[0].spec.Case
		inCase := keep(points, func(p *point) bool { return p.spec.Case == name })
		points = keep(points, func(p *point) bool { return p.spec.Case != name })
		best := ts.best(inCase)
		a.findUnless(ts.obstacle(best), basins(fmt.Sprintf("“%s” makes stagnation likely.", cmp.Or(name, "no box"))),
			ts.atFocus(best).Widened(len(inCase)).Judge(best.Level, unlimited), fmt.Sprintf("%s The claim needs %v.",
				ts.describe(inCase), best.Level))
	}
}
