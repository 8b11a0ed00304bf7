package optimizer

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/interleave"
)

type momentum[T kernels.Float] struct {
	*Group[T]
	beta     float64
	nesterov bool
	velocity []T
}

// Momentum steps along the sum of the gradients so far, which each step
// multiplies by beta.
func Momentum[T kernels.Float](g *Group[T], beta float64, nesterov bool) Optimizer {
	return &momentum[T]{g, beta, nesterov, asm.Aligned[T](len(g.W))}
}

func (m *momentum[T]) Step(_ int, rate float64) bool {
	m.addNoise()
	m.addDecay()
	vecmath.Map(m.Path, vecmath.MulAdd, m.velocity, m.velocity, []T{T(m.beta)}, m.Grad)
	if !m.nesterov {
		return m.descend(m.velocity, rate)
	}
	m.addScaled(m.Grad, m.beta, m.velocity)
	return m.descend(m.Grad, rate)
}

func (m *momentum[T]) Reset(lane int) { interleave.ClearLane(m.velocity, lane, m.Lanes) }
