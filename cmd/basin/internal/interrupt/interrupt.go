// Package interrupt lets a command stop at once, even in the middle of a
// computation that never looks at its context.
package interrupt

import "context"

// Await returns what work returns, or ctx's error as soon as ctx ends. The work
// is then left to end with the process, so it must write no file, and change
// nothing that the caller goes on to read.
func Await[R any](ctx context.Context, work func() (R, error)) (R, error) {
	type outcome struct {
		result R
		err    error
	}
	var none R
	if err := ctx.Err(); err != nil {
		return none, err
	}
	done := make(chan outcome, 1)
	go func() {
		result, err := work()
		done <- outcome{result, err}
	}()
	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
