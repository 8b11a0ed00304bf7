package experiment

import (
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/cmd/basin/internal/stats"
)

// spread is a measurement's mean at one step: with its confidence limits, and within the band of most replicas.
type spread struct{ mean, band stats.Estimate }

// meanCurves has one measurement's spread at each measured step, for the points that ask for it.
type meanCurves map[*point][]spread

func (means meanCurves) has(p *point) bool { return means[p] != nil }

func (means meanCurves) last(p *point) spread {
	if !means.has(p) {
		return spread{stats.Unknown, stats.Unknown}
	}
	return means[p][p.stops()-1]
}

func analyseCurves(a *analysis) {
	measures := keep(measurements, func(m measurement) bool { return slices.ContainsFunc(a.points, m.isAskedOf) })
	names := namesOf(measures)
	all := a.table("curves", append([]string{"replica", "step"}, names...)...)
	summary := a.table("means", "measure", "step", "count", "mean±", "p10", "median", "p90")
	means := mapped(measures, func(measurement) meanCurves { return meanCurves{} })
	for _, p := range a.points {
		a.warnOfEndings(p)
		values := make([][][]float64, len(measures)) // by measure, replica and step
		for i, m := range measures {
			each(a, p, p.jobOf(m), func(curve []float64) { values[i] = append(values[i], curve) })
		}
		if a.err != nil {
			return
		}
		all.addCurves(p, values)
		for i, m := range measures {
			if m.isAskedOf(p) {
				means[i][p] = summary.addMeans(p, m.name, values[i])
			}
		}
	}
	a.summarise(append([]string{"step"}, names...), func(p *point, add func(...string)) {
		last := mapped(means, func(m meanCurves) string { return m.last(p).mean.String() })
		add(append(numbers(p.stop(p.stops()-1)), last...)...)
	})
	for i, name := range names {
		a.drawAgainstStep(name, means[i])
		a.drawAgainstSweep(name, means[i])
	}
}

func (a *analysis) warnOfEndings(p *point) {
	var diverged divergence
	onWall := 0
	each(a, p, replicaJob, func(r curveRecord) {
		diverged.add(r.End)
		if r.IsOnWall {
			onWall++
		}
	})
	if diverged.count > 0 {
		a.warn("%s%d of %d replicas diverged, the first at step %d. From there on they are left out of the means.",
			lead(p.label()), diverged.count, p.Replicas, diverged.earliest)
	}
	if onWall > 0 {
		a.warn("%s%d of %d replicas ended with a weight clamped to ±%v. Set box = 0 for no such limit.",
			lead(p.label()), onWall, p.Replicas, p.Box)
	}
}

// addCurves adds a row for each replica and step. A measure that the point does not ask for has no values.
func (t *table) addCurves(p *point, values [][][]float64) {
	cells := make([]string, len(values))
	for replica := range p.Replicas {
		for stop := range p.stops() {
			for i, curves := range values {
				if curves != nil {
					cells[i] = output.EveryDigit(curves[replica][stop])
				}
			}
			t.row(p, numbers(replica, p.stop(stop)), cells)
		}
	}
}

// addMeans adds a row for each step, and returns the means.
func (t *table) addMeans(p *point, name string, curves [][]float64) (means []spread) {
	for stop := range p.stops() {
		values := slices.DeleteFunc(mapped(curves, func(curve []float64) float64 { return curve[stop] }), math.IsNaN)
		mean := stats.MeanOf(values, func(v float64) float64 { return v })
		slices.Sort(values)
		low, median, high := percentile(values, 10), percentile(values, 50), percentile(values, 90)
		t.row(p, []string{name}, numbers(p.stop(stop), len(values)), mean.Cells(), numbers(low, median, high))
		means = append(means, spread{mean, stats.Estimate{Value: mean.Value, Low: low, High: high}})
	}
	return means
}

// percentile is halfway between two of the sorted values, unless it falls on one.
func percentile(sorted []float64, percent int) float64 {
	if len(sorted) == 0 {
		return math.NaN()
	}
	place := (len(sorted) - 1) * percent
	return (sorted[place/100] + sorted[(place+99)/100]) / 2
}

const bandCaption = "Each value is a mean, and its band or bar holds the middle 80% of the replicas."

// drawAgainstStep leaves out a point of a sweep that has only one step.
func (a *analysis) drawAgainstStep(name string, means meanCurves) {
	const mostLines, mostVertices, mostMarkers = 7, 500, 30
	shown := keep(a.points, func(p *point) bool { return means.has(p) && (p.stops() > 1 || len(p.spec.Swept) == 0) })
	for points := range slices.Chunk(shown, mostLines) {
		first := points[0]
		isCrowded := first.stop(first.stops()/2) < first.stop(first.stops()-1)/8
		chart := figure.Chart{X: figure.Axis{Label: "step", Log: isCrowded}}
		for _, p := range points {
			line := figure.Series{Name: p.label()}
			if p.stops() <= mostMarkers {
				line.Style = figure.Marked
			}
			for stop := p.stops() - 1; stop >= 0; stop -= 1 + p.stops()/mostVertices {
				line.Points = append(line.Points, means[p][stop].band.At(float64(p.stop(stop))))
			}
			chart.Series = append(chart.Series, line)
		}
		chart.Y = axisFor(name, chart.Series)
		a.draw(name, fmt.Sprintf("%s along the way. %s", name, bandCaption), chart)
	}
}

// drawAgainstSweep puts the curves that sweep the same values in one figure.
func (a *analysis) drawAgainstSweep(name string, means meanCurves) {
	left := keep(a.curves(), func(c curve) bool { return slices.ContainsFunc(c.points, means.has) })
	for len(left) > 0 {
		first := left[0]
		isAlike := func(c curve) bool {
			return c.key == first.key && slices.Equal(mapped(c.points, c.text), mapped(first.points, c.text))
		}
		style := figure.Dots
		if first.isNumeric() {
			style = figure.Marked
		}
		lines := mapped(keep(left, isAlike), func(c curve) figure.Series {
			return c.series(c.name, style, func(p *point) stats.Estimate { return means.last(p).band })
		})
		a.draw(name+"_by_"+first.key, fmt.Sprintf("%s at the last measured step. %s", name, bandCaption),
			figure.Chart{X: first.axis(), Y: axisFor(name, lines), Series: lines})
		left = slices.DeleteFunc(left, isAlike)
	}
}

// axisFor is logarithmic if the means are positive, and span two decades.
func axisFor(name string, lines []figure.Series) figure.Axis {
	least, most := math.Inf(1), 0.0
	for _, line := range lines {
		for _, p := range defined(line).Points {
			least, most = min(least, p.Y), max(most, p.Y)
		}
	}
	return figure.Axis{Label: name, Log: least > 0 && most > 100*least}
}
