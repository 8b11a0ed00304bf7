package contest

import (
	"errors"
	"math"
	"slices"
	"testing"
	"time"
)

// clocked is an entry whose calls take a scripted time and no real one.
func clocked(library, heat string, perCall func() time.Duration) Entry {
	return Entry{
		Library: library, Heat: heat, Work: 1,
		Time:  func(calls int) (time.Duration, error) { return time.Duration(calls) * perCall(), nil },
		Check: func() (time.Duration, error) { return perCall(), nil },
	}
}

func steady(d time.Duration) func() time.Duration { return func() time.Duration { return d } }

var schedule = Schedule{Rounds: 7, Sample: LeastSample}

func TestOnlyTheLeadersOfAHeatRunTheRounds(t *testing.T) {
	results, _ := schedule.Run([]Entry{
		clocked("leader", "a", steady(100*time.Microsecond)),
		clocked("close", "a", steady(110*time.Microsecond)),
		clocked("straggler", "a", steady(200*time.Microsecond)),
		clocked("other heat", "b", steady(time.Millisecond)),
		clocked("no heat", "", steady(time.Second)),
	})
	for library, rounds := range map[string]int{"leader": 7, "close": 7, "straggler": 0, "other heat": 7, "no heat": 7} {
		if got := len(results.Find(library, "").Rates); got != rounds {
			t.Errorf("%s ran %d rounds, want %d", library, got, rounds)
		}
	}
	if got := results.Find("straggler", "").Rate(); math.Abs(got-5000) > 1e-6 {
		t.Errorf("the straggler's rate is %v, want the pilot's 5000", got)
	}
	if got := results.Fastest().Library; got != "leader" {
		t.Errorf("the fastest is %s", got)
	}
}

func TestASlowFirstCallDoesNotCostAnEntryItsPlace(t *testing.T) {
	lazy := clocked("lazy", "a", steady(time.Microsecond))
	lazy.Check = func() (time.Duration, error) { return 50 * time.Millisecond, nil }
	results, _ := schedule.Run([]Entry{lazy, clocked("eager", "a", steady(2*time.Microsecond))})
	if got := results.Fastest().Library; got != "lazy" {
		t.Errorf("the fastest is %s", got)
	}
}

// Each entry is slow for its first 15 ms after another has run, and its check misleads the first estimate.
func TestEveryTurnIsWarmedUpAndThenTimedInFull(t *testing.T) {
	type turn struct {
		library string
		lasted  time.Duration
	}
	turns := []turn{{}}
	chilly := func(library string, warm time.Duration) Entry {
		e := clocked(library, "", steady(7*warm))
		e.Time = func(calls int) (time.Duration, error) {
			if turns[len(turns)-1].library != library {
				turns = append(turns, turn{library: library})
			}
			now := &turns[len(turns)-1].lasted
			start := *now
			for range calls {
				if *now < 15*time.Millisecond {
					*now += warm
				}
				*now += warm
			}
			return *now - start, nil
		}
		return e
	}
	perCall := map[string]time.Duration{"quick": 10 * time.Microsecond, "middling": 3 * time.Millisecond, "slow": 13 * time.Millisecond}
	var entries []Entry
	for library, warm := range perCall {
		entries = append(entries, chilly(library, warm))
	}
	results, _ := schedule.Run(entries)
	for library, warm := range perCall {
		rates := results.Find(library, "").Rates
		if len(rates) != schedule.Rounds || slices.ContainsFunc(rates, func(rate float64) bool { return math.Abs(rate*warm.Seconds()-1) > 1e-9 }) {
			t.Errorf("%s has the rates %v, want %v in every round", library, rates, 1/warm.Seconds())
		}
	}
	glances := 1 + len(perCall) // with the empty turn at the start
	for _, turn := range turns[glances:] {
		if turn.lasted < 40*time.Millisecond {
			t.Errorf("a turn of %s took %v, want 20 ms to warm up and 20 ms timed", turn.library, turn.lasted)
		}
	}
}

func TestFailuresAreReportedAndLeftOut(t *testing.T) {
	broken := errors.New("broken")
	wrong, crashing := clocked("wrong", "a", steady(time.Nanosecond)), clocked("crashing", "a", steady(time.Nanosecond))
	wrong.Check = func() (time.Duration, error) { return 0, broken }
	crashing.Time = func(int) (time.Duration, error) { return 0, broken }
	results, failures := schedule.Run([]Entry{wrong, crashing, clocked("right", "a", steady(time.Millisecond))})
	if len(failures) != 2 || len(results) != 1 || len(results[0].Rates) != schedule.Rounds {
		t.Errorf("got %d results and the failures %v", len(results), failures)
	}
}

func TestResultsDoNotHoldTheOperands(t *testing.T) {
	entry := clocked("a", "", steady(time.Millisecond))
	results, _ := Schedule{Rounds: 1, Sample: time.Millisecond}.Run([]Entry{entry})
	if r := results[0]; r.Time != nil || r.Check != nil {
		t.Error("a result keeps its entry's calls")
	}
}

func TestRatiosAreTakenRoundByRound(t *testing.T) {
	ours, theirs := &Result{Rates: []float64{2, 20, 8, 200, 2}}, &Result{Rates: []float64{1, 10, 40, 100, 1}}
	if got := ours.Over(theirs).Median; got != 2 {
		t.Errorf("the ratio is %v, want 2; that of the medians is 0.8", got)
	}
}

func TestLocalChecksAfterAReset(t *testing.T) {
	result := "stale"
	idle := Local("idle", "", 1, func() { result = "" }, func() {}, func() error {
		if result == "" {
			return errors.New("no result")
		}
		return nil
	})
	if _, err := idle.Check(); err == nil {
		t.Error("an entry that wrote nothing passed its check")
	}
}
