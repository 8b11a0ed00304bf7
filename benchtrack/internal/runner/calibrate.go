package runner

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/basin/basin/benchtrack/internal/results"
)

const (
	mostBursts   = 10
	sampleClock  = 0.05 // seconds that a sample's bursts may take on the benchmark's clock,
	sampleWall   = 1.0  // and with what they do off it
	longestBurst = 1.0  // seconds. This and mostCalls are where go test stops too
	mostCalls    = 1e9
	probeTries   = 3
)

// probe is a trial of one number of calls on every side.
type probe struct {
	calls, bursts int       // the bursts that fit in a sample
	perCall       []float64 // in seconds, for each side
}

// calibrate returns the effort for a benchmark. Every side gets the same, so that what a
// benchmark does once weighs the same in each. Many benchmarks time their own set-up, which
// would fill a short burst, so bursts grow until longer ones would hardly make a call faster.
func (s *Samples) calibrate(ctx context.Context, id results.ID) (effort, error) {
	short, err := s.probe(ctx, id, effort{bursts: 2, calls: 1})
	for err == nil && len(short.perCall) > 0 {
		calls := float64(short.calls)
		if calls*slices.Max(short.perCall) >= longestBurst || calls >= mostCalls {
			break
		}
		if enough := s.plan.Burst.Seconds() / slices.Min(short.perCall); calls < 0.8*enough {
			short, err = s.probe(ctx, id, effort{short.bursts, int(min(math.Ceil(enough), 100*calls, mostCalls))})
			continue
		}
		long, err := s.probe(ctx, id, effort{min(short.bursts, 3), int(min(4*calls, mostCalls))})
		if err != nil {
			return effort{}, err
		}
		if done, err := s.settled(ctx, id, short, long); done || err != nil {
			return effort{short.bursts, short.calls}, err
		}
		short = long
	}
	return effort{short.bursts, short.calls}, err
}

// settled reports whether a call takes about as long in the short bursts as in the long. The short get
// several tries: set-up shows in all, and noise must not lengthen the bursts that are meant to escape it.
func (s *Samples) settled(ctx context.Context, id results.ID, short, long probe) (bool, error) {
	least := slices.Clone(short.perCall)
	for try := 1; !slices.EqualFunc(least, long.perCall, func(a, b float64) bool { return a <= 1.2*b }); try++ {
		if try == probeTries {
			return false, nil
		}
		again, err := s.probe(ctx, id, effort{short.bursts, short.calls})
		if err != nil {
			return false, err
		}
		for side, seconds := range again.perCall {
			least[side] = min(least[side], seconds)
		}
	}
	return true, nil
}

func (s *Samples) probe(ctx context.Context, id results.ID, e effort) (probe, error) {
	p := probe{calls: e.calls, bursts: mostBursts}
	for _, side := range s.sides {
		start := time.Now()
		result, err := side.sample(ctx, s.plan, id, e)
		if err != nil {
			return p, err
		}
		if result == nil {
			continue
		}
		wall := time.Since(start).Seconds() / float64(e.bursts)
		seconds, timed := result.Value(results.Time)
		if !timed {
			seconds = wall / float64(e.calls)
		}
		fit := min(sampleClock/(seconds*float64(e.calls)), sampleWall/wall, float64(p.bursts))
		p.perCall, p.bursts = append(p.perCall, seconds), max(1, int(fit))
	}
	return p, nil
}
