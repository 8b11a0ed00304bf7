package stagnation

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

// A motion sums the squared steps of a group of replicas, and keeps each
// weight's largest size. Its arrays have a row of lanes for each weight.
type motion[T kernels.Float] struct {
	path                   asm.Path
	lanes                  int
	previous, squares, top []T
	one                    []T
	totals                 []float64 // of each lane
	steps                  int       // in totals and squares
}

// stepsPerSum is how many steps are summed in T before they move to float64.
const stepsPerSum = 256

func newMotion[T kernels.Float](start []T, lanes int, path asm.Path) *motion[T] {
	n := len(start)
	m := &motion[T]{
		path: path, lanes: lanes, one: []T{1}, totals: make([]float64, lanes),
		previous: asm.Aligned[T](n), squares: asm.Aligned[T](n), top: asm.Aligned[T](n),
	}
	copy(m.previous, start)
	vecmath.Map(path, vecmath.MaxAbs, m.top, start, m.top, nil)
	return m
}

func (m *motion[T]) moveTo(w []T) {
	vecmath.Map(m.path, vecmath.AddSquaredGap, m.squares, w, m.previous, m.one)
	vecmath.Map(m.path, vecmath.MaxAbs, m.top, w, m.top, nil)
	copy(m.previous, w)
	if m.steps++; m.steps%stepsPerSum == 0 {
		m.carry()
	}
}

func (m *motion[T]) carry() {
	for row := 0; row < len(m.squares); row += m.lanes {
		for lane, x := range m.squares[row:][:m.lanes] {
			m.totals[lane] += float64(x)
		}
	}
	clear(m.squares)
}

// takeMeans reports each lane's mean squared step, and starts new sums.
func (m *motion[T]) takeMeans(report func(lane int, mean float64)) {
	m.carry()
	for lane, total := range m.totals {
		if m.steps == 0 {
			report(lane, math.NaN())
		} else {
			report(lane, total/float64(m.steps))
		}
	}
	clear(m.totals)
	m.steps = 0
}

// reached reports whether any weight of the lane has been as large as wall.
func (m *motion[T]) reached(lane int, wall T) bool {
	for i := lane; i < len(m.top); i += m.lanes {
		if m.top[i] >= wall {
			return true
		}
	}
	return false
}
