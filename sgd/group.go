package sgd

import (
	"context"
	"math"
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/lockstep"
	"github.com/basin/basin/kernels"
)

// A group is replicas that take their steps together. Weight d of its replica i
// is w[d·lanes + i]. Lanes whose replica has ended, or that have none, go on
// computing, unread.
type group[T kernels.Float] struct {
	*plan[T]
	w, grad  []T
	gradient gradienter
	noise    *noise[T] // nil if the law has none
	box      T
	limit    T

	running  []bool
	outcomes []Outcome[T] // those without Weights have not ended
	left     int          // how many those are
}

// A gradienter fills a group's gradient at its present weights. It may give up
// halfway once ctx has ended.
type gradienter interface {
	compute(ctx context.Context)
}

func (p *plan[T]) runGroup(ctx context.Context, first int, outcomes []Outcome[T], observe lockstep.Observer[T]) error {
	g, err := p.newGroup(ctx, first, outcomes)
	if err != nil {
		return err
	}
	if lanes, ok := g.gradient.(interface{ release() }); ok {
		defer lanes.release()
	}
	weights := asm.Matrix[T]{Rows: p.dim, Cols: len(outcomes), Stride: p.lanes, Data: g.w}
	sound := g.update(0, g.w, nil, 0, 0) // a step of no length clamps the start
	for step := 0; ; step++ {
		if !sound {
			g.retireDiverged(step)
		}
		if observe != nil {
			observe(step, weights, g.running)
		}
		if step == p.Steps {
			clear(g.running)
		}
		if g.retireStopped(step); g.left == 0 {
			return nil
		}
		g.gradient.compute(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		sound = g.step(p.Schedule.At(step))
	}
}

func (p *plan[T]) newGroup(ctx context.Context, first int, outcomes []Outcome[T]) (g *group[T], err error) {
	count := len(outcomes)
	g = &group[T]{
		plan: p, w: asm.Aligned[T](p.dim * p.lanes), grad: asm.Aligned[T](p.dim * p.lanes),
		box: T(math.Inf(1)), limit: largest[T](),
		running: slices.Repeat([]bool{true}, count), outcomes: outcomes, left: count,
	}
	if p.Box > 0 {
		g.box = T(p.Box)
	}
	if p.Limit > 0 {
		g.limit = T(min(p.Limit, float64(g.limit)))
	}
	start := make([]T, p.dim)
	for lane := range count {
		p.start(start, first+lane)
		for d, x := range start {
			g.w[d*p.lanes+lane] = x
		}
	}
	if p.law.spread != nil {
		g.noise = newNoise(p, first, count)
	}
	switch {
	case !p.isNetwork():
		g.gradient = objectiveGradient[T]{p.Objective, g.w, g.grad}
	case p.spread:
		g.gradient, err = newSpreadGradient(ctx, p, first, g.w, g.grad)
	case p.lanes == 1:
		g.gradient, err = newDenseGradient(ctx, p, first, g.w, g.grad)
	default:
		g.gradient, err = newLaneGradient(ctx, p, first, count, g.w, g.grad)
	}
	return g, err
}

func largest[T kernels.Float]() T {
	if asm.SizeOf[T]() == 4 {
		return math.MaxFloat32
	}
	return T(math.Nextafter(math.Inf(1), 0))
}

// step moves every weight, and reports whether all are within the limit.
func (g *group[T]) step(rate float64) (sound bool) {
	if g.noise == nil {
		return g.update(0, g.w, nil, rate, 0)
	}
	sound = true
	spread := g.law.spread(rate)
	for at := 0; at < len(g.w); {
		z := g.noise.next(len(g.w) - at)
		sound = g.update(at, g.w[at:at+len(z)], z, rate, spread) && sound
		at += len(z)
	}
	return sound
}

// update moves the part w of the weights, which begins at index at.
func (g *group[T]) update(at int, w, z []T, rate, spread float64) (sound bool) {
	return vecmath.Update(g.machine.path, w, g.grad[at:], z, T(rate), T(spread), g.box, g.limit)
}

func (g *group[T]) retireDiverged(step int) {
	for lane := range g.lanes {
		sound := true
		for i := lane; i < len(g.w) && sound; i += g.lanes {
			sound = -g.limit <= g.w[i] && g.w[i] <= g.limit
		}
		if sound {
			continue
		}
		if lane < len(g.running) && g.running[lane] {
			g.retire(lane, step, true)
		}
		// Left as it is, the lane would raise the alarm at every step.
		for i := lane; i < len(g.w); i += g.lanes {
			g.w[i] = 0
		}
	}
}

func (g *group[T]) retireStopped(step int) {
	for lane, on := range g.running {
		ended := g.outcomes[lane].Weights != nil
		if ended {
			g.running[lane] = false
		} else if !on {
			g.retire(lane, step, false)
		}
	}
}

func (g *group[T]) retire(lane, step int, diverged bool) {
	w := slices.Clone(laneOf(nil, g.w, lane, g.lanes))
	if diverged && firstNotFinite(w) >= 0 {
		// Which weights an overflow reaches first differs between machines.
		w = slices.Repeat([]T{T(math.NaN())}, len(w))
	}
	g.outcomes[lane] = Outcome[T]{w, step, diverged}
	g.running[lane] = false
	g.left--
}
