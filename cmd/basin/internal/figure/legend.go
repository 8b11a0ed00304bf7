package figure

import (
	"fmt"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/basin/basin/cmd/basin/internal/output"
)

const (
	rowHeight   vg.Length = 15
	sampleWidth vg.Length = 20
	entryGap    vg.Length = 8
)

// legend sits under the chart, where it hides no data, and wraps like text.
type legend struct {
	entries []entry
	rows    int
	cursor  vg.Length
}

type entry struct {
	label  string
	sample func(canvas draw.Canvas, centre vg.Point)
	row    int
	left   vg.Length
}

func newLegend(cs curves, field *Field) *legend {
	l := new(legend)
	for _, c := range cs.all {
		if c.Name != "" {
			l.add(c.Name, c.drawSample)
		}
	}
	if field != nil {
		lo, hi := field.extent()
		l.add(fmt.Sprintf("%s: %.3g (dark) to %.3g (light)", field.Label, lo, hi), drawShades)
	}
	if cs.count(cs.isZero) > 0 {
		l.add("zero or less, off the log scale", func(canvas draw.Canvas, centre vg.Point) { drawZeroMark(canvas, ink, centre) })
	}
	if n := cs.count(isMissing); n > 0 {
		l.add(fmt.Sprintf("not drawn: %d undefined or infinite", n), func(draw.Canvas, vg.Point) {})
	}
	return l
}

func (l *legend) add(label string, sample func(draw.Canvas, vg.Point)) {
	label = output.Printable(label)
	const widerFont = 1.15 // DejaVu Sans, which stands in on some Linux systems
	width := sampleWidth + 4 + widerFont*textStyle(fontSize-1).Width(label)
	if l.rows == 0 || l.cursor+width > chartWidth-margin {
		l.rows, l.cursor = l.rows+1, margin
	}
	l.entries = append(l.entries, entry{label: label, sample: sample, row: l.rows - 1, left: l.cursor})
	l.cursor += width + entryGap
}

func (l *legend) height() vg.Length { return vg.Length(l.rows)*rowHeight + 2 }

func (l *legend) draw(page draw.Canvas) {
	style := textStyle(fontSize - 1)
	style.YAlign = draw.YCenter
	for _, e := range l.entries {
		y := l.height() - (vg.Length(e.row)+0.5)*rowHeight
		e.sample(page, vg.Point{X: e.left + sampleWidth/2, Y: y})
		page.FillText(style, vg.Point{X: e.left + sampleWidth + 4, Y: y}, e.label)
	}
}

func (c curve) drawSample(canvas draw.Canvas, centre vg.Point) {
	if c.Style != Dots {
		canvas.StrokeLine2(c.line, centre.X-sampleWidth/2, centre.Y, centre.X+sampleWidth/2, centre.Y)
	}
	if c.Style == Dots || c.Style == Marked {
		canvas.DrawGlyph(c.marker, centre)
	}
}
