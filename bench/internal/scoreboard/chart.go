package scoreboard

import (
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// SaveChart draws a line for each table, with a mark for each case's ratio.
func (b *Board) SaveChart(file string) error {
	// The ratios are plotted as logarithms, so the axis stays valid with no data.
	var ratios plotter.XYs
	var titles plot.ConstantTicks
	for i, t := range b.tables {
		y := -float64(i)
		titles = append(titles, plot.Tick{Value: y, Label: t.Title})
		for _, r := range t.rows {
			if r.measured() {
				ratios = append(ratios, plotter.XY{X: math.Log2(r.ratio().Median), Y: y})
			}
		}
	}

	p := plot.New()
	p.X.Label.Text = "basin's speed over its rival's, one mark a case"
	p.X.Tick.Marker, p.Y.Tick.Marker = plot.TickerFunc(powersOfTwo), titles
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = -1, 1, -float64(len(b.tables)), 1
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 200}, color.Gray{Y: 230}
	ring := draw.GlyphStyle{Color: color.RGBA{G: 114, B: 178, A: 255}, Radius: 3, Shape: draw.RingGlyph{}}
	p.Add(grid, &plotter.Scatter{XYs: ratios, GlyphStyle: ring})
	return p.Save(11*vg.Inch, vg.Points(float64(100+20*len(b.tables))), file)
}

func powersOfTwo(low, high float64) []plot.Tick {
	var ticks []plot.Tick
	for exponent := math.Ceil(low); exponent <= high; exponent++ {
		ticks = append(ticks, plot.Tick{Value: exponent, Label: fmt.Sprintf("%g×", math.Exp2(exponent))})
	}
	return ticks
}
