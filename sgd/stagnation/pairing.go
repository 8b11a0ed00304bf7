package stagnation

import (
	"math"

	"github.com/basin/basin/kernels"
)

// A pairing gives some of a centre's units a partner among a point's, and a factor: a
// scale, or for tanh a sign. It judges a further pair by its links, which are the
// incoming and outgoing weights whose other ends are paired already.
// Its products are converted, so that no compiler fuses them.
type pairing[T kernels.Float] struct {
	*Minima[T]
	point, centre []T

	partner []int     // for each unit of the centre, counted within the layer
	factor  []float64 // likewise
	taken   []bool    // for each unit of the point
	lo, hi  float64   // the scales that the next unit may have

	// The links of the centre's unit in hand, which is in the given layer.
	layer   layer
	in, out []link
}

// A link is a weight of the centre, times the factor of its other end. The point's is at
// index at for the layer's first unit, and a row or a column further on for each next one.
type link struct {
	at     int
	weight float64
}

// A unit is row j of hidden layer l.
type unit struct{ l, j int }

func (l *wiring) index(u unit) int { return l.layers[u.l].unit + u.j }

// take makes u the unit in hand.
func (p *pairing[T]) take(u unit) {
	layer, next := p.layers[u.l], p.layers[u.l+1]
	p.layer, p.in, p.out = layer, p.in[:0], p.out[:0]
	for k := range layer.Cols {
		d := layer.row(u.j).at(k)
		if partner, factor := p.end(p.weights[d].from, k); partner != unassigned {
			p.in = append(p.in, link{layer.Offset + partner, float64(p.centre[d]) / factor})
		}
	}
	for k := range next.Rows {
		d := next.column(u.j).at(k)
		if partner, factor := p.end(p.weights[d].to, k); partner != unassigned {
			p.out = append(p.out, link{next.row(partner).first, float64(p.centre[d]) * factor})
		}
	}
}

// end is the partner and factor of a link's other end. Input or output k is its own partner.
func (p *pairing[T]) end(index, k int) (partner int, factor float64) {
	if index == noUnit {
		return k, 1
	}
	return p.partner[index], p.factor[index]
}

// strength is the largest link of the unit in hand.
func (p *pairing[T]) strength() (largest float64) {
	for _, links := range [][]link{p.in, p.out} {
		for _, k := range links {
			largest = max(largest, math.Abs(k.weight))
		}
	}
	return largest
}

// A fit says how well the point's unit i suits the unit in hand.
type fit struct {
	i                        int
	factor, largest, squares float64 // of the gaps
}

// fit gives up, with only part of the squares, at the first gap over limit.
func (p *pairing[T]) fit(i int, limit float64) fit {
	row, column := p.point[i*p.layer.Cols:], p.point[i:]
	f := fit{i: i, factor: p.bestFactor(row, column)}
	measureGaps(&f, row, p.in, f.factor, limit)
	measureGaps(&f, column, p.out, 1/f.factor, limit)
	return f
}

// bestFactor weights what the incoming and the outgoing links ask for by their sizes.
// That is exact on the orbit, and least squares to first order near it.
func (p *pairing[T]) bestFactor(row, column []T) float64 {
	inCross, inSquare := moments(row, p.in)
	outCross, outSquare := moments(column, p.out)
	if p.flips {
		return math.Copysign(1, inCross+outCross)
	}
	sum, weight := 0.0, 0.0
	if inCross > 0 {
		sum, weight = float64(inCross*p.allowed(inCross/inSquare)), inCross
	}
	if outCross > 0 {
		sum, weight = sum+float64(outCross*p.allowed(outSquare/outCross)), weight+outCross
	}
	if weight == 0 {
		return p.allowed(1)
	}
	return sum / weight
}

func (p *pairing[T]) allowed(scale float64) float64 { return min(max(scale, p.lo), p.hi) }

func moments[T kernels.Float](point []T, links []link) (cross, square float64) {
	for _, k := range links {
		cross += float64(k.weight * float64(point[k.at]))
		square += float64(k.weight * k.weight)
	}
	return cross, square
}

// measureGaps adds the gaps between the point's weights and factor times the links. What
// rounding can explain does not count, so on the orbit every gap is 0.
func measureGaps[T kernels.Float](f *fit, point []T, links []link, factor, limit float64) {
	rounding := 64 * unitRoundoff[T]()
	for _, k := range links {
		if f.largest > limit {
			return
		}
		x := float64(point[k.at])
		if gap := math.Abs(x-float64(factor*k.weight)) - float64(rounding*math.Abs(x)); gap > 0 {
			f.largest, f.squares = max(f.largest, gap), f.squares+float64(gap*gap)
		}
	}
}
