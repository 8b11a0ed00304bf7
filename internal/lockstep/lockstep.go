// Package lockstep lets sgd/stagnation watch a whole group of replicas at once,
// in the layout that they have in the vector lanes. That layout may change, so
// the request travels in a context and not through sgd's API.
package lockstep

import (
	"context"

	"github.com/basin/basin/asm"
)

// An Observer sees replicas that take their steps together, and is called by one
// goroutine. w has a row for each weight and a column for each replica; its
// Stride is 1 or a divisor of 16, and its Data has whole rows. running says which
// columns are valid, and the observer may clear an element to stop that replica.
// When the last of them diverges it is called once more, with none.
type Observer[T asm.Float] func(step int, w asm.Matrix[T], running []bool)

// A Watch is called, concurrently, for each group of consecutive replicas. How
// they are grouped depends on the machine.
type Watch[T asm.Float] func(first, count int) Observer[T]

type key struct{}

// With makes sgd.Ensemble.Run call watch, if it has no observer of its own.
func With[T asm.Float](ctx context.Context, watch Watch[T]) context.Context {
	return context.WithValue(ctx, key{}, watch)
}

// From is the Watch that ctx was given, or nil.
func From[T asm.Float](ctx context.Context) Watch[T] {
	watch, _ := ctx.Value(key{}).(Watch[T])
	return watch
}
