package figure

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Field shades a chart's whole area by a function's values on a grid. Give
// both axes the range that the grid's cells cover.
type Field struct {
	Label  string
	Values [][]float64 // rows of equal length, from the bottom up
}

func (f *Field) extent() (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	for _, row := range f.Values {
		for _, v := range row {
			if drawable(v) {
				lo, hi = min(lo, v), max(hi, v)
			}
		}
	}
	return lo, hi
}

// Plot implements plot.Plotter.
func (f *Field) Plot(canvas draw.Canvas, _ *plot.Plot) {
	if len(f.Values) == 0 || len(f.Values[0]) == 0 {
		return
	}
	lo, hi := f.extent()
	picture := image.NewGray(image.Rect(0, 0, len(f.Values[0]), len(f.Values)))
	for i, row := range f.Values {
		for j, v := range row {
			picture.SetGray(j, len(f.Values)-1-i, shade((v-lo)/(hi-lo)))
		}
	}
	canvas.DrawImage(canvas.Rectangle, picture)
}

// shade maps [0, 1] to greys, which leave the colours to the curves on top.
func shade(level float64) color.Gray {
	const darkest = 60
	if math.IsNaN(level) {
		level = 1
	}
	return color.Gray{Y: darkest + uint8((255-darkest)*max(0, min(level, 1)))}
}

func drawShades(canvas draw.Canvas, centre vg.Point) {
	const steps = 5
	for i := range steps {
		left := centre.X - sampleWidth/2 + sampleWidth*vg.Length(i)/steps
		cell := vg.Rectangle{Min: vg.Point{X: left, Y: centre.Y - 4}, Max: vg.Point{X: left + sampleWidth/steps, Y: centre.Y + 4}}
		canvas.FillPolygon(shade(float64(i)/steps), corners(cell))
	}
}
