// Package optimizer turns a group's gradient and noise into a step. All its
// arithmetic is element by element, so it does not matter how replicas are
// interleaved.
package optimizer

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/noise"
)

// A Group is what an optimizer works on: replicas whose weights are interleaved.
type Group[T kernels.Float] struct {
	Path  asm.Path
	Lanes int
	// First is the replica in lane 0, and Running says which lanes' replicas still run.
	First   int
	Running []bool
	W, Grad []T
	Noise   *noise.Source[T] // nil if there is none
	Decay   float64          // of the weights
	// Weights are clamped to ±Box, and should then be within ±Limit.
	Box, Limit T
}

// An Optimizer moves a group's weights.
type Optimizer interface {
	// Step takes step t, counted from 0, and may overwrite the gradient. It reports
	// whether all weights are within the limit.
	Step(t int, rate float64) (withinLimit bool)
	// Reset forgets a lane that has diverged.
	Reset(lane int)
}

// Clamp puts the weights in the box, and reports whether all are within the limit.
// It overwrites the gradient.
func (g *Group[T]) Clamp() (withinLimit bool) {
	clear(g.Grad)
	return g.descend(g.Grad, 0)
}

// descend moves the weights by -rate·direction, and clamps them.
func (g *Group[T]) descend(direction []T, rate float64) (withinLimit bool) {
	return vecmath.Update(g.Path, g.W, direction, nil, T(rate), 0, g.Box, g.Limit)
}

// addNoise makes the noise part of the gradient, with the sign that it has in a
// plain step.
func (g *Group[T]) addNoise() {
	for rest := g.Grad; g.Noise != nil && len(rest) > 0; {
		z := g.Noise.Next(len(rest))
		g.addScaled(rest[:len(z)], -g.Noise.Factor, z)
		rest = rest[len(z):]
	}
}

func (g *Group[T]) addDecay() {
	if g.Decay != 0 {
		g.addScaled(g.Grad, g.Decay, g.W)
	}
}

func (g *Group[T]) addScaled(dst []T, scale float64, x []T) {
	vecmath.AddScaled(g.Path, dst, T(scale), x)
}

// plain is gradient descent, with the noise added in the same pass.
type plain[T kernels.Float] struct{ *Group[T] }

// Plain steps along the gradient.
func Plain[T kernels.Float](g *Group[T]) Optimizer { return plain[T]{g} }

func (p plain[T]) Step(_ int, rate float64) bool {
	if p.addDecay(); p.Noise == nil {
		return p.descend(p.Grad, rate)
	}
	withinLimit, scale := true, T(p.Noise.Scale(rate))
	for at := 0; at < len(p.W); {
		z := p.Noise.Next(len(p.W) - at)
		withinLimit = vecmath.Update(p.Path, p.W[at:at+len(z)], p.Grad[at:], z, T(rate), scale, p.Box, p.Limit) && withinLimit
		at += len(z)
	}
	return withinLimit
}

func (plain[T]) Reset(int) {}
