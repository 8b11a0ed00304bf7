package experiment

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/report"
	"github.com/basin/basin/cmd/basin/internal/stats"
)

// probes is one point's probe records.
type probes []probeRecord

func (ps probes) nonConvex(d int) stats.Estimate {
	return stats.ShareOf(ps, func(r probeRecord) bool { return !r.Segments[d].Convex })
}

func (ps probes) lipschitz(d int) stats.Estimate {
	return stats.MeanOf(ps, func(r probeRecord) float64 { return r.Segments[d].Fine })
}

func (ps probes) largestLipschitz(d int) (most float64) {
	for _, r := range ps {
		if slope := r.Segments[d].Fine; slope > most {
			most = slope
		}
	}
	return most
}

func (ps probes) beyond(level int) stats.Estimate {
	return stats.MeanOf(ps, func(r probeRecord) float64 { return r.Beyond[level] })
}

func analyseAssumptions(a *analysis) {
	all, grams := load[probeRecord](a, replicaJob), load[gramRecord](a, gramJob)
	if a.err != nil {
		return
	}
	segments := a.table("segments", "delta", "not_convex±", "lipschitz±", "largest_lipschitz")
	tails := a.table("tails", "deviations", "share_beyond±", "gaussian")
	spectrum := a.table("spectrum", "rank", "eigenvalue")
	for _, p := range a.points {
		ps, values := probes(all[p]), eigenvalues(grams[p][0].Entries, p.network.Dim())
		for d, delta := range p.Delta {
			segments.row(p, exactly(delta), ps.nonConvex(d).Cells(),
				ps.lipschitz(d).Cells(), numbers(ps.largestLipschitz(d)))
		}
		for level := range tailLevels {
			tails.row(p, numbers(level+1), ps.beyond(level).Cells(), numbers(gaussianBeyond(level+1)))
		}
		for i, v := range values {
			spectrum.row(p, numbers(i+1), numbers(v))
		}
		a.showConvexity(p, ps)
		a.showSmoothness(p, ps)
		a.showTails(p, ps)
		a.showDimension(p, values)
	}
	a.summarise([]string{"delta", "not convex (95%)", "mean slope of the gradient (95%)"},
		func(p *point, add func(...string)) {
			for d, delta := range p.Delta {
				add(fmt.Sprint(delta), probes(all[p]).nonConvex(d).String(), probes(all[p]).lipschitz(d).String())
			}
		})
	a.tabulateMinima()
}

func (p *point) overDelta(name string, value func(d int) stats.Estimate) figure.Series {
	s := figure.Series{Name: name, Style: figure.Marked}
	for d, delta := range p.Delta {
		s.Points = append(s.Points, value(d).At(delta))
	}
	return s
}

var deltaAxis = figure.Axis{Label: "radius δ"}

// showConvexity goes by the largest δ at which R is convex: the paper's claim is that there is one.
func (a *analysis) showConvexity(p *point, ps probes) {
	const negligible = 0.01
	d, widest := 0, len(p.Delta)-1
	for d < widest && ps.nonConvex(d+1).Judge(0, negligible) == report.Supports {
		d++
	}
	curved := func(*tally) string {
		piece := p.Delta[d] / segmentPieces
		return unless(ps.lipschitz(d).Value*piece*piece > 10*bendTolerance,
			"R is too flat along such short segments for a bend to show. Raise delta.")
	}
	a.find(claim{
		text:     "Close enough to a minimum, R is convex along the segment from a point to its projection.",
		isPapers: true, hypotheses: []condition{minimumInBox}, tests: []condition{curved},
	}, []*point{p}, ps.nonConvex(d).Judge(0, negligible), fmt.Sprintf(
		"%sAt δ = %v, convexity fails on a share of %v of the segments, and the claim allows %v. At δ = %v it is %v.",
		lead(p.label()), p.Delta[d], ps.nonConvex(d), negligible, p.Delta[widest], ps.nonConvex(widest)))
	a.draw("convexity", lead(p.label())+"The share of segments along which R is not convex. "+
		"Each leads back to the minima from a point where one row of weights is moved by δ.",
		figure.Chart{X: deltaAxis, Y: figure.Axis{Label: "share not convex"},
			Series: []figure.Series{p.overDelta("", ps.nonConvex)}})
}

