// Package engine takes the gradients of a group of replicas. There are three
// ways to do it, which all do the same arithmetic: [Problem.Choose] changes no bit.
package engine

import (
	"cmp"
	"context"
	"sync"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/mlp"
	"github.com/basin/basin/sgd/internal/sampler"
)

// A Kind is a way to take a network's gradient.
type Kind string

// The kinds.
const (
	// Products takes one replica of any network through matrix products.
	Products Kind = "matrix products"
	// ReplicaLanes has a replica of a small network in each vector lane.
	ReplicaLanes Kind = "a replica in each lane"
	// BlockLanes has a block of one such replica's examples in each lane.
	BlockLanes Kind = "a block in each lane"
)

// An Engine fills a group's gradient at its present weights.
type Engine interface {
	// Gradient may give up halfway once ctx has ended.
	Gradient(ctx context.Context)
	// Release leaves the engine's memory to later groups.
	Release()
}

// A Problem is the risk that replicas minimise, or an Objective in its place.
type Problem[T kernels.Float] struct {
	// Objective, unless nil, overwrites grad with the gradient at w. The other
	// fields are then unused.
	Objective func(w, grad []T) float64

	Net  *mlp.Layout
	Loss mlp.Loss
	// N is the number of a replica's examples. Shared says that all have the same.
	N      int
	Shared bool
	// Batch is how many of them a step draws; with 0 it takes all.
	Batch       int
	Importances Importances
	// Divisor is how many examples a gradient is the mean of.
	Divisor int
	// Held is how many values a replica's sampler holds.
	Held   int
	Source Source[T]

	spareTiles sync.Pool
	// sharedTiles has the examples, if they are Shared and every step takes all.
	sharedTiles *tiles[T]
	loadShared  sync.Once
}

// Importances says what each example's slope is multiplied by.
type Importances int

// The importances, by the field of a [sampler.Sampler] that has them.
const (
	Ones Importances = iota
	Fixed
	Drawn
)

// isRandom reports whether steps differ in their examples, or in what these count.
func (p *Problem[T]) isRandom() bool { return p.Batch > 0 || p.Importances == Drawn }

// A Source gives a replica's examples and draws. It is called concurrently.
type Source[T kernels.Float] interface {
	Replica(ctx context.Context, index, round int, opts []kernels.Option) (Replica[T], error)
}

// A Replica is what an engine needs of one.
type Replica[T kernels.Float] struct {
	mlp.Examples[T]
	sampler.Sampler[T]
}

// New makes the engine for count replicas from first on, whose weights w and
// gradient grad are interleaved in the plan's lanes. round is 0 unless their examples are renewed.
func (p *Problem[T]) New(ctx context.Context, plan Plan, first, count, round int, w, grad []T) (Engine, error) {
	if p.Objective != nil {
		return objective[T]{p.Objective, w, grad}, nil
	}
	replicas, opts := make([]Replica[T], count), plan.Options()
	for i := range replicas {
		var err error
		if replicas[i], err = p.Source.Replica(ctx, first+i, round, opts); err != nil {
			return nil, err
		}
	}
	switch plan.Kind {
	case ReplicaLanes:
		return newReplicaLanes(p, plan.Path, replicas, w, grad), nil
	case BlockLanes:
		return newBlockLanes(p, plan.Path, replicas[0], w, grad), nil
	default:
		return newProducts(p, plan.Machine, replicas[0], w, grad), nil
	}
}

// perStep is how many examples a step computes.
func (p *Problem[T]) perStep() int { return cmp.Or(p.Batch, p.N) }

func (p *Problem[T]) targets() int { return p.Loss.Targets(p.Net.Outputs()) }

// columns is how many values the lane kernel reads of an example.
func (p *Problem[T]) columns() int { return p.Net.Layers[0].Cols + p.targets() }

// share is what each example's slope counts in the gradient.
func (p *Problem[T]) share() T { return T(p.Loss.Gain / float64(p.Divisor)) }

// objective is the engine of the caller's own function.
type objective[T kernels.Float] struct {
	evaluate func(w, grad []T) float64
	w, grad  []T
}

func (o objective[T]) Gradient(context.Context) { o.evaluate(o.w, o.grad) }
func (objective[T]) Release()                   {}

// ceilDiv cannot overflow.
func ceilDiv(n, d int) int { return n/d + min(n%d, 1) }
