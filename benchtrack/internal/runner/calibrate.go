package runner

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/basin/basin/benchtrack/internal/results"
)

const (
	sampleTime   = 50 * time.Millisecond // limits a sample's bursts, with what they do off the clock
	mostBursts   = 10
	probeBursts  = 3
	longestBurst = 1.0 // seconds. This and mostCalls are where go test stops too
	mostCalls    = 1e9
)

// settled reports whether a call takes about as long in a short burst as in a longer one.
func settled(short, long float64) bool { return short <= 1.1*long }

// probe is a trial of one number of calls on every side.
type probe struct {
	calls   int
	perCall []float64     // in seconds, for each side
	wall    time.Duration // that a burst takes on the slowest side
}

// calibrate returns the effort for a benchmark. Every side gets the same, so that what a
// benchmark does once weighs the same in each. Many benchmarks time their own set-up, which
// would fill a short burst, so bursts grow until longer ones would hardly make a call faster.
func (s *Samples) calibrate(ctx context.Context, id results.ID) (effort, error) {
	short, err := s.probe(ctx, id, 1)
	for err == nil && len(short.perCall) > 0 {
		calls := float64(short.calls)
		if calls*slices.Max(short.perCall) >= longestBurst || calls >= mostCalls {
			break
		}
		enough := s.plan.Burst.Seconds() / slices.Min(short.perCall)
		next := min(math.Ceil(enough), 100*calls)
		longEnough := calls >= 0.8*enough
		if longEnough {
			next = 4 * calls
		}
		var long probe
		long, err = s.probe(ctx, id, int(min(next, mostCalls)))
		if longEnough && slices.EqualFunc(short.perCall, long.perCall, settled) {
			break
		}
		short = long
	}
	return effort{bursts: min(max(1, int(sampleTime/max(1, short.wall))), mostBursts), calls: short.calls}, err
}

func (s *Samples) probe(ctx context.Context, id results.ID, calls int) (probe, error) {
	p := probe{calls: calls}
	for _, side := range s.sides {
		start := time.Now()
		result, err := side.sample(ctx, s.plan, id, effort{probeBursts, calls})
		if err != nil {
			return p, err
		}
		if result == nil {
			continue
		}
		wall := time.Since(start) / probeBursts
		seconds, timed := result.Value(results.Time)
		if !timed {
			seconds = wall.Seconds() / float64(calls)
		}
		p.perCall, p.wall = append(p.perCall, seconds), max(p.wall, wall)
	}
	return p, nil
}
