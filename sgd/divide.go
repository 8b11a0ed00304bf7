package sgd

import (
	"context"
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/parallel"
)

// divide decides how count replicas share the lanes and threads. Both ways of
// taking a gradient do the same arithmetic, so nothing here changes a bit.
func (p *plan[T]) divide(count int, m machine) {
	threads, lanes := parallel.Threads(m.threads, count), asm.Lanes[T](m.path)
	p.lanes = 1
	if p.fitsLanes(lanes) {
		inLanes := float64(ceilDiv(ceilDiv(count, lanes), threads)) * p.laneCycles()
		alone := float64(ceilDiv(count, threads)) * p.denseCycles(lanes)
		if inLanes < alone {
			p.lanes = lanes
		}
	}
	p.workers, p.machine = parallel.Threads(m.threads, ceilDiv(count, p.lanes)), m
	if p.workers > 1 {
		p.machine.threads = max(1, parallel.Threads(m.threads, 1<<16)/p.workers)
	}
}

// fitsLanes reports whether the lane kernel can run the network, and a group's
// weights and examples are of a size to be kept at once.
func (p *plan[T]) fitsLanes(lanes int) bool {
	const mostWeights, mostValues = 1 << 12, 1 << 24
	if !p.isNetwork() || p.Network.outputs() != 1 || slices.Max(p.Network.Widths) > blockSize || p.dim > mostWeights {
		return false
	}
	held := p.examplesPerStep()
	if p.Objective == nil {
		held = max(held, p.N)
	}
	return held <= mostValues/lanes/(p.Network.inputs()+1)
}

// products is the multiplications that one example takes, up and down.
func (p *plan[T]) products() float64 { return float64(3*p.dim - p.Network.offset(1)) }

// laneCycles is roughly the time of a step for a whole group.
func (p *plan[T]) laneCycles() float64 {
	return float64(p.examplesPerStep())*(1.15*p.products()+20) + 300
}

// denseCycles is roughly the time of a step for one replica on its own.
func (p *plan[T]) denseCycles(lanes int) float64 {
	units := 0
	for _, width := range p.Network.Widths {
		units += width
	}
	n, layers := float64(p.examplesPerStep()), float64(p.Network.depth())
	return n*((1.15*p.products()+12*float64(units))/float64(lanes)+7*layers) + 600*layers
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

// run runs every group, and stops all at the first error.
func (p *plan[T]) run(ctx context.Context, first, count int, watch func(first, count int) GroupObserver[T]) ([]Outcome[T], error) {
	outcomes := make([]Outcome[T], count)
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	parallel.For(p.workers, ceilDiv(count, p.lanes), func(task int) {
		if ctx.Err() != nil {
			return
		}
		from, to := task*p.lanes, min((task+1)*p.lanes, count)
		var observe GroupObserver[T]
		if watch != nil {
			observe = watch(first+from, to-from)
		}
		if err := p.runGroup(ctx, first+from, outcomes[from:to], observe); err != nil {
			fail(err)
		}
	})
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return outcomes, nil
}
