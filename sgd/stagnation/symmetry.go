package stagnation

import (
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/basin/basin/kernels"
)

// An arrangement is a symmetry of the network: hidden unit u becomes the
// centre's unit source[u] of the same layer, negated if flipped[u].
type arrangement struct {
	source  []int // counted within the layer
	flipped []bool
}

func (l *layout) identity() arrangement {
	a := arrangement{make([]int, l.units), make([]bool, l.units)}
	for _, layer := range l.hidden() {
		a.reset(layer)
	}
	return a
}

func (a arrangement) reset(l layer) {
	for j := range l.rows {
		a.source[l.unit+j], a.flipped[l.unit+j] = j, false
	}
}

func (a arrangement) clone() arrangement {
	return arrangement{slices.Clone(a.source), slices.Clone(a.flipped)}
}

// origin is where a unit comes from; an input or output stays at its index.
func (a arrangement) origin(unit, index int) (source int, flipped bool) {
	if unit == noUnit {
		return index, false
	}
	return a.source[unit], a.flipped[unit]
}

// arrange writes one layer of the rearranged centre to a column of dst.
func arrange[T kernels.Float](dst batch[T], point int, centre []T, l *layout, layer layer, a arrangement) {
	d := layer.offset
	for j := range layer.rows {
		row, rowFlipped := a.origin(l.weights[d].to, j)
		source := centre[layer.row(row).first:]
		for k := range layer.cols {
			col, colFlipped := a.origin(l.weights[d].from, k)
			x := source[col]
			if rowFlipped != colFlipped {
				x = -x
			}
			dst.data[d*dst.stride+point] = x
			d++
		}
	}
}

// Symmetries are enumerated while no layer is wider and they are no more than this.
const (
	widestEnumerated = 4
	mostEnumerated   = 24 * 24
)

// symmetries lists every arrangement, or returns nil if they are too many.
func (l *layout) symmetries(flips bool) []arrangement {
	all := []arrangement{l.identity()}
	for _, layer := range l.hidden() {
		if layer.rows > widestEnumerated {
			return nil
		}
		signs := 1
		if flips {
			signs = 1 << layer.rows
		}
		orders := combin.Permutations(layer.rows, layer.rows)
		if len(all)*len(orders)*signs > mostEnumerated {
			return nil
		}
		var longer []arrangement
		for _, below := range all {
			for i := range len(orders) * signs {
				a := below.clone()
				for j, source := range orders[i/signs] {
					a.source[layer.unit+j], a.flipped[layer.unit+j] = source, (i%signs)>>j&1 == 1
				}
				longer = append(longer, a)
			}
		}
		all = longer
	}
	return all
}
