package stagnation

import "github.com/basin/basin/sgd/internal/mlp"

// A wiring says which units and groups a network's weights belong to. Hidden units
// are numbered from 0, layer after layer. With biases, each hidden layer ends in a
// further unit, the constant that they multiply, which no symmetry touches.
type wiring struct {
	layers  []layer
	weights []weight
	units   int
	groups  []span // the rows or columns whose Euclidean norms are summed
	// The weights of a whole group rescale together, as a row of the first layer or a
	// column of the last does. Those of a group in apart do so one by one.
	whole, apart []span
}

// A layer's rows are the hidden units from unit on, except in the last layer.
type layer struct {
	mlp.Layer
	unit int
}

// A weight leads from one hidden unit to another; inputs and outputs are
// noUnit. Its group is the row or column whose Euclidean norm it counts in.
type weight struct{ from, to, group int }

const noUnit = -1

func (w weight) source() int { return w.from }
func (w weight) target() int { return w.to }
func (w weight) owner() int  { return w.group }

func newWiring(net *mlp.Layout, byColumns bool) *wiring {
	l := &wiring{weights: make([]weight, 0, net.Dim)}
	last := len(net.Layers) - 1
	for i, shape := range net.Layers {
		rows, cols := shape.Rows, shape.Cols
		l.layers = append(l.layers, layer{shape, l.units})
		for j := range rows {
			for k := range cols {
				w := weight{noUnit, noUnit, len(l.groups) + j}
				if i > 0 {
					w.from = l.units - cols + k
				}
				if i < last {
					w.to = l.units + j
				}
				if byColumns {
					w.group = len(l.groups) + k
				}
				l.weights = append(l.weights, w)
			}
		}
		l.addGroups(l.layers[i], byColumns)
		if i < last {
			l.units += net.Layers[i+1].Cols
		}
	}
	l.sortGroups()
	return l
}

func (l *wiring) addGroups(layer layer, byColumns bool) {
	count, group := layer.Rows, layer.row
	if byColumns {
		count, group = layer.Cols, layer.column
	}
	for i := range count {
		l.groups = append(l.groups, group(i))
	}
}

func (l *wiring) dim() int { return len(l.weights) }

// hidden is the layers whose rows are hidden units.
func (l *wiring) hidden() []layer { return l.layers[:len(l.layers)-1] }

// A span is count indices: first, first+step, and so on.
type span struct{ first, step, count int }

func (r span) at(i int) int { return r.first + i*r.step }

func (l layer) row(j int) span    { return span{l.Offset + j*l.Cols, 1, l.Cols} }
func (l layer) column(k int) span { return span{l.Offset + k, l.Cols, l.Rows} }

// ends is the units or groups that a row's or column's weights belong to.
func (l *wiring) ends(r span, end func(weight) int) span {
	first := end(l.weights[r.first])
	return span{first, end(l.weights[r.at(min(1, r.count-1))]) - first, r.count}
}

// sortGroups fills in whole and apart. Next to whole spans, the single weights of
// a two-layer network are not worth bounding.
func (l *wiring) sortGroups() {
	for _, g := range l.groups {
		if g.count > 1 && l.weights[g.at(1)] == l.weights[g.first] {
			l.whole = append(l.whole, g)
		} else {
			l.apart = append(l.apart, g)
		}
	}
	if len(l.layers) == 2 && len(l.whole) > 0 && l.whole[0].first == 0 {
		l.apart = nil
	}
}
