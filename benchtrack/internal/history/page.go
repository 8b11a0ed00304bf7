package history

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/basin/basin/benchtrack/internal/results"
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Parse(pageSource))

type page struct {
	Warnings []string
	Machines []machine
}

// machine is the part of the page for one CPU. Runs from different CPUs or references never share a trend.
type machine struct {
	Name   string
	Runs   []runRow
	Charts []chart
}

type runRow struct {
	Commit, Subject, Date, Go, ISA, Reference string
	Shifts                                    []shiftLink
}

type shiftLink struct {
	Benchmark, Anchor, Change string
	Slower                    bool
}

// WritePage draws the runs as one HTML page that needs no other file.
func WritePage(w io.Writer, runs []Run, warnings []string) error {
	var names []string
	byMachine := map[string][]Run{}
	for _, run := range runs {
		name := fmt.Sprintf("%s (%s/%s)", cmp.Or(run.Setting("cpu"), "unnamed CPU"), run.Setting("goos"), run.Setting("goarch"))
		_, unit := run.speed(results.ID{})
		name += fmt.Sprintf(", corrected by %s in %s", run.References[0], unit)
		if byMachine[name] == nil {
			names = append(names, name)
		}
		byMachine[name] = append(byMachine[name], run)
	}
	p := page{Warnings: warnings}
	for i, name := range names {
		p.Machines = append(p.Machines, describe(name, byMachine[name], i))
	}
	return pageTemplate.Execute(w, p)
}

func describe(name string, runs []Run, number int) machine {
	m := machine{Name: name}
	for _, run := range runs {
		m.Runs = append(m.Runs, runRow{
			Commit: run.label(), Subject: run.Subject, Date: run.Time.Format("2006-01-02"),
			Go: run.Setting("go"), ISA: run.Setting("isa"), Reference: results.Format(run.speed(results.ID{})),
		})
	}
	for i, t := range trends(runs) {
		shifts := t.shifts()
		c := draw(t, shifts, runs)
		c.Anchor = fmt.Sprintf("m%d-b%d", number, i)
		m.Charts = append(m.Charts, c)
		for _, s := range shifts {
			row := &m.Runs[t.points[s.at].index]
			row.Shifts = append(row.Shifts, shiftLink{t.name, c.Anchor, s.words(), s.change > 0})
		}
	}
	slices.Reverse(m.Runs)
	slices.SortStableFunc(m.Charts, func(a, b chart) int { return min(1, len(b.Marks)) - min(1, len(a.Marks)) })
	return m
}

// label is the short hash, with a plus sign for a working tree that differed from it.
func (r Run) label() string {
	if r.Modified {
		return fmt.Sprintf("%.7s+", r.Hash)
	}
	return fmt.Sprintf("%.7s", r.Hash)
}

func (s shift) words() string { return fmt.Sprintf("%+.0f%% time", 100*s.change) }

// chart is a trend in the coordinates of its SVG.
type chart struct {
	Name, Anchor, Latest string
	First, Last          string // the commits at the ends of the axis
	Corrected, Raw       string // polyline points
	Dots                 []dot
	Ticks                []tick
	Marks                []mark
}

type dot struct {
	X, Y  float64
	Title string
}

type tick struct {
	Y     float64
	Label string
}

type mark struct {
	X                       float64
	Commit, Subject, Change string
	Slower, Unconfirmed     bool
}

// The plot area within page.html's 360×150 view box.
const left, right, top, bottom = 46.0, 350.0, 8.0, 128.0

// draw plots time relative to the trend's first run, on a logarithmic axis of at least ±10%.
func draw(t *trend, shifts []shift, runs []Run) chart {
	first, last := t.points[0], t.points[len(t.points)-1]
	low, high := 1/1.1, 1.1
	for _, p := range t.points {
		low, high = min(low, p.cost()/first.cost(), p.raw/first.raw), max(high, p.cost()/first.cost(), p.raw/first.raw)
	}
	round := func(v float64) float64 { return math.Round(10*v) / 10 }
	x := func(p point) float64 { return round(left + (right-left)*(float64(p.index)+0.5)/float64(len(runs))) }
	y := func(ratio float64) float64 {
		return round(bottom - (bottom-top)*math.Log(ratio/low)/math.Log(high/low))
	}

	c := chart{Name: t.name, Latest: results.Format(last.raw, results.Time), First: runs[0].label(), Last: runs[len(runs)-1].label()}
	var corrected, raw strings.Builder
	for _, p := range t.points {
		ratio := p.cost() / first.cost()
		fmt.Fprintf(&corrected, "%g,%g ", x(p), y(ratio))
		fmt.Fprintf(&raw, "%g,%g ", x(p), y(p.raw/first.raw))
		title := fmt.Sprintf("%s: %.3f× corrected, %s measured", p.run.label(), ratio, results.Format(p.raw, results.Time))
		c.Dots = append(c.Dots, dot{x(p), y(ratio), title})
	}
	c.Corrected, c.Raw = corrected.String(), raw.String()
	for _, ratio := range []float64{low, 1, high} {
		if ratio == 1 || math.Abs(y(ratio)-y(1)) > 12 {
			c.Ticks = append(c.Ticks, tick{y(ratio), fmt.Sprintf("%.2f×", ratio)})
		}
	}
	for _, s := range shifts {
		p := t.points[s.at]
		c.Marks = append(c.Marks, mark{x(p), p.run.label(), p.run.Subject, s.words(), s.change > 0, s.at == len(t.points)-1})
	}
	return c
}
