package contest

import (
	"slices"

	"github.com/aclements/go-moremath/stats"
)

// Result is what a contest measured of one entry.
type Result struct {
	Entry
	Rates []float64 // work a second in each round; none if it left after the pilot

	pilot   float64 // the best rate in the pilot
	perCall float64 // the latest estimate, in seconds
}

// Rate returns the median work a second, or the pilot's best for an entry that ran no round.
func (r *Result) Rate() float64 {
	if len(r.Rates) == 0 {
		return r.pilot
	}
	return stats.Sample{Xs: r.Rates}.Quantile(0.5)
}

// Ratio is the median and the quartiles of one entry's rate over another's.
type Ratio struct {
	Median, Low, High float64
}

// Over compares r with other round by round. Both must have run the rounds of one contest.
func (r *Result) Over(other *Result) Ratio {
	var ratios stats.Sample
	for i, rate := range r.Rates {
		ratios.Xs = append(ratios.Xs, rate/other.Rates[i])
	}
	return Ratio{Median: ratios.Quantile(0.5), Low: ratios.Quantile(0.25), High: ratios.Quantile(0.75)}
}

// Results holds the entries of a contest that gave right answers.
type Results []*Result

// Where returns the results that keep accepts.
func (rs Results) Where(keep func(*Result) bool) Results {
	return slices.DeleteFunc(slices.Clone(rs), func(r *Result) bool { return !keep(r) })
}

// Of returns one library's results.
func (rs Results) Of(library string) Results {
	return rs.Where(func(r *Result) bool { return r.Library == library })
}

// Find returns the result of one form of a library, or nil.
func (rs Results) Find(library, form string) *Result {
	return rs.Of(library).Where(func(r *Result) bool { return r.Form == form }).Fastest()
}

// Fastest returns the result with the highest rate, or nil if there is none.
// Any entry that ran the rounds ranks above those that did not.
func (rs Results) Fastest() *Result {
	var best *Result
	for _, r := range rs {
		if best == nil || len(r.Rates) > len(best.Rates) || len(r.Rates) == len(best.Rates) && r.Rate() > best.Rate() {
			best = r
		}
	}
	return best
}
