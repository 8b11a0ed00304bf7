package experiment

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/report"
	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/cmd/basin/internal/stats"
)

// curve is the points that differ only in the first key that they sweep.
type curve struct {
	name   string // what they have in common
	key    string
	points []*point
}

// curves returns the experiment's curves. Points that sweep nothing are on none.
func (a *analysis) curves() []curve {
	var curves []curve
	for _, p := range a.points {
		if len(p.spec.Swept) == 0 {
			continue
		}
		rest := p.spec
		rest.Swept = rest.Swept[1:]
		if n := len(curves); n == 0 || curves[n-1].name != rest.Label() {
			curves = append(curves, curve{name: rest.Label(), key: p.spec.Swept[0]})
		}
		last := &curves[len(curves)-1]
		last.points = append(last.points, p)
	}
	for _, c := range curves {
		if c.isNumeric() {
			slices.SortStableFunc(c.points, by(c.number))
		}
	}
	return curves
}

// curvesAlong returns the curves that sweep one of some keys.
func (a *analysis) curvesAlong(keys ...string) []curve {
	return keep(a.curves(), func(c curve) bool { return slices.Contains(keys, c.key) })
}

// sizeKeys are the keys that change the number of weights.
var sizeKeys = []string{"hidden", "copies", "pairs"}

func (c curve) text(p *point) string { return settings.Text(p.spec.Values[c.key]) }

// number returns the swept value at a point, or NaN if it is a word or a list.
func (c curve) number(p *point) float64 {
	if v, err := strconv.ParseFloat(c.text(p), 64); err == nil {
		return v
	}
	return math.NaN()
}

func (c curve) isNumeric() bool {
	return !slices.ContainsFunc(c.points, func(p *point) bool { return math.IsNaN(c.number(p)) })
}

var axisLabels = map[string]string{
	"n": "examples n", "m": "batch size m", "steps": "steps T", "hidden": "hidden widths",
	"scale": "scale of the last layer", "copies": "copies of each unit",
}

func (c curve) axis() figure.Axis {
	axis := figure.Axis{Label: c.key}
	if label, ok := axisLabels[c.key]; ok {
		axis.Label = label
	}
	if !c.isNumeric() {
		for _, p := range c.points {
			axis.Names = append(axis.Names, c.tickName(p))
		}
		return axis
	}
	first, last := c.number(c.points[0]), c.number(c.points[len(c.points)-1])
	axis.Log = first > 0 && last >= 8*first
	return axis
}

// tickName shortens a list of equal widths, such as 16 16 16, to 3×16.
func (c curve) tickName(p *point) string {
	if c.key == "hidden" && len(p.Hidden) > 0 && slices.Min(p.Hidden) == slices.Max(p.Hidden) {
		return fmt.Sprintf("%d×%d", len(p.Hidden), p.Hidden[0])
	}
	return cmp.Or(strings.ReplaceAll(c.text(p), " ", ","), "none")
}

func (c curve) series(name string, style figure.Style, value func(*point) stats.Estimate) figure.Series {
	s, isNumeric := figure.Series{Name: name, Style: style}, c.isNumeric()
	for i, p := range c.points {
		x := float64(i)
		if isNumeric {
			x = c.number(p)
		}
		s.Points = append(s.Points, value(p).At(x))
	}
	return s
}

// defined drops a series' undefined points, for a chart whose caption accounts for them.
func defined(s figure.Series) figure.Series {
	s.Points = keep(s.Points, func(p figure.Point) bool { return !math.IsNaN(p.Y) })
	return s
}

// powerLaw is the claim that a quantity follows a power of something, with an exponent from lowest to highest.
type powerLaw struct {
	claim
	quantity, symbol string // the names of the two
	x                func(*point) float64
	lowest, highest  float64
}

func examples(p *point) float64 { return float64(p.N) }
func steps(p *point) float64    { return float64(p.Steps) }
func weights(p *point) float64  { return float64(p.network.Dim()) }
func layers(p *point) float64   { return float64(len(p.Hidden) + 1) }

