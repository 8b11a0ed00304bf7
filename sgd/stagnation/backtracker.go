package stagnation

import (
	"cmp"
	"math"
	"slices"

	"github.com/basin/basin/kernels"
)

// A backtracker looks for a point of a centre's orbits that is within a limit of a given
// point in every weight. It works inwards from the inputs and outputs. A unit with only
// one possible partner gets it; where there is no such unit, it tries one unit's partners in
// turn. That is the usual search for an isomorphism of graphs, which this problem includes.
//
// Zero weights can cut an island of units off from the inputs and outputs. Only the ratios
// of its scales are then fixed, so it is paired at any level and shifted into range at the end.
type backtracker[T kernels.Float] struct {
	pairing[T]
	cancelled func() bool
	limit     float64
	guesses   int // how many more it may make

	paired  []unit // the centre's units, in the order in which they were paired
	islands []int  // where each island starts in paired

	assignment  *assignment
	rows        []unit // of the layer that is being assigned, the centre's unpaired units
	free        []int  // and the point's
	chosen      []int
	costs       []float64
	arrangement arrangement
}

func newBacktracker[T kernels.Float](m *Minima[T], cancelled func() bool) *backtracker[T] {
	h, a := m.widest(), m.identity()
	return &backtracker[T]{
		pairing: pairing[T]{
			Minima: m, point: make([]T, m.dim()), taken: make([]bool, m.units),
			partner: slices.Clone(a.source), factor: slices.Repeat([]float64{1}, m.units), // for the biases' constants
		},
		cancelled: cancelled, assignment: newAssignment(h, cancelled),
		chosen: make([]int, h), costs: make([]float64, h), arrangement: a,
	}
}

// find reports whether it has set dst to a point within limit. It tries tighter limits
// first, since they leave less to guess.
func (b *backtracker[T]) find(dst start[T], centre []T, limit float64) bool {
	b.centre = centre
	b.restart(limit)
	if !b.outputBiasesFit() || !b.propagate() {
		return false
	}
	for _, share := range []float64{0, 1. / 64, 1. / 8, 1} {
		b.restart(share * limit)
		if b.complete() {
			b.write(dst)
			return true
		}
	}
	return false
}

func (b *backtracker[T]) restart(limit float64) {
	// Off the orbit, few pairings can be ruled out, and trying all would never end.
	const guessesNear, guessesOn = 8, 1 << 14
	b.limit, b.guesses = limit, guessesNear*b.units
	if limit == 0 {
		b.guesses = guessesOn * b.units
	}
	b.lo, b.hi = 1/float64(b.reach), float64(b.reach)
	b.paired, b.islands = b.paired[:0], b.islands[:0]
	clear(b.taken)
	for _, layer := range b.hidden() {
		for j := range layer.Rows {
			b.partner[layer.unit+j] = unassigned
		}
	}
}

// outputBiasesFit checks the weights that belong to no unit.
func (b *backtracker[T]) outputBiasesFit() bool {
	last := b.layers[len(b.layers)-1]
	for j := 0; j < last.Rows && last.Cols > b.layers[len(b.layers)-2].Rows; j++ {
		d := last.row(j).at(last.Cols - 1)
		if math.Abs(float64(b.point[d]-b.centre[d])) > b.limit {
			return false
		}
	}
	return true
}

// unpaired yields the centre's units that have no partner, with each in hand.
func (b *backtracker[T]) unpaired(yield func(unit) bool) {
	for l, layer := range b.hidden() {
		for j := range layer.Rows {
			if b.partner[layer.unit+j] != unassigned {
				continue
			}
			b.take(unit{l, j})
			if !yield(unit{l, j}) {
				return
			}
		}
	}
}

// options appends to fits the possible partners of u, which is in hand, up to its capacity.
func (b *backtracker[T]) options(fits []fit, u unit) []fit {
	for i := 0; i < b.layer.Rows && len(fits) < cap(fits); i++ {
		if b.taken[b.layer.unit+i] || b.ordered && i != u.j {
			continue
		}
		if f := b.fit(i, b.limit); f.largest <= b.limit {
			fits = append(fits, f)
		}
	}
	return fits
}

func (b *backtracker[T]) pair(u unit, f fit) {
	index := b.index(u)
	b.partner[index], b.factor[index], b.taken[b.index(unit{u.l, f.i})] = f.i, f.factor, true
	b.paired = append(b.paired, u)
	if len(b.islands) > 0 {
		span := float64(b.reach) * float64(b.reach)
		b.lo, b.hi = max(b.lo, math.Abs(f.factor)/span), min(b.hi, math.Abs(f.factor)*span)
	}
}

// propagate pairs the units that have no choice. It fails if one has no partner.
func (b *backtracker[T]) propagate() bool {
	var two [2]fit
	for before := -1; before < len(b.paired); {
		before = len(b.paired)
		for u := range b.unpaired {
			fits := b.options(two[:0], u)
			if len(fits) == 0 || b.cancelled() {
				return false
			}
			if len(fits) == 1 && b.strength() > b.limit { // weaker links say nothing of the factor
				b.pair(u, fits[0])
			}
		}
	}
	return true
}

