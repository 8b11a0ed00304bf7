package experiment

import (
	"fmt"
	"math"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/cmd/basin/internal/stats"
)

func analyseLandscape(a *analysis) {
	paths := load[pathRecord](a, replicaJob)
	surveys := load[surveyRecord](a, surveyJob)
	rows := load[rowRecord](a, gridJob)
	if a.err != nil {
		return
	}
	surface, segment := a.table("surface", "x", "y", "risk"), a.table("segment", "x", "y", "risk±")
	traces := a.table("paths", "replica", "step", "x", "y")
	for _, p := range a.points {
		s := surveys[p][0]
		for i, row := range rows[p] {
			for j, risk := range row.Risk {
				at := p.cell(s.Minimum, i, j)
				surface.row(p, numbers(at.X, at.Y, risk))
			}
		}
		for i := range s.Segment {
			segment.row(p, numbers(alongSegment(s.Minimum, i), s.Minimum.Y), s.risk(i).Cells())
		}
		seen := settings.EvenSteps(p.Steps)
		for replica, r := range paths[p] {
			for i, at := range r.Path {
				traces.row(p, numbers(replica, seen[i]), numbers(at.X, at.Y))
			}
		}
		a.drawSurface(p, s, rows[p], survivors(a, p, paths[p], func(r pathRecord) ending { return r.End }))
		a.showBarrier(p, s)
	}
	a.summarise([]string{"x", "y", "risk"}, func(p *point, add func(...string)) {
		s := surveys[p][0]
		for i := 0; i <= landscapePieces; i += landscapePieces / 4 {
			add(stats.Rounded(alongSegment(s.Minimum, i)), stats.Rounded(s.Minimum.Y), stats.Rounded(s.Segment[i]))
		}
	})
}

// risk takes the change from a quarter of the quasi-random points to all of them as the error.
func (s surveyRecord) risk(i int) stats.Estimate {
	return stats.Around(s.Segment[i], math.Abs(s.Segment[i]-s.Rough[i]))
}

func pointsOf(spots []spot, mirror float64) []figure.Point {
	return mapped(spots, func(s spot) figure.Point { return figure.Point{X: mirror * s.X, Y: s.Y} })
}

func (a *analysis) drawSurface(p *point, s surveyRecord, rows []rowRecord, paths []pathRecord) {
	const mostPaths, floor = 4, 1e-6
	field := &figure.Field{Label: "log10(R − R*)"}
	for _, row := range rows {
		field.Values = append(field.Values, mapped(row.Risk, func(risk float64) float64 {
			return math.Log10(max(risk-s.Segment[0], floor))
		}))
	}
	low, high := frame(s.Minimum)
	chart := figure.Chart{
		X:     figure.Axis{Label: "from one minimum to the other", Min: low.X, Max: high.X},
		Y:     figure.Axis{Label: "from 0 to their midpoint", Min: low.Y, Max: high.Y},
		Field: field,
		Series: []figure.Series{{Name: "minima", Style: figure.Dots,
			Points: append(pointsOf([]spot{s.Minimum}, 1), pointsOf([]spot{s.Minimum}, -1)...)}},
	}
	for i, r := range paths[:min(len(paths), mostPaths)] {
		chart.Series = append(chart.Series,
			figure.Series{Name: fmt.Sprintf("path %d", i+1), Style: figure.Thin, Points: pointsOf(r.Path, 1)})
	}
	d := p.focusDelta()
	chart.Series = append(chart.Series,
		figure.Series{Name: "edge of B, " + p.deltaName(d), Style: figure.Reference,
			Points: pointsOf(s.Outlines[d], 1)},
		figure.Series{Style: figure.Reference, Points: pointsOf(s.Outlines[d], -1)})
	a.draw("landscape", lead(p.label())+"The population risk on the plane through 0 and two minima. "+
		"The paths are projected on it: one that seems to be in B may lie far off the plane.", chart)
}

func (a *analysis) showBarrier(p *point, s surveyRecord) {
	line, top := figure.Series{}, 0
	for i, risk := range s.Segment {
		line.Points = append(line.Points, s.risk(i).At(alongSegment(s.Minimum, i)))
		if risk > s.Segment[top] {
			top = i
		}
	}
	const slight = 1e-4 // several times the error of R over the default number of points
	barrier := s.risk(top).Minus(s.risk(0))
	inBox := func(t *tally) string {
		return unless(largestSize(newTeacher[float64](t.point).Weights) < t.room(), "The minima lie outside the box.")
	}
	ridge := claim{
		text: "The surface is not convex: a ridge separates its minima.", isPapers: true, hypotheses: []condition{inBox},
	}
	a.find(ridge, []*point{p},
		barrier.Judge(slight, unlimited), fmt.Sprintf(
			"%sBetween the minima at (±%s, %s), where R is %s, the straight path rises by %v.",
			lead(p.label()), stats.Rounded(s.Minimum.X), stats.Rounded(s.Minimum.Y), s.risk(0).Brief(), barrier))
	a.draw("segment", lead(p.label())+"The population risk on the straight path between the two minima.",
		figure.Chart{X: figure.Axis{Label: "from one minimum to the other"},
			Y: figure.Axis{Label: "population risk R"}, Series: []figure.Series{line}})
}
