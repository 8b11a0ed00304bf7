package figure

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/basin/basin/cmd/basin/internal/output"
)

// smallestLog is the least value that a log axis tells apart from zero.
const smallestLog = 1e-300

// scale is an axis whose range is settled: finite, not empty, and positive if logarithmic.
type scale struct{ Axis }

func newScale(a Axis, values []float64) scale {
	switch {
	case a.Names != nil:
		a.Log, a.Min, a.Max = false, -0.5, float64(max(len(a.Names), 1))-0.5
	case a.Min < a.Max && drawable(a.Min) && drawable(a.Max) && (!a.Log || a.Min > smallestLog):
	default:
		a.Min, a.Max = paddedRange(values, a.Log)
	}
	return scale{a}
}

func paddedRange(values []float64, logarithmic bool) (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	hasZero := false
	for _, v := range values {
		switch {
		case !drawable(v):
		case !logarithmic:
			lo, hi = min(lo, v), max(hi, v)
		case v > smallestLog:
			lo, hi = min(lo, math.Log10(v)), max(hi, math.Log10(v))
		default:
			hasZero = true
		}
	}
	if lo > hi {
		lo, hi = 0, 1
	}
	pad := 0.03 * (hi - lo)
	if hi-lo <= 1e-9*math.Abs(hi)+smallestLog {
		pad = max(0.5, 0.01*math.Abs(hi))
	}
	if !logarithmic {
		return lo - pad, hi + pad
	}
	if hasZero {
		lo -= 4 * pad // room for the marks of zeros, clear of the smallest real value
	}
	return math.Pow(10, max(lo-pad, -305)), math.Pow(10, min(hi+pad, 305))
}

// underflows reports whether v is a number that this axis has no place for.
func (s scale) underflows(v float64) bool { return s.Log && v <= smallestLog }

// Normalize gives v's place between the axis's ends, 0 and 1. It implements plot.Normalizer.
func (s scale) Normalize(_, _, v float64) float64 {
	const farOutside = 100 // keeps clipping away from overflow
	place := (v - s.Min) / (s.Max - s.Min)
	if s.underflows(v) {
		return 0
	} else if s.Log {
		place = (math.Log(v) - math.Log(s.Min)) / (math.Log(s.Max) - math.Log(s.Min))
	}
	return max(-farOutside, min(place, farOutside))
}

// Ticks implements plot.Ticker.
func (s scale) Ticks(_, _ float64) []plot.Tick {
	var ticks []plot.Tick
	for i, name := range s.Names {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: output.Printable(name)})
	}
	if s.Names != nil {
		return ticks
	}
	values := roundSteps(s.Min, s.Max)
	if s.Log && s.Max/s.Min > 6 {
		values = decades(s.Min, s.Max)
	}
	for _, v := range values {
		ticks = append(ticks, plot.Tick{Value: v, Label: tickLabel(v)})
	}
	return ticks
}

// roundSteps returns up to seven multiples of 1, 2 or 5 times a power of ten.
func roundSteps(lo, hi float64) []float64 {
	const most = 6.5
	step := math.Pow(10, math.Floor(math.Log10((hi-lo)/most)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if (hi-lo)/(step*factor) <= most {
			step *= factor
			break
		}
	}
	var values []float64
	for i := range 8 {
		if v := (math.Ceil(lo/step) + float64(i)) * step; v <= hi {
			values = append(values, v)
		}
	}
	return values
}

// decades returns round values for a log axis, thinned to what fits.
func decades(lo, hi float64) []float64 {
	first, last := int(math.Floor(math.Log10(lo))), int(math.Floor(math.Log10(hi)))
	leads := []float64{1}
	if hi/lo < 200 {
		leads = []float64{1, 2, 5}
	}
	var values []float64
	for power := first; power <= last; power += 1 + (last-first)/8 {
		for _, lead := range leads {
			if v := lead * math.Pow10(power); lo <= v && v <= hi {
				values = append(values, v)
			}
		}
	}
	return values
}

func tickLabel(v float64) string {
	if v == 0 {
		return "0" // never −0
	}
	label := strconv.FormatFloat(v, 'g', 6, 64)
	return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e−", "-", "−").Replace(label)
}

func (s scale) apply(a *plot.Axis) {
	a.Min, a.Max, a.Scale, a.Tick.Marker = s.Min, s.Max, s, s
	// The blank keeps room for drawLabels. Given the text, plot would centre it on
	// the range's arithmetic mean, and squash a log axis to make it fit.
	a.Label.Text = " "
	a.Label.TextStyle.Font, a.Label.Padding = textStyle(fontSize).Font, 3
	a.Tick.Label.Font = textStyle(fontSize - 1).Font
	a.Tick.Length, a.Padding = 4, 0
}

func (s scale) label() string {
	if s.Log {
		return output.Printable(s.Label) + " (log scale)"
	}
	return output.Printable(s.Label)
}

// drawLabels centres the axes' labels on the data, along the edges of the frame.
func drawLabels(frame, data draw.Canvas, x, y scale) {
	style := textStyle(fontSize)
	style.XAlign = draw.XCenter
	frame.FillText(style, vg.Point{X: data.Center().X, Y: frame.Min.Y}, x.label())
	style.Rotation, style.YAlign = math.Pi/2, draw.YTop
	frame.FillText(style, vg.Point{X: frame.Min.X, Y: data.Center().Y}, y.label())
}

// grid rules a faint line at each numbered tick of the vertical axis.
type grid struct{ y scale }

// Plot implements plot.Plotter.
func (g grid) Plot(c draw.Canvas, _ *plot.Plot) {
	for _, tick := range g.y.Ticks(0, 0) {
		y := c.Y(g.y.Normalize(0, 0, tick.Value))
		c.StrokeLine2(draw.LineStyle{Color: faint(ink, 0.1), Width: 0.5}, c.Min.X, y, c.Max.X, y)
	}
}
