package stagnation

import (
	"context"
	"sync"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/parallel"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
	"github.com/basin/basin/sgd/internal/machine"
)

// A playback shows every step of some replicas to the observers that watch gives, as [sgd.Ensemble.RunGroups] does.
type playback[T kernels.Float] func(watch func(first, count int) sgd.GroupObserver[T]) ([]sgd.Outcome[T], error)

// live is the playback that runs the replicas.
func live[T kernels.Float](
	ctx context.Context, e sgd.Ensemble[T], first, count int, opts []kernels.Option,
) playback[T] {
	return func(watch func(first, count int) sgd.GroupObserver[T]) ([]sgd.Outcome[T], error) {
		return e.RunGroups(ctx, first, count, watch, opts...)
	}
}

// mostTapeBytes is a variable for the tests' sake.
var mostTapeBytes = 128 << 20

// A tape holds what the observer of one group would have seen.
type tape[T kernels.Float] struct {
	first   int
	frame   kernels.Matrix[T] // the shape of each step's weights
	weights []T
	running []bool
}

// runKeeping runs replicas, and returns a playback of them: from tapes if those fit in memory, or else a second run.
func runKeeping[T kernels.Float](
	ctx context.Context, e sgd.Ensemble[T], first, count int, opts []kernels.Option,
) ([]sgd.Outcome[T], playback[T], error) {
	run, lanes := live(ctx, e, first, count, opts), float64((count+mostLanes-1)/mostLanes*mostLanes)
	if lanes*(float64(e.Steps)+1)*float64(e.Dim()*asm.SizeOf[T]()) > float64(mostTapeBytes) {
		outcomes, err := run(nil)
		return outcomes, run, err
	}
	var tapes []*tape[T]
	var adding sync.Mutex
	outcomes, err := run(func(from, _ int) sgd.GroupObserver[T] {
		t := &tape[T]{first: from}
		adding.Lock()
		defer adding.Unlock()
		tapes = append(tapes, t)
		return func(step int, w kernels.Matrix[T], running []bool) {
			if step == 0 {
				t.frame, t.weights = w, make([]T, 0, (e.Steps+1)*len(w.Data))
			}
			t.weights, t.running = append(t.weights, w.Data...), append(t.running, running...)
		}
	})
	return outcomes, func(watch func(first, count int) sgd.GroupObserver[T]) ([]sgd.Outcome[T], error) {
		parallel.For(parallel.Threads(machine.Of(opts).Threads, len(tapes)), len(tapes), func(i int) {
			tapes[i].play(ctx, watch(tapes[i].first, tapes[i].frame.Cols))
		})
		return outcomes, context.Cause(ctx)
	}, err
}

func (t *tape[T]) play(ctx context.Context, observe sgd.GroupObserver[T]) {
	w, size := t.frame, len(t.frame.Data)
	for step := 0; step*size < len(t.weights) && ctx.Err() == nil; step++ {
		w.Data = t.weights[step*size:][:size]
		observe(step, w, t.running[step*w.Cols:][:w.Cols])
	}
}
