package sgd

import (
	"context"
	"math"
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/lockstep"
	"github.com/basin/basin/internal/parallel"
)

// divide decides how count replicas share the lanes and threads. All ways of
// taking a gradient do the same arithmetic, so nothing here changes a bit.
func (p *plan[T]) divide(count int, m machine) {
	threads, lanes := parallel.Threads(m.threads, count), asm.Lanes[T](m.path)
	p.lanes, p.spread = 1, false
	if p.fitsLaneKernel() {
		group, each := p.laneCycles(p.examplesPerStep(), lanes), p.denseCycles(lanes)
		if m.path == asm.Generic {
			each = 1.4 * group / float64(lanes) // the portable code pays in full for empty lanes
		} else if spread := p.spreadCycles(lanes); spread < each {
			each, p.spread = spread, true
		}
		inLanes := float64(ceilDiv(ceilDiv(count, lanes), threads)) * group
		if p.groupFitsMemory(lanes) && inLanes < float64(ceilDiv(count, threads))*each {
			p.lanes, p.spread = lanes, false
		}
	}
	p.workers, p.machine = parallel.Threads(m.threads, ceilDiv(count, p.lanes)), m
	if p.workers > 1 {
		p.machine.threads = max(1, parallel.Threads(m.threads, 1<<16)/p.workers)
	}
}

func (p *plan[T]) fitsLaneKernel() bool {
	const mostWeights = 1 << 12
	return p.isNetwork() && p.Network.outputs() == 1 && slices.Max(p.Network.Widths) <= blockSize && p.dim <= mostWeights
}

// groupFitsMemory reports whether a replica in each lane can have all its examples at hand.
func (p *plan[T]) groupFitsMemory(lanes int) bool {
	const mostValues = 1 << 24
	held := p.examplesPerStep()
	if p.Objective == nil {
		held = max(held, p.N)
	}
	return held <= mostValues/lanes/(p.Network.inputs()+1)
}

// products is the multiplications that one example takes, up and down.
func (p *plan[T]) products() float64 { return float64(3*p.dim - p.Network.offset(1)) }

// laneCycles is roughly the time of a step in which each lane takes n examples.
func (p *plan[T]) laneCycles(n, lanes int) float64 {
	cycles := float64(n)*(1.15*p.products()+20) + 300
	if n > asm.L2Bytes()/(lanes*(p.Network.inputs()+1)*asm.SizeOf[T]()) {
		cycles *= 1.3
	}
	return cycles
}

// spreadCycles is roughly the time of a step for one replica that fills the lanes.
func (p *plan[T]) spreadCycles(lanes int) float64 {
	if p.law.needsExamples() {
		return math.Inf(1) // they would have to be dealt out again at every step
	}
	rounds := p.rounds(lanes)
	return p.laneCycles(rounds*blockSize, lanes) + float64(rounds*(8*p.dim+50*lanes))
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
func (p *plan[T]) run(ctx context.Context, first, count int, watch lockstep.Watch[T]) ([]Outcome[T], error) {
	outcomes := make([]Outcome[T], count)
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	parallel.For(p.workers, ceilDiv(count, p.lanes), func(task int) {
		if ctx.Err() != nil {
			return
		}
		from, to := task*p.lanes, min((task+1)*p.lanes, count)
		var observe lockstep.Observer[T]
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
