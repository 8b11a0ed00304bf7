package stagnation

import "github.com/basin/basin/sgd"

// A layout says how a network's weights hang together. Hidden units are
// numbered from 0, layer after layer.
type layout struct {
	layers  []layer
	weights []weight
	units   int
	groups  []run // the rows or columns whose Euclidean norms are summed
}

// A layer is one matrix. Its rows are the hidden units from unit on, except in
// the last layer.
type layer struct {
	rows, cols   int
	offset, unit int
}

// A weight leads from one hidden unit to another; inputs and outputs are
// noUnit. Its group is the row or column whose Euclidean norm it counts in.
type weight struct{ from, to, group int }

const noUnit = -1

func (w weight) source() int { return w.from }
func (w weight) target() int { return w.to }
func (w weight) owner() int  { return w.group }

func newLayout(n sgd.Network, byColumns bool) *layout {
	l := &layout{}
	last := len(n.Widths) - 2
	for i, cols := range n.Widths[:last+1] {
		rows := n.Widths[i+1]
		l.layers = append(l.layers, layer{rows, cols, len(l.weights), l.units})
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
			l.units += rows
		}
	}
	return l
}

func (l *layout) addGroups(layer layer, byColumns bool) {
	count, group := layer.rows, layer.row
	if byColumns {
		count, group = layer.cols, layer.column
	}
	for i := range count {
		l.groups = append(l.groups, group(i))
	}
}

func (l *layout) dim() int { return len(l.weights) }

// hidden is the layers whose rows are hidden units.
func (l *layout) hidden() []layer { return l.layers[:len(l.layers)-1] }

func (l layer) end() int { return l.offset + l.rows*l.cols }

// A run is count indices: first, first+step, and so on.
type run struct{ first, step, count int }

func (r run) at(i int) int { return r.first + i*r.step }

func (l layer) row(j int) run    { return run{l.offset + j*l.cols, 1, l.cols} }
func (l layer) column(k int) run { return run{l.offset + k, l.cols, l.rows} }

// ends is the units or groups that a row's or column's weights belong to.
func (l *layout) ends(r run, end func(weight) int) run {
	first := end(l.weights[r.first])
	return run{first, end(l.weights[r.at(min(1, r.count-1))]) - first, r.count}
}

// runs lists weights that lie in one group and rescale together: whole rows of
// the first layer or columns of the last, or else single weights. Next to whole
// runs, the single weights of a two-layer network are not worth bounding.
func (l *layout) runs() []run {
	var whole, single []run
	for _, g := range l.groups {
		if g.count > 1 && l.weights[g.at(1)] == l.weights[g.first] {
			whole = append(whole, g)
			continue
		}
		for i := range g.count {
			single = append(single, run{g.at(i), 1, 1})
		}
	}
	if len(l.layers) == 2 && len(whole) > 0 && whole[0].first == 0 {
		return whole
	}
	return append(whole, single...)
}
