package trainer

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/engine"
	"github.com/basin/basin/sgd/internal/interleave"
	"github.com/basin/basin/sgd/internal/noise"
	"github.com/basin/basin/sgd/internal/optimizer"
)

// A group is replicas that take their steps together, interleaved in lanes. Lanes
// whose replica has ended, or that have none, go on computing, unread.
type group[T kernels.Float] struct {
	optimizer.Group[T]
	job       *Job[T]
	plan      engine.Plan
	optimizer optimizer.Optimizer
	gradients engine.Engine
	frozen    []constants[T]

	outcomes []Outcome[T] // those without Weights have not ended
	left     int          // how many those are
}

// constants are a frozen layer's parts of a group's weights and gradient, and the values that it keeps.
type constants[T kernels.Float] struct{ w, grad, values []T }

func (j *Job[T]) newGroup(plan engine.Plan, first int, outcomes []Outcome[T]) *group[T] {
	count, size := len(outcomes), j.Dim*plan.Lanes
	g := &group[T]{
		Group: optimizer.Group[T]{
			Path: plan.Path, Lanes: plan.Lanes, W: asm.Aligned[T](size), Grad: asm.Aligned[T](size), Box: j.Box, Limit: j.Limit,
			First: first, Running: slices.Repeat([]bool{true}, count), Decay: j.WeightDecay,
		},
		job: j, plan: plan, outcomes: outcomes, left: count,
	}
	start := g.Grad[:j.Dim:j.Dim]
	for lane := range count {
		j.WriteStart(start, first+lane, plan.Machine)
		interleave.SetLane(g.W, start, lane, g.Lanes)
	}
	if j.Noise != nil {
		streams := make([]kernels.Stream, count)
		for lane := range streams {
			streams[lane] = j.NoiseStream(first + lane)
		}
		g.Noise = j.Noise.NewSource(streams, g.Lanes, j.Steps, plan.Machine)
	}
	g.optimizer = j.NewOptimizer(&g.Group)
	return g
}

func (g *group[T]) run(ctx context.Context, observe Observer[T]) error {
	defer g.release()
	if err := g.beginRound(ctx, 0); err != nil {
		return err
	}
	weights := kernels.Matrix[T]{Rows: g.job.Dim, Cols: len(g.outcomes), Stride: g.Lanes, Data: g.W}
	spec := &noise.Spec{}
	if g.Noise != nil {
		spec = &g.Noise.Spec
	}
	withinLimit := g.Clamp()
	g.freeze()
	for step := 0; ; step++ {
		if !withinLimit {
			g.retireDiverged(step)
		}
		if observe != nil {
			observe(step, weights, g.Running)
		}
		if step == g.job.Steps {
			clear(g.Running)
		}
		if g.retireStopped(step); g.left == 0 {
			return nil
		}
		if every := g.job.Round; every > 0 && step > 0 && step%every == 0 {
			if err := g.beginRound(ctx, step/every); err != nil {
				return err
			}
		}
		if g.gradients.Gradient(ctx); ctx.Err() != nil {
			return context.Cause(ctx)
		}
		rate := g.job.Rate(step)
		if err := CheckRate(spec, step, rate); err != nil {
			return err
		}
		withinLimit = g.step(step, rate)
	}
}

func (g *group[T]) beginRound(ctx context.Context, round int) (err error) {
	g.release()
	g.gradients, err = g.job.Problem.New(ctx, g.plan, g.First, len(g.outcomes), round, g.W, g.Grad)
	return err
}

func (g *group[T]) release() {
	if g.gradients != nil {
		g.gradients.Release()
		g.gradients = nil
	}
}

// freeze notes the weights of the frozen layers.
func (g *group[T]) freeze() {
	if g.job.Problem.Net == nil {
		return
	}
	for _, layer := range g.job.Problem.Net.Frozen {
		from, to := layer.Offset*g.Lanes, layer.End()*g.Lanes
		g.frozen = append(g.frozen, constants[T]{g.W[from:to], g.Grad[from:to], slices.Clone(g.W[from:to])})
	}
}

// step puts the frozen weights back afterwards, so that it serves any optimizer, noise and decay.
func (g *group[T]) step(t int, rate float64) (withinLimit bool) {
	for _, layer := range g.frozen {
		clear(layer.grad)
	}
	withinLimit = g.optimizer.Step(t, rate)
	for _, layer := range g.frozen {
		copy(layer.w, layer.values)
	}
	return withinLimit
}

// CheckRate checks what the caller's functions give for one step: its rate, and
// the inverse temperature at that rate if the noise has one.
func CheckRate(spec *noise.Spec, step int, rate float64) error {
	if !(rate >= 0 && rate <= math.MaxFloat64) {
		return fmt.Errorf("sgd: the rate is %v at step %d; it must be finite and not negative", rate, step)
	}
	if spec.Beta == nil {
		return nil
	}
	if beta := spec.Beta(rate); !(beta > 0) {
		return fmt.Errorf("sgd: SGLD's Beta is %v at step %d; it must be positive", beta, step)
	}
	return nil
}

func (g *group[T]) retireDiverged(step int) {
	for lane := range g.Lanes {
		within := true
		for i := lane; i < len(g.W) && within; i += g.Lanes {
			within = -g.Limit <= g.W[i] && g.W[i] <= g.Limit
		}
		if within {
			continue
		}
		if lane < len(g.Running) && g.Running[lane] {
			g.retire(lane, step, true)
		}
		// Left as it is, the lane would raise the alarm at every step.
		interleave.ClearLane(g.W, lane, g.Lanes)
		g.optimizer.Reset(lane)
	}
}

func (g *group[T]) retireStopped(step int) {
	for lane, on := range g.Running {
		ended := g.outcomes[lane].Weights != nil
		if ended {
			g.Running[lane] = false
		} else if !on {
			g.retire(lane, step, false)
		}
	}
}

func (g *group[T]) retire(lane, step int, diverged bool) {
	w := slices.Clone(interleave.Lane(nil, g.W, lane, g.Lanes))
	if diverged && slices.ContainsFunc(w, func(x T) bool { return x*0 != 0 }) {
		// Which weights an overflow reaches first differs between machines.
		w = slices.Repeat([]T{T(math.NaN())}, len(w))
	}
	g.outcomes[lane] = Outcome[T]{w, step, diverged}
	g.Running[lane] = false
	g.left--
}
