package gate

import (
	"fmt"
	"slices"

	"github.com/basin/basin/benchtrack/internal/results"
)

// mostRetakes is how often one benchmark is measured afresh.
const mostRetakes = 2

// Confirm measures the suspects of a report afresh, so that no benchmark fails
// on one measurement. retake must replace their samples and judge again: those
// that raised the suspicion were picked for looking slow, and are no evidence.
//
// A suspect is done with once it is cleared, or has regressed twice running.
// Otherwise its last measurement decides.
func Confirm(r *Report, retake func(suspects []results.ID) (*Report, error)) (*Report, error) {
	var retaken []string
	confirmed := map[results.ID]bool{}
	for range mostRetakes {
		var suspects []results.ID
		regressed := map[results.ID]bool{}
		for _, f := range r.Findings {
			if id := f.Before.ID; r.suspects(f) && !confirmed[id] {
				suspects, regressed[id] = append(suspects, id), regressed[id] || f.Regressed()
				retaken = append(retaken, fmt.Sprintf("%s: it had cost %s, %s", r.label(id), f.cost(), f.verdict()))
			}
		}
		if len(suspects) == 0 {
			break
		}
		var err error
		if r, err = retake(slices.Compact(suspects)); err != nil {
			return nil, err
		}
		for _, f := range r.Findings {
			if regressed[f.Before.ID] && f.Regressed() {
				confirmed[f.Before.ID] = true
			}
		}
	}
	r.retaken = retaken
	return r, nil
}

// suspects reports whether a benchmark has regressed, leans that way, or needs more samples to be judged.
func (p Policy) suspects(f Finding) bool {
	least := p.MinPercent / 100
	return f.Regressed() || f.Change > least/2 && f.High > least || f.Verdict == TooNoisy || f.Verdict == TooFew
}
