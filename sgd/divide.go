package sgd

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/lockstep"
	"github.com/basin/basin/internal/parallel"
	"github.com/basin/basin/kernels"
)

// divide decides how count replicas share the lanes and threads. All ways of
// taking a gradient do the same arithmetic, so nothing here changes a bit.
func (p *plan[T]) divide(count int, m machine) {
	// Goroutines beyond the processors would add memory and no speed.
	m.threads = parallel.Threads(m.threads, runtime.GOMAXPROCS(0))
	threads, lanes := parallel.Threads(m.threads, count), asm.Lanes[T](m.path)
	p.lanes, p.spread = 1, false
	if p.fitsLaneKernel() {
		group, each := p.laneCycles(p.examplesPerStep(), lanes), p.denseCycles(lanes)
		if m.path == asm.Generic {
			each = 1.4 * group / float64(lanes) // the portable code pays in full for empty lanes
		} else if spread := p.spreadCycles(lanes); spread < each {
			each, p.spread = spread, true
		}
		// Idle threads are worth only a little more work in all.
		const mostExtraWork = 1.25
		groups := ceilDiv(count, lanes)
		sooner := float64(ceilDiv(groups, threads))*group < float64(ceilDiv(count, threads))*each
		cheaper := mostExtraWork*float64(groups)*group < float64(count)*each
		if p.groupFitsMemory(lanes) && (sooner || cheaper) {
			p.lanes, p.spread = lanes, false
		}
	}
	p.workers, p.machine = parallel.Threads(m.threads, ceilDiv(count, p.lanes)), m
	if p.workers > 1 {
		p.machine.threads = max(1, m.threads/p.workers)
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

func ceilDiv(n, d int) int { return n/d + min(n%d, 1) }

// run runs every group, and stops all at the first error or panic.
func (p *plan[T]) run(ctx context.Context, first, count int, watch lockstep.Watch[T]) ([]Outcome[T], error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var next atomic.Int64
	results := collector[T]{outcomes: []Outcome[T]{}}
	work := func() error {
		for task := next.Add(1) - 1; task < int64(ceilDiv(count, p.lanes)) && ctx.Err() == nil; task = next.Add(1) - 1 {
			from := int(task) * p.lanes
			outcomes := make([]Outcome[T], min(p.lanes, count-from))
			var observe lockstep.Observer[T]
			if watch != nil {
				observe = watch(first+from, len(outcomes))
			}
			if err := p.runGroup(ctx, first+from, outcomes, observe); err != nil {
				return err
			}
			results.put(from, outcomes)
		}
		return nil
	}
	parallel.For(p.workers, p.workers, func(int) {
		err := context.Canceled // stands if work panics
		defer func() {
			if err != nil {
				stop(err)
			}
		}()
		err = work()
	})
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return results.outcomes, nil
}

// A collector grows as groups end, so that a long run starts with little memory.
type collector[T kernels.Float] struct {
	sync.Mutex
	outcomes []Outcome[T]
}

func (c *collector[T]) put(at int, outcomes []Outcome[T]) {
	c.Lock()
	defer c.Unlock()
	if missing := at + len(outcomes) - len(c.outcomes); missing > 0 {
		c.outcomes = append(c.outcomes, make([]Outcome[T], missing)...)
	}
	copy(c.outcomes[at:], outcomes)
}
