package experiment

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/result"
)

// Records are stored with encoding/gob, by field name. Renaming a record's
// field, or changing its meaning, needs a new result.Format.

func collect[R any](ctx context.Context, count int, measure func(i int) (R, error)) ([]R, error) {
	records := make([]R, count)
	for i := range records {
		err := ctx.Err()
		if err == nil {
			records[i], err = measure(i)
		}
		if err != nil {
			return nil, err
		}
	}
	return records, nil
}

func keep[R any](records []R, holds func(R) bool) []R {
	return slices.DeleteFunc(slices.Clone(records), func(r R) bool { return !holds(r) })
}

func mapped[From, To any](items []From, f func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = f(item)
	}
	return converted
}

// by orders points by a number.
func by(number func(*point) float64) func(p, q *point) int {
	return func(p, q *point) int { return cmp.Compare(number(p), number(q)) }
}

// valueAt is NaN for a list that was not recorded.
func valueAt(values []float64, i int) float64 {
	if values == nil {
		return math.NaN()
	}
	return values[i]
}

// median passes over NaN.
func median(values []float64) float64 {
	return percentile(slices.DeleteFunc(slices.Sorted(slices.Values(values)), math.IsNaN), 50)
}

// each visits the records of one of a point's jobs, in order. After a failure it visits none, and a.err says why.
func each[R any](a *analysis, p *point, job string, visit func(R)) {
	if a.err != nil {
		return
	}
	a.err = a.source.Each(result.Address{Point: p.id, Job: job}, p.jobs[job].Count,
		func(payload []byte, from, to int) error {
			var records []R
			if err := gob.NewDecoder(bytes.NewReader(payload)).Decode(&records); err != nil {
				return err
			}
			if to > len(records) {
				return errors.New("a chunk holds fewer records than it says")
			}
			for _, r := range records[from:to] {
				visit(r)
			}
			return a.ctx.Err()
		})
}

// load returns the records of one job at every point.
func load[R any](a *analysis, job string) map[*point][]R {
	all := map[*point][]R{}
	for _, p := range a.points {
		each(a, p, job, func(r R) { all[p] = append(all[p], r) })
	}
	return all
}

// ending is how a replica's training ended.
type ending struct {
	Steps    int
	Diverged bool
}
