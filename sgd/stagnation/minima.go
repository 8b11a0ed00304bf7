package stagnation

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
	"github.com/basin/basin/sgd/internal/mlp"
)

// Geometry says how far an orbit extends and how the distance to it is measured.
type Geometry struct {
	// Rho bounds the rescaling: a ReLU unit's incoming row may be multiplied by
	// e^u and its outgoing column by e^-u, for |u| ≤ Rho. Tanh has no such
	// symmetry, and ignores it. 0 allows no rescaling; the command uses [DefaultRho].
	Rho float64
	// Columns makes the norm the sum of the columns' Euclidean norms, not the rows'.
	Columns bool
}

// DefaultRho lets each unit be scaled by ½ to 2.
const DefaultRho = math.Ln2

// Beyond these, squares of rescaled weights could overflow float32.
const (
	largestRho    = 8
	largestWeight = 1e9
)

// Minima is a [Set] of a network's weights that is closed under its symmetries:
// permuting the units of a layer, rescaling ReLU units, and negating tanh units.
// A bias is part of its unit's row, in those symmetries and in the norm.
// It is safe for concurrent use.
type Minima[T kernels.Float] struct {
	*wiring
	// candidates are the orbits that a distance is the least over: every
	// arrangement of each centre or, if matched, the centres as given.
	candidates [][]T
	given      [][]T     // the centres
	typical    []float64 // each centre's root mean square
	matched    bool
	ordered    bool // the units keep the centre's order
	flips      bool
	rho        float64 // 0 unless units can be rescaled
	reach      T       // the largest scale, e^Rho
	slack      T       // bounds the rounding error that does not shrink with the distance
	logCount   float64
	searchers  sync.Pool
}

// NewMinima returns the orbits of the centres, which it copies.
func NewMinima[T kernels.Float](n sgd.Network, g Geometry, centres ...[]T) (*Minima[T], error) {
	if err := checkMinima(n, g, centres); err != nil {
		return nil, err
	}
	net := mlp.NewLayout(n.Widths, mlp.Activations[n.Activation], n.Bias)
	m := &Minima[T]{wiring: newWiring(net, g.Columns), flips: net.Activation.Symmetry == mlp.Negation, reach: 1}
	if net.Activation.Symmetry == mlp.Rescaling {
		m.rho, m.reach = g.Rho, T(scalar.ExpScaled(g.Rho, math.Log2E))
	}
	symmetries := m.symmetries(m.flips)
	m.matched = symmetries == nil
	for _, centre := range centres {
		m.addCentre(centre, symmetries)
	}
	m.logCount = math.Log(float64(len(centres)))
	units := 0
	for _, layer := range m.hidden() {
		logFactorial, _ := math.Lgamma(float64(layer.Rows + 1))
		m.logCount, units = m.logCount+logFactorial, units+layer.Rows
	}
	if m.flips {
		m.logCount += float64(units) * math.Ln2
	}
	m.searchers.New = func() any {
		return newSearcher(m, asm.Best(), min(batchWidth(m.dim()), mostLanes), notCancelled)
	}
	return m, nil
}

func notCancelled() bool { return false }

func checkMinima[T kernels.Float](n sgd.Network, g Geometry, centres [][]T) error {
	if err := n.Validate(); err != nil {
		return err
	}
	if len(n.Widths) > 2 && mlp.Activations[n.Activation].Symmetry == mlp.Mixing {
		return fmt.Errorf("stagnation: Minima cannot hold those of a %v network, whose units can be mixed at will",
			n.Activation)
	}
	if !(g.Rho >= 0 && g.Rho <= largestRho) {
		return fmt.Errorf("stagnation: Rho is %v; it must be from 0 to %d", g.Rho, largestRho)
	}
	if len(centres) == 0 {
		return errors.New("stagnation: minima need at least one centre")
	}
	for i, centre := range centres {
		if len(centre) != n.Dim() {
			return fmt.Errorf("stagnation: centre %d has %d weights; the network has %d", i, len(centre), n.Dim())
		}
		for d, x := range centre {
			if !(math.Abs(float64(x)) <= largestWeight) {
				return fmt.Errorf("stagnation: weight %d of centre %d is %v; it must be within ±%g", d, i, x, largestWeight)
			}
		}
	}
	return nil
}

func (m *Minima[T]) addCentre(centre []T, symmetries []arrangement) {
	centre = slices.Clone(centre)
	m.given = append(m.given, centre)
	m.typical = append(m.typical, euclidean(centre)/math.Sqrt(float64(len(centre))))
	if m.matched {
		m.candidates = m.given
	}
	for _, a := range symmetries {
		arranged := make([]T, len(centre))
		arrangeAll(arranged, centre, m.wiring, a)
		m.candidates = append(m.candidates, arranged)
	}
	m.slack = max(m.slack, m.roundoff()*m.reach*m.reach*(sumOfSizes(centre)+1))
}

// roundoff generously bounds the relative rounding error of a distance.
func (m *Minima[T]) roundoff() T {
	terms := len(m.groups) + 8
	for _, layer := range m.layers {
		terms += layer.Rows + layer.Cols
	}
	if asm.SizeOf[T]() == 4 {
		return T(terms) * 0x1p-22
	}
	return T(terms) * 0x1p-44
}

// Distance is the L,2,1 distance from w to the minima: the sum over the layers
// of the Euclidean norms of the rows of the difference. It is the distance to
// the nearest point that a fixed search finds, so but for rounding it is never
// too small, and it is 0 on an orbit; docs/model.md gives the search and its error.
// It is +Inf if w is not finite, and panics if w has the wrong length.
func (m *Minima[T]) Distance(w []T) float64 { return m.measure(nil, w) }

// Project sets dst to the point that [Minima.Distance] measures to, and returns
// that distance. dst may be w.
func (m *Minima[T]) Project(dst, w []T) float64 {
	checkLength("dst", len(dst), m.dim())
	return m.measure(dst, slices.Clone(w))
}

func (m *Minima[T]) measure(projection, w []T) float64 {
	checkLength("w", len(w), m.dim())
	s := m.searchers.Get().(*searcher[T])
	defer m.searchers.Put(s)
	distance := float64(s.exact(column(w))[0])
	if projection != nil {
		s.project(projection, w)
	}
	return distance
}

// LogCount is ln K, where K counts each arrangement of each centre as a minimum,
// even where two coincide.
func (m *Minima[T]) LogCount() float64 { return m.logCount }

func checkLength(name string, got, want int) {
	if got != want {
		panic(fmt.Sprintf("stagnation: %s has length %d, want %d", name, got, want))
	}
}
