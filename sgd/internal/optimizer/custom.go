package optimizer

import (
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/interleave"
)

// An Update is an sgd.Update.
type Update[T kernels.Float] func(step int, rate float64, w, grad []T)

type custom[T kernels.Float] struct {
	*Group[T]
	updates []Update[T] // one for each replica
	w, grad []T         // of one lane
}

// Custom shows each replica, out of its lane, to an update of its own.
func Custom[T kernels.Float](g *Group[T], newUpdate func(replica int) Update[T]) Optimizer {
	c := &custom[T]{Group: g}
	for lane := range g.Running {
		c.updates = append(c.updates, newUpdate(g.First+lane))
	}
	return c
}

func (c *custom[T]) Step(t int, rate float64) bool {
	c.addNoise()
	c.addDecay()
	for lane, update := range c.updates {
		if !c.Running[lane] {
			continue
		}
		c.w, c.grad = interleave.Lane(c.w, c.W, lane, c.Lanes), interleave.Lane(c.grad, c.Grad, lane, c.Lanes)
		if update(t, rate, c.w, c.grad); c.Lanes > 1 {
			interleave.SetLane(c.W, c.w, lane, c.Lanes)
		}
	}
	return c.Clamp()
}

func (*custom[T]) Reset(int) {}
