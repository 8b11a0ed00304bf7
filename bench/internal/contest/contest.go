// Package contest times rival implementations in interleaved rounds, so that a
// change in the machine's speed falls on all of them alike.
package contest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// Entry is one library doing the work of a case in one way.
type Entry struct {
	Library, Form string

	// Heat groups entries of which only the fastest matters. Those that trail
	// their heat in the pilot sit out the rounds. Entries without one all run.
	Heat string

	// Work is what one call achieves: operations, samples, steps.
	Work float64

	// Time makes the given number of calls.
	Time func(calls int) (time.Duration, error)

	// Check makes one call and fails if its result is wrong.
	Check func() (time.Duration, error)
}

func (e Entry) String() string {
	if e.Form == "" {
		return e.Library
	}
	return e.Library + " " + e.Form
}

// Local returns an entry that runs in this process. Its check is reset, call, verify.
func Local(library, form string, work float64, reset, call func(), verify func() error) Entry {
	timed := func(calls int) time.Duration {
		start := time.Now()
		for range calls {
			call()
		}
		return time.Since(start)
	}
	return Entry{
		Library: library, Form: form, Work: work,
		Time: func(calls int) (time.Duration, error) { return timed(calls), nil },
		Check: func() (time.Duration, error) {
			reset()
			return timed(1), verify()
		},
	}
}

// Unchecked is Local for a yardstick, which has no result to check.
func Unchecked(library, form string, work float64, call func()) Entry {
	return Local(library, form, work, func() {}, call, func() error { return nil })
}

// Schedule says how long a contest runs.
type Schedule struct {
	Rounds int
	Sample time.Duration // the least for which a turn is timed, after as long a warm-up
}

// LeastSample is the shortest turn that is fair. For some milliseconds after
// another library has run, a vector kernel may get only two thirds of its speed.
const LeastSample = 20 * time.Millisecond

const (
	// A contest of long calls ends early, after at least minRounds, once it
	// has used roundBudget for each round asked for.
	minRounds   = 3
	roundBudget = time.Second

	longCall = 100 * time.Millisecond
)

// pilotMargins holds, for each pass of the pilot, how many times slower than
// the best of its heat an entry may be and still go on.
var pilotMargins = []float64{3, 1.6, 1.25}

// Run checks every entry, drops the stragglers in a pilot and times the rest.
// An entry that fails is left out of the results and reported among the errors.
func (s Schedule) Run(entries []Entry) (Results, []*Failure) {
	var c contest
	for _, e := range entries {
		r := &Result{Entry: e}
		elapsed, err := e.Check()
		c.all = append(c.all, r)
		if c.succeeded(r, err) {
			r.perCall = elapsed.Seconds()
			c.live = append(c.live, r)
		}
	}
	c.pilot(s.Sample)
	start, length := time.Now(), max(s.Sample, c.longestCall())
	for round := range s.Rounds {
		if round >= minRounds && time.Since(start) > time.Duration(s.Rounds)*roundBudget {
			break
		}
		c.each(func(r *Result) error {
			rate, err := r.sample(s.Sample, length)
			r.Rates = append(r.Rates, rate)
			return err
		})
	}
	for _, r := range c.all {
		r.Time, r.Check = nil, nil // they hold the operands, and a result lives to the end of the run
	}
	return c.all, c.failures
}

// Failure is an entry that gave a wrong result or none.
type Failure struct {
	Entry Entry
	Err   error
}

func (f *Failure) Error() string { return fmt.Sprintf("%v: %v", f.Entry, f.Err) }

type contest struct {
	all, live Results
	failures  []*Failure
}

func (c *contest) succeeded(r *Result, err error) bool {
	if err != nil {
		c.failures = append(c.failures, &Failure{r.Entry, err})
		c.all = slices.DeleteFunc(c.all, func(other *Result) bool { return other == r })
	}
	return err == nil
}

// each gives every live entry a turn, in a fresh order so that none always
// inherits the same neighbour's caches and clock speed.
func (c *contest) each(turn func(*Result) error) {
	rand.Shuffle(len(c.live), func(i, j int) { c.live[i], c.live[j] = c.live[j], c.live[i] })
	c.live = slices.DeleteFunc(c.live, func(r *Result) bool { return !c.succeeded(r, turn(r)) })
}

// longestCall, up to a limit, is how long every turn should be: short turns
// slip between a neighbour's bursts of work, which long ones cannot.
func (c *contest) longestCall() time.Duration {
	var longest time.Duration
	for _, r := range c.live {
		longest = max(longest, time.Duration(r.perCall*float64(time.Second)))
	}
	return min(longest, 2*longCall)
}

func (c *contest) pilot(length time.Duration) {
	for pass, margin := range pilotMargins {
		leaders, entrants := map[string]float64{}, map[string]int{}
		for _, r := range c.live {
			entrants[r.Heat]++
		}
		c.each(func(r *Result) (err error) {
			contested, long := r.Heat != "" && entrants[r.Heat] > 1, r.perCall >= longCall.Seconds()
			switch {
			case pass == 0 && !long:
				err = r.glance(length / 8) // the first margin is wider than a cold start's loss
			case contested && (!long || pass == 1): // long calls are dear and steady
				_, err = r.sample(length, length)
			}
			if err == nil {
				r.pilot = max(r.pilot, r.Work/r.perCall)
				leaders[r.Heat] = max(leaders[r.Heat], r.pilot)
			}
			return err
		})
		c.live = slices.DeleteFunc(c.live, func(r *Result) bool {
			return r.Heat != "" && r.pilot*margin < leaders[r.Heat]
		})
	}
}

// glance sets perCall by the better of two short runs.
func (r *Result) glance(length time.Duration) error {
	if err := r.runFor(length); err != nil {
		return err
	}
	first := r.perCall
	err := r.runFor(length)
	r.perCall = min(r.perCall, first)
	return err
}

// sample takes one turn, and returns the entry's work a second. The warm-up clears what
// the previous entry has left in the caches and in the core. A long call does that itself.
func (r *Result) sample(warmUp, length time.Duration) (float64, error) {
	if r.perCall < longCall.Seconds() {
		if err := r.runFor(warmUp); err != nil {
			return 0, err
		}
	}
	if err := r.runFor(length); err != nil {
		return 0, err
	}
	return r.Work / r.perCall, nil
}

// runFor makes calls for at least the given time, and sets perCall to their mean.
func (r *Result) runFor(length time.Duration) error {
	var elapsed time.Duration
	for made := 0; elapsed < length; {
		// A poor estimate costs another batch, or a longer one, and never a short turn.
		calls := int(math.Ceil((length - elapsed).Seconds() / max(r.perCall, 1e-9)))
		took, err := r.Time(calls)
		if err != nil {
			return err
		}
		made, elapsed = made+calls, elapsed+took
		r.perCall = elapsed.Seconds() / float64(made)
	}
	return nil
}
