package figure

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

var (
	paper = color.NRGBA{R: 255, G: 255, B: 255, A: 255}
	ink   = color.NRGBA{R: 34, G: 34, B: 34, A: 255}

	// Okabe and Ito's colours, which stay apart under each kind of colour
	// blindness. Their yellow is too pale for a line on white.
	palette = []color.NRGBA{
		{R: 0, G: 114, B: 178, A: 255}, {R: 213, G: 94, B: 0, A: 255}, {R: 0, G: 158, B: 115, A: 255},
		{R: 204, G: 121, B: 167, A: 255}, {R: 230, G: 159, B: 0, A: 255}, {R: 86, G: 180, B: 233, A: 255}, ink,
	}
	markers = []draw.GlyphDrawer{
		draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.SquareGlyph{}, draw.CrossGlyph{},
	}
	referenceDashes = [][]vg.Length{{5, 3}, {1.5, 2.5}, {7, 2, 1.5, 2}}
)

func faint(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}

// curve is a series with its looks settled.
type curve struct {
	Series
	colour color.NRGBA
	line   draw.LineStyle
	marker draw.GlyphStyle
}

// curves draws every series of a chart.
type curves struct {
	all  []curve
	x, y scale
}

func newCurves(series []Series, x, y scale) curves {
	cs := curves{x: x, y: y}
	coloured, references := 0, 0
	for _, s := range series {
		c := curve{Series: s, colour: palette[coloured%len(palette)], line: draw.LineStyle{Width: 1.5}}
		shape := markers[coloured%len(markers)]
		switch s.Style {
		case Reference:
			c.colour, c.line.Width = ink, 1
			if s.Name != "" { // one without a name is a further piece of the one before
				references++
			}
			c.line.Dashes = referenceDashes[max(references-1, 0)%len(referenceDashes)]
		case Thin:
			c.line.Width = 0.7
			coloured++
		default:
			if coloured >= len(palette) {
				c.line.Dashes = []vg.Length{4, 2}
			}
			coloured++
		}
		c.line.Color = c.colour
		c.marker = draw.GlyphStyle{Color: c.colour, Radius: 2.8, Shape: shape}
		cs.all = append(cs.all, c)
	}
	return cs
}

// Plot implements plot.Plotter. Bands go first, so that none tints a line.
func (cs curves) Plot(canvas draw.Canvas, _ *plot.Plot) {
	for _, c := range cs.all {
		for _, run := range cs.unbroken(c.Points) {
			cs.drawIntervals(canvas, c, run)
		}
	}
	for _, c := range cs.all {
		for _, run := range cs.unbroken(c.Points) {
			cs.drawRun(canvas, c, run)
		}
		cs.drawZeros(canvas, c)
	}
}

func (cs curves) at(canvas draw.Canvas, x, y float64) vg.Point {
	return vg.Point{X: canvas.X(cs.x.Normalize(0, 0, x)), Y: canvas.Y(cs.y.Normalize(0, 0, y))}
}

func (cs curves) isZero(p Point) bool {
	return !isMissing(p) && (cs.x.underflows(p.X) || cs.y.underflows(p.Y))
}

func isMissing(p Point) bool { return !drawable(p.X) || !drawable(p.Y) }

// unbroken splits points at those that have no place on the axes.
func (cs curves) unbroken(points []Point) [][]Point {
	var runs [][]Point
	for len(points) > 0 {
		end := slices.IndexFunc(points, func(p Point) bool { return isMissing(p) || cs.isZero(p) })
		if end < 0 {
			return append(runs, points)
		}
		if end > 0 {
			runs = append(runs, points[:end])
		}
		points = points[end+1:]
	}
	return runs
}

func (cs curves) drawIntervals(canvas draw.Canvas, c curve, run []Point) {
	var lower, upper []vg.Point
	for _, p := range run {
		if p.Low < p.High && drawable(p.Low) && drawable(p.High) {
			lower = append(lower, cs.at(canvas, p.X, p.Low))
			upper = append(upper, cs.at(canvas, p.X, p.High))
		}
	}
	if c.Style == Dots || len(lower) == 1 {
		for i := range lower {
			canvas.StrokeLines(c.line, canvas.ClipLinesXY([]vg.Point{lower[i], upper[i]})...)
		}
		return
	}
	slices.Reverse(upper)
	if band := append(lower, upper...); len(band) > 0 { //nolint:gocritic // lower is not used again
		canvas.FillPolygon(faint(c.colour, 0.2), canvas.ClipPolygonXY(band))
	}
}

func (cs curves) drawRun(canvas draw.Canvas, c curve, run []Point) {
	line := make([]vg.Point, len(run))
	for i, p := range run {
		line[i] = cs.at(canvas, p.X, p.Y)
	}
	if c.Style != Dots {
		canvas.StrokeLines(c.line, canvas.ClipLinesXY(line)...)
	}
	if c.Style == Dots || c.Style == Marked || len(run) == 1 {
		for _, p := range line {
			canvas.DrawGlyph(c.marker, p)
		}
	}
}

func (cs curves) drawZeros(canvas draw.Canvas, c curve) {
	for _, p := range c.Points {
		if at := cs.at(canvas, p.X, p.Y); cs.isZero(p) && canvas.Contains(at) {
			drawZeroMark(canvas, c.colour, at.Add(vg.Point{Y: 3}))
		}
	}
}

// drawZeroMark draws a hollow triangle that points off the axis.
func drawZeroMark(canvas draw.Canvas, colour color.Color, at vg.Point) {
	left := at.Add(vg.Point{X: -3.5, Y: 3})
	canvas.StrokeLines(draw.LineStyle{Color: colour, Width: 1},
		[]vg.Point{left, at.Add(vg.Point{X: 3.5, Y: 3}), at.Add(vg.Point{Y: -3}), left})
}

// count returns how many points satisfy is.
func (cs curves) count(is func(Point) bool) int {
	n := 0
	for _, c := range cs.all {
		for _, p := range c.Points {
			if is(p) {
				n++
			}
		}
	}
	return n
}