// showSmoothness looks for jumps in ∇R: across one, the slope grows as the spacing shrinks.
func (a *analysis) showSmoothness(p *point, ps probes) {
	const refinement, allowed = segmentPieces / coarsePieces, 2
	d := p.focusDelta()
	growth := stats.MeanOf(ps, func(r probeRecord) float64 { return r.Segments[d].Fine / r.Segments[d].Coarse })
	a.find(claim{
		text: "The gradient of R is Lipschitz near a minimum.", isPapers: true,
		hypotheses: []condition{minimumInBox, smoothRisk},
	}, []*point{p}, growth.Judge(0, allowed), fmt.Sprintf(
		"%sIts largest slope within δ = %v is %s. Measuring at %d times finer spacing multiplies the slope by %v: "+
			"a jump on every segment would give %[4]d, and the claim needs at most %[6]d.",
		lead(p.label()), p.Delta[d], stats.Rounded(ps.largestLipschitz(d)), refinement, growth, allowed))
	a.draw("lipschitz", lead(p.label())+"How fast the gradient of R changes along the same segments.",
		figure.Chart{X: deltaAxis, Y: figure.Axis{Label: "slope of the gradient"}, Series: []figure.Series{
			p.overDelta("mean over the segments", ps.lipschitz),
			p.overDelta("largest", func(d int) stats.Estimate { return stats.Around(ps.largestLipschitz(d), 0) }),
		}})
}

func gaussianBeyond(deviations int) float64 { return math.Erfc(float64(deviations) / math.Sqrt2) }

// showTails uses that a sample's sub-Gaussian norm keeps growing with its size if the tails are heavier.
func (a *analysis) showTails(p *point, ps probes) {
	const allowed = 1.1
	growth := stats.MeanOf(ps, func(r probeRecord) float64 { return r.Orlicz / r.OrliczOfFew })
	norm := stats.MeanOf(ps, func(r probeRecord) float64 { return r.Orlicz })
	// With the bounded loss and bounded inputs the gradients are bounded, so there is nothing to test.
	if p.Loss != "bounded" || !p.inUnitCube() {
		a.find(claim{text: "The noise of the examples' gradients is sub-Gaussian, as the paper assumes."}, []*point{p},
			growth.Judge(0, allowed), fmt.Sprintf("%sIts sub-Gaussian norm is %v standard deviations, against a "+
				"Gaussian's 1.63. Going from %d examples to %d multiplies it by %v; the claim needs at most %v.",
				lead(p.label()), norm, p.N/tailShrink, p.N, growth, allowed))
	}
	measured := figure.Series{Name: "measured", Style: figure.Marked}
	gaussian := figure.Series{Name: "Gaussian", Style: figure.Reference}
	for level := range tailLevels {
		measured.Points = append(measured.Points, ps.beyond(level).At(float64(level+1)))
		if share := gaussianBeyond(level + 1); share > 1e-7 {
			gaussian.Points = append(gaussian.Points, figure.Point{X: float64(level + 1), Y: share})
		}
	}
	a.draw("tails", lead(p.label())+"The tails of one example's gradient along a random direction, near the minimum.",
		figure.Chart{X: figure.Axis{Label: "standard deviations"}, Y: figure.Axis{Label: "share beyond", Log: true},
			Series: []figure.Series{measured, gaussian}})
}

// eigenvalues returns them largest first, with those that are only rounding error set to 0.
func eigenvalues(symmetric []float64, d int) []float64 {
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(d, symmetric), false) {
		return slices.Repeat([]float64{math.NaN()}, d)
	}
	values := eigen.Values(nil)
	slices.Reverse(values)
	for i, v := range values {
		if v < 1e-9*values[0] {
			values[i] = 0
		}
	}
	return values
}

func (a *analysis) showDimension(p *point, values []float64) {
	flat := len(keep(values, func(v float64) bool { return v == 0 }))
	verdict := report.GoesAgainst
	switch {
	case math.IsNaN(values[0]) || p.N < len(values): // too few examples to span the directions
		verdict = report.CannotTell
	case 2*flat <= len(values):
		verdict = report.Supports
	}
	a.find(claim{
		text: "A minimum has fewer dimensions d than there are weights D.", isPapers: true,
		hypotheses: []condition{minimumInBox},
	}, []*point{p}, verdict, fmt.Sprintf(
		"%sThe network's function does not change along d = %d of D = %d directions; the claim needs at most half.",
		lead(p.label()), flat, len(values)))
	dots := figure.Series{Style: figure.Dots}
	for i, v := range values {
		dots.Points = append(dots.Points, figure.Point{X: float64(i + 1), Y: v})
	}
	a.draw("spectrum", lead(p.label())+
		"The eigenvalues of E[∇f∇fᵀ] at the minimum. Each zero is one dimension of the minimum.",
		figure.Chart{X: figure.Axis{Label: "rank"}, Y: figure.Axis{Label: "eigenvalue", Log: true},
			Series: []figure.Series{dots}})
}
