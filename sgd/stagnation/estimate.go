package stagnation

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// An Estimate is a probability known from counts. Adding the fields pools two.
type Estimate struct{ Hits, Trials int }

// Value is the share of hits: NaN without trials.
func (e Estimate) Value() float64 { return float64(e.Hits) / float64(e.Trials) }

// Interval is the 95% Clopper–Pearson interval: 0 to 1 without trials, and NaN
// if the counts are impossible. Its last digits may differ between platforms.
func (e Estimate) Interval() (low, high float64) {
	const tail = 0.025
	hits, misses := float64(e.Hits), float64(e.Trials-e.Hits)
	if hits < 0 || misses < 0 {
		return math.NaN(), math.NaN()
	}
	low, high = 0, 1
	if hits > 0 {
		low = mathext.InvRegIncBeta(hits, misses+1, tail)
	}
	if misses > 0 {
		high = mathext.InvRegIncBeta(hits+1, misses, 1-tail)
	}
	return low, high
}

// A Probability is a study's answer for one t̄ and δ.
type Probability struct {
	TBar  int
	Delta float64
	// Stagnation is P(inside B at every step from t̄ on), Reach is P(inside B at
	// t̄), and Stay is the first given the second.
	Stagnation, Reach, Stay Estimate
}

// Probabilities counts the records of this study, for each t̄ and within it each
// δ. It reads only their LastExit and Distance, and panics if those have the
// wrong lengths.
func (s Study[T]) Probabilities(records []Record[T]) []Probability {
	for _, r := range records {
		checkLength("a record's LastExit", len(r.LastExit), len(s.Delta))
		checkLength("a record's Distance", len(r.Distance), len(s.TBar))
	}
	table := make([]Probability, 0, len(s.TBar)*len(s.Delta))
	for i, tbar := range s.TBar {
		for j, delta := range s.Delta {
			stagnated, reached := 0, 0
			for k := range records {
				if records[k].LastExit[j] < tbar {
					stagnated++
				}
				if records[k].Distance[i] <= delta {
					reached++
				}
			}
			table = append(table, Probability{
				TBar: tbar, Delta: delta,
				Stagnation: Estimate{stagnated, len(records)},
				Reach:      Estimate{reached, len(records)},
				Stay:       Estimate{stagnated, reached},
			})
		}
	}
	return table
}