// test adds the finding of a power law along some curves, if there are any. It rests on those that can test it.
func (a *analysis) test(l powerLaw, curves []curve, value func(*point) stats.Estimate) {
	if len(curves) == 0 {
		return
	}
	obstacle := func(c curve) string { return a.obstacle(l.claim, c.points, report.Supports) }
	canTest := slices.ContainsFunc(curves, func(c curve) bool { return obstacle(c) == "" })
	var verdicts []report.Verdict
	var points []*point
	var parts []string
	leftOut := ""
	for _, c := range curves {
		verdict, part := l.judge(mapped(c.points, l.x), mapped(c.points, value))
		parts = append(parts, lead(c.name)+part)
		if canTest && obstacle(c) != "" {
			leftOut += " Not counted — " + obstacle(c)
		} else {
			verdicts, points = append(verdicts, verdict), append(points, c.points...)
		}
	}
	a.find(l.claim, points, stats.AllOf(verdicts...), l.sentence(listed(parts))+leftOut)
}

// judge fits the exponent to the values that are known.
func (l powerLaw) judge(allXs []float64, allYs []stats.Estimate) (report.Verdict, string) {
	var xs []float64
	var ys []stats.Estimate
	for i, y := range allYs {
		if !math.IsNaN(y.Value) {
			xs, ys = append(xs, allXs[i]), append(ys, y)
		}
	}
	k, last := stats.Exponent(xs, ys), len(xs)-1
	if math.IsNaN(k.Value) {
		return report.CannotTell, "no exponent, which needs two values or more, all finite and positive"
	}
	return k.Judge(l.lowest, l.highest), fmt.Sprintf("%s at %s = %s and %s at %s, an exponent of %v",
		ys[0].Brief(), l.symbol, stats.Rounded(xs[0]), ys[last].Brief(), stats.Rounded(xs[last]), k)
}

func (l powerLaw) sentence(fits string) string {
	needs := fmt.Sprintf("%v to %v", l.lowest, l.highest)
	if l.highest == unlimited {
		needs = fmt.Sprint("at least ", l.lowest)
	} else if l.lowest == -unlimited {
		needs = fmt.Sprint("at most ", l.highest)
	}
	return fmt.Sprintf("%s — %s. The claim needs an exponent of %s.", l.quantity, fits, needs)
}

// powerLine returns a dashed guide with a given exponent through a series' first point.
func powerLine(name string, through figure.Series, power float64) figure.Series {
	guide := figure.Series{Name: name, Style: figure.Reference}
	for _, p := range through.Points {
		first := through.Points[0]
		guide.Points = append(guide.Points, figure.Point{X: p.X, Y: first.Y * math.Pow(p.X/first.X, power)})
	}
	return guide
}

// nearest returns the index of the value nearest to a target.
func nearest[N int | float64](values []N, target float64) int {
	best := 0
	for i, v := range values {
		if math.Abs(float64(v)-target) < math.Abs(float64(values[best])-target) {
			best = i
		}
	}
	return best
}

// focusDelta and focusTBar return the indices of the radius and the step that verdicts quote.
func (p *point) focusDelta() int { return nearest(p.Delta, p.FocusDelta) }
func (p *point) focusTBar() int  { return nearest(p.TBar, p.FocusShare*float64(p.Steps)) }

func (p *point) tbar() int           { return p.TBar[p.focusTBar()] }
func (p *point) focusRadius() string { return p.deltaName(p.focusDelta()) }
func (p *point) focus() string       { return fmt.Sprintf("t̄ = %d, %s", p.tbar(), p.focusRadius()) }

func (p *point) deltaName(d int) string {
	if p.RelativeDelta {
		return fmt.Sprintf("δ = %.6g%% of the norm", 100*p.Delta[d])
	}
	return fmt.Sprintf("δ = %v", p.Delta[d])
}
