package experiment

import (
	"fmt"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/stats"
)

// analyseDepth sets the gap of the replicas that stagnate against L, S and D.
func (a *analysis) analyseDepth(rs risks) {
	table := a.table("depth", "layers", "weights", "tbar", "delta", "stagnation±", "spectral_product±",
		"gap_if_stagnated±", "scale", "neighbourhood_bound")
	columns := []string{"L", "D", "stagnation (95%)", "S", "gap if so (95%)", "S·L·δ·‖x‖/√n", "neighbourhood bound"}
	a.summarise(columns, func(p *point, add func(...string)) {
		stagnation, scale, bound := a.atFocus(p), stats.Around(rs.scaleGiven(p), 0), rs.boundGiven(p)
		table.row(p, numbers(layers(p), weights(p), float64(p.tbar())), exactly(p.Delta[p.focusDelta()]),
			stagnation.Cells(), rs.productGiven(p).Cells(), rs.gapGiven(p).Cells(), numbers(scale.Value, bound.Value))
		add(fmt.Sprint(layers(p)), fmt.Sprint(weights(p)), stagnation.String(), rs.productGiven(p).Brief(),
			rs.gapGiven(p).String(), scale.Brief(), bound.Brief())
	})
	curves := a.curvesAlong(sizeKeys...)
	a.testBound(gapIgnoresWeights, curves, rs.gapGiven, rs.scaleGiven)
	a.cannotTellIfSilent(claim{text: gapIgnoresWeights.text, isPapers: true}, "a sweep over hidden")
	for _, c := range curves {
		first, last := slices.MinFunc(c.points, by(weights)), slices.MaxFunc(c.points, by(weights))
		if layers(first) < layers(last) {
			a.judgeDepth(rs, c, first, last)
		}
	}
	draw := func(name string, x figure.Axis, at func(*point) float64) {
		gaps := figure.Chart{X: x, Y: figure.Axis{Label: "gap R − Rn"}}
		shares := figure.Chart{X: x, Y: figure.Probability("stagnation probability")}
		for _, c := range curves {
			gaps.Series = append(gaps.Series, c.against(at, rs.gapGiven))
			shares.Series = append(shares.Series, c.against(at, a.atFocus))
		}
		a.draw("gap_by_"+name, "The gap of the replicas that stagnate.", gaps)
		a.draw("stagnation_by_"+name, "The share of the replicas that stagnate.", shares)
	}
	draw("layers", figure.Axis{Label: "layers L"}, layers)
	draw("product", figure.Axis{Label: "spectral product S", Log: true},
		func(p *point) float64 { return rs.productGiven(p).Value })
	draw("weights", figure.Axis{Label: "weights D", Log: true}, weights)
}

// against draws one value of a curve's points against another.
func (c curve) against(x func(*point) float64, y func(*point) stats.Estimate) figure.Series {
	dots := mapped(c.points, func(p *point) figure.Point { return y(p).At(x(p)) })
	return figure.Series{Name: c.name, Style: figure.Dots, Points: dots}
}

// judgeDepth follows one curve from its shallowest network to its deepest.
func (a *analysis) judgeDepth(rs risks, c curve, first, last *point) {
	a.judgeLevel("at every depth", c.points)
	at := func(p *point) string {
		return fmt.Sprintf("%v with %v layers, where S is %s", rs.gapGiven(p), layers(p), rs.productGiven(p).Brief())
	}
	grows := aboutMotion("Given stagnation, the gap grows with L and S.")
	a.find(grows, c.points, rs.gapGiven(last).Minus(rs.gapGiven(first)).JudgePositive(),
		fmt.Sprintf("%sIt is %s, and %s.", lead(c.name), at(first), at(last)))
	growth := rs.gapGiven(last).Value / rs.gapGiven(first).Value
	if growth > 0 && a.canTest(grows, c.points...) {
		a.section.Highlight = fmt.Sprintf("With %s, %s of the runs with %v layers stay within %s of %s, "+
			"and %s with %v. Their gap grows %s times with that depth, while S grows %s times.", first.boxName(),
			a.atFocus(first).Percent(), layers(first), first.focusRadius(), first.minimumName(),
			a.atFocus(last).Percent(), layers(last), stats.RoundedTo(2, growth),
			stats.RoundedTo(2, rs.productGiven(last).Value/rs.productGiven(first).Value))
	}
}