// complete pairs all the remaining units, or fails.
func (b *backtracker[T]) complete() bool {
	if !b.propagate() {
		return false
	}
	next, linked := b.choose()
	switch {
	case next.l == noUnit:
		return true
	case b.enclosed(next):
		if !b.assign(next.l) {
			return false
		}
		for row, u := range b.rows {
			b.take(u)
			b.pair(u, b.fit(b.free[b.chosen[row]], b.limit))
		}
		return b.complete()
	}
	b.take(next)
	fits := b.options(make([]fit, 0, b.layer.Rows), next)
	slices.SortStableFunc(fits, func(f, g fit) int { return cmp.Compare(f.squares, g.squares) })
	if !linked {
		b.islands, b.lo, b.hi = append(b.islands, len(b.paired)), 0, math.Inf(1)
	}
	paired, islands, lo, hi := len(b.paired), len(b.islands), b.lo, b.hi
	for tried, f := range fits {
		// Once a guess has failed, it pays to ask whether any can succeed.
		if b.guesses == 0 || tried == 1 && !b.assignable() {
			break
		}
		b.guesses--
		b.pair(next, f)
		if b.complete() {
			return true
		}
		b.unpairFrom(paired)
		b.islands, b.lo, b.hi = b.islands[:islands], lo, hi
	}
	return false
}

func (b *backtracker[T]) unpairFrom(count int) {
	for _, u := range b.paired[count:] {
		b.taken[b.index(unit{u.l, b.partner[b.index(u)]})] = false
		b.partner[b.index(u)] = unassigned
	}
	b.paired = b.paired[:count]
}

// choose picks the unit to guess for: the most strongly linked of the layer with the
// fewest pairs, because guesses in neighbouring layers test each other. If none is linked,
// the one with the largest weights starts an island. With none left, its layer is noUnit.
func (b *backtracker[T]) choose() (best unit, linked bool) {
	pairs := make([]int, len(b.layers))
	for _, u := range b.paired {
		pairs[u.l]++
	}
	best = unit{l: noUnit}
	var bestRank [3]float64
	for u := range b.unpaired {
		rank := [3]float64{1, -float64(pairs[u.l]*len(pairs) + u.l), b.strength()}
		if b.strength() <= b.limit {
			rank = [3]float64{0, 0, b.size(u)}
		}
		if best.l == noUnit || slices.Compare(rank[:], bestRank[:]) > 0 {
			best, bestRank = u, rank
		}
	}
	return best, bestRank[0] == 1
}

func (b *backtracker[T]) size(u unit) (sum float64) {
	for _, r := range []span{b.layers[u.l].row(u.j), b.layers[u.l+1].column(u.j)} {
		for k := range r.count {
			sum += math.Abs(float64(b.centre[r.at(k)]))
		}
	}
	return sum
}

// enclosed reports whether the units of u's layer no longer affect each other: all their
// weights are links, and their range of scales is fixed.
func (b *backtracker[T]) enclosed(u unit) bool {
	b.take(u)
	return len(b.in) == b.layer.Cols && len(b.out) == b.layers[u.l+1].Rows && len(b.islands) == 0 && !b.ordered
}

// assignable reports whether every layer has a different partner left for each unit.
func (b *backtracker[T]) assignable() bool {
	for l := range b.hidden() {
		if !b.assign(l) {
			return false
		}
	}
	return true
}

// assign chooses partners for the rest of a layer by the Hungarian method, and reports
// whether all are within the limit.
func (b *backtracker[T]) assign(l int) bool {
	b.rows, b.free = b.rows[:0], b.free[:0]
	for j := range b.layers[l].Rows {
		u := unit{l, j}
		if b.partner[b.index(u)] == unassigned {
			b.rows = append(b.rows, u)
		}
		if !b.taken[b.index(u)] {
			b.free = append(b.free, j)
		}
	}
	b.assignment.solve(b.chosen[:len(b.rows)], b)
	for row, u := range b.rows {
		b.take(u)
		if b.cancelled() || b.fit(b.free[b.chosen[row]], b.limit).largest > b.limit {
			return false
		}
	}
	return true
}

func (b *backtracker[T]) costRow(row int) []float64 {
	b.take(b.rows[row])
	for column, i := range b.free {
		b.costs[column] = 1 / tiny
		if f := b.fit(i, b.limit); f.largest <= b.limit {
			b.costs[column] = f.squares
		}
	}
	return b.costs[:len(b.free)]
}

// write turns a complete pairing into a start for the solver.
func (b *backtracker[T]) write(dst start[T]) {
	for end := len(b.paired); len(b.islands) > 0; b.islands = b.islands[:len(b.islands)-1] {
		first := b.islands[len(b.islands)-1]
		b.shiftIntoRange(b.paired[first:end])
		end = first
	}
	for u := range dst.scales {
		dst.scales[u] = 1
	}
	for _, u := range b.paired {
		to, factor := b.index(unit{u.l, b.partner[b.index(u)]}), b.factor[b.index(u)]
		b.arrangement.source[to], b.arrangement.sign[to] = u.j, float32(math.Copysign(1, factor))
		dst.scales[to] = T(math.Abs(factor))
	}
	arrangeAll(dst.centre, b.centre, b.wiring, b.arrangement)
}

func (b *backtracker[T]) shiftIntoRange(island []unit) {
	shift, reach := 1.0, float64(b.reach)
	for _, u := range island {
		scale := math.Abs(b.factor[b.index(u)])
		shift = min(max(shift, 1/reach/scale), reach/scale)
	}
	for _, u := range island {
		b.factor[b.index(u)] *= shift
	}
}
