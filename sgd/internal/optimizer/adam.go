package optimizer

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/interleave"
)

type adam[T kernels.Float] struct {
	*Group[T]
	settings      vecmath.AdamSettings
	mean, squares []T // running means of the gradient and of its square
	// zeros is the step that only clamps, for a piece of the weights that is still in L1.
	zeros []T
}

// Adam is AdamW: the group's decay shrinks the weights, and is no part of the gradient.
func Adam[T kernels.Float](g *Group[T], beta1, beta2, epsilon float64) Optimizer {
	settings := vecmath.AdamSettings{Beta1: beta1, Beta2: beta2, Epsilon: epsilon, Decay: g.Decay}
	const piece = 1024
	return &adam[T]{g, settings, asm.Aligned[T](len(g.W)), asm.Aligned[T](len(g.W)), asm.Aligned[T](min(len(g.W), piece))}
}

func (a *adam[T]) Step(t int, rate float64) bool {
	a.addNoise()
	a.settings.Rate = rate
	factors := vecmath.NewAdamFactors[T](a.settings, t+1)
	withinLimit := true
	for at := 0; at < len(a.W); at += len(a.zeros) {
		w := a.W[at:min(at+len(a.zeros), len(a.W))]
		vecmath.Adam(a.Path, w, a.mean[at:], a.squares[at:], a.Grad[at:], &factors)
		withinLimit = vecmath.Update(a.Path, w, a.zeros, nil, 0, 0, a.Box, a.Limit) && withinLimit
	}
	return withinLimit
}

func (a *adam[T]) Reset(lane int) {
	interleave.ClearLane(a.mean, lane, a.Lanes)
	interleave.ClearLane(a.squares, lane, a.Lanes)
}
