// Package figure draws charts as SVG. It accepts any numbers: those that an
// axis cannot show are marked or counted in the legend, never a panic.
package figure

import (
	"bytes"
	"fmt"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/basin/basin/cmd/basin/internal/output"
)

// A chart is small and its type large, so that it still reads on a phone.
const (
	chartWidth  vg.Length = 360
	chartHeight vg.Length = 250
	margin      vg.Length = 8
	fontSize    vg.Length = 11
)

// Chart is a set of curves over two axes.
type Chart struct {
	Title  string // what a reader must know who sees the chart without its caption; empty for none
	X, Y   Axis
	Series []Series
	Field  *Field // drawn under the series, if not nil
}

// Axis describes one direction of a chart.
type Axis struct {
	Label    string
	Log      bool
	Min, Max float64  // the range; it follows the data unless Min < Max
	Names    []string // if given, positions 0, 1, ... carry these names instead of numbers
}

// Probability returns an axis from 0 to 1.
func Probability(label string) Axis { return Axis{Label: label, Min: -0.02, Max: 1.02} }

// Style is how a series is drawn.
type Style uint8

// The styles of a series.
const (
	Line      Style = iota // a line in its confidence band
	Marked                 // a line with a marker at each point, in its confidence band
	Dots                   // markers with error bars, and no line
	Thin                   // a hairline, for one path among several
	Reference              // a dashed dark line, for a prediction or a threshold
)

// Series is one curve. Each takes the next colour; Reference series take none.
type Series struct {
	Name   string // its entry in the legend; empty for none
	Style  Style
	Points []Point
}

// Point is a value with its interval. The interval is drawn if Low < High.
// A point whose Y is NaN breaks the line.
type Point struct{ X, Y, Low, High float64 }

// SVG draws the chart as a document that stands alone.
func (c Chart) SVG() []byte {
	x, y := c.scales()
	p := plot.New()
	x.apply(&p.X)
	y.apply(&p.Y)
	curves := newCurves(c.Series, x, y)
	if c.Field != nil {
		p.Add(c.Field)
	}
	p.Add(grid{y}, curves)

	key := newLegend(curves, c.Field)
	var heading vg.Length
	if c.Title != "" {
		heading = rowHeight
	}
	canvas := vgsvg.New(chartWidth, chartHeight+key.height()+heading)
	page := draw.New(canvas)
	page.FillPolygon(paper, corners(page.Rectangle))
	frame := draw.Crop(page, margin/2, -margin, key.height()+margin/2, -margin-heading)
	p.Draw(frame)
	drawLabels(frame, p.DataCanvas(frame), x, y)
	key.draw(page)
	if c.Title != "" {
		style := textStyle(fontSize)
		style.XAlign, style.YAlign = draw.XCenter, draw.YTop
		page.FillText(style, vg.Point{X: page.Center().X, Y: page.Max.Y - margin/2}, output.Printable(c.Title))
	}

	var svg bytes.Buffer
	if _, err := canvas.WriteTo(&svg); err != nil {
		panic(fmt.Sprintf("figure: writing to memory: %v", err))
	}
	// These fonts have Liberation's metrics, and one of them is on most desktops.
	return bytes.ReplaceAll(svg.Bytes(), []byte("font-family:Liberation Sans;"),
		[]byte("font-family:Liberation Sans,Arial,Helvetica,sans-serif;"))
}

func (c Chart) scales() (x, y scale) {
	var xs, ys []float64
	for _, s := range c.Series {
		for _, p := range s.Points {
			xs = append(xs, p.X)
			ys = append(ys, p.Y)
			// A lower limit near zero would stretch a log axis over empty decades.
			if p.Low < p.High && !c.Y.Log {
				ys = append(ys, p.Low)
			}
			if p.Low < p.High {
				ys = append(ys, p.High)
			}
		}
	}
	return newScale(c.X, xs), newScale(c.Y, ys)
}

func textStyle(size vg.Length) text.Style {
	return text.Style{
		Color:   ink,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		Handler: plot.DefaultTextHandler,
	}
}

func corners(r vg.Rectangle) []vg.Point {
	return []vg.Point{r.Min, {X: r.Max.X, Y: r.Min.Y}, r.Max, {X: r.Min.X, Y: r.Max.Y}}
}

// drawable excludes NaN, the infinities, and numbers so large that a range would overflow.
func drawable(v float64) bool { return math.Abs(v) < 1e300 }
