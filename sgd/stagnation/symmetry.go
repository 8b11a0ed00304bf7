package stagnation

import (
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/basin/basin/kernels"
)

// An arrangement is a symmetry of the network: hidden unit u becomes the
// centre's unit source[u] of the same layer, times sign[u].
type arrangement struct {
	source []int // counted within the layer
	sign   []float32
}

func (l *wiring) identity() arrangement {
	a := arrangement{make([]int, l.units), make([]float32, l.units)}
	for i, layer := range l.hidden() {
		layer.Rows = l.layers[i+1].Cols // the biases' constant too
		a.reset(layer)
	}
	return a
}

func (a arrangement) reset(l layer) {
	for j := range l.Rows {
		a.source[l.unit+j], a.sign[l.unit+j] = j, 1
	}
}

func (a arrangement) clone() arrangement {
	return arrangement{slices.Clone(a.source), slices.Clone(a.sign)}
}

// arrange writes one layer of the rearranged centre to a column of dst.
func arrange[T kernels.Float](dst batch[T], point int, centre []T, l *wiring, layer layer, a arrangement) {
	data, stride, cols, first := dst.data, dst.stride, layer.Cols, l.weights[layer.Offset]
	at, centre := layer.Offset*stride+point, centre[layer.Offset:]
	for j := range layer.Rows {
		row, sign := j, T(1)
		if first.to != noUnit {
			row, sign = a.source[first.to+j], T(a.sign[first.to+j])
		}
		source := centre[row*cols:][:cols]
		if first.from == noUnit {
			for _, x := range source {
				data[at] = sign * x
				at += stride
			}
			continue
		}
		signs := a.sign[first.from:][:cols]
		for k, from := range a.source[first.from:][:cols] {
			data[at] = sign * (source[from] * T(signs[k]))
			at += stride
		}
	}
}

// arrangeAll writes the whole rearranged centre to dst.
func arrangeAll[T kernels.Float](dst, centre []T, l *wiring, a arrangement) {
	for _, layer := range l.layers {
		arrange(column(dst), 0, centre, l, layer, a)
	}
}

// Symmetries are enumerated while no layer is wider and they are no more than this.
const (
	widestEnumerated = 4
	mostEnumerated   = 24 * 24
)

// symmetries lists every arrangement, or returns nil if they are too many.
func (l *wiring) symmetries(flips bool) []arrangement {
	all := []arrangement{l.identity()}
	for _, layer := range l.hidden() {
		if layer.Rows > widestEnumerated {
			return nil
		}
		signs := 1
		if flips {
			signs = 1 << layer.Rows
		}
		orders := combin.Permutations(layer.Rows, layer.Rows)
		if len(all)*len(orders)*signs > mostEnumerated {
			return nil
		}
		var longer []arrangement
		for _, below := range all {
			for i := range len(orders) * signs {
				a := below.clone()
				for j, source := range orders[i/signs] {
					a.source[layer.unit+j], a.sign[layer.unit+j] = source, []float32{1, -1}[(i%signs)>>j&1]
				}
				longer = append(longer, a)
			}
		}
		all = longer
	}
	return all
}
