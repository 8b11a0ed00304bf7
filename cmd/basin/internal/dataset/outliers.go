package dataset

import (
	"fmt"
	"math"
)

// farWidths is how many widths of the training range a value may lie beyond it without a warning.
const farWidths = 2

// outliers finds the values about which a network can only guess.
type outliers struct {
	features []Feature
	// By feature: how many there are, and the first.
	counts []int
	firsts []float64
}

func newOutliers(e *Encoding) *outliers {
	return &outliers{e.Features, make([]int, len(e.Features)), make([]float64, len(e.Features))}
}

func (o *outliers) see(k int, value float64) {
	f := &o.features[k]
	if f.Min == nil || math.IsNaN(value) {
		return
	}
	if max(*f.Min-value, value-*f.Max) > farWidths*(*f.Max-*f.Min) && !differByRounding(*f.Min, value) {
		if o.counts[k]++; o.counts[k] == 1 {
			o.firsts[k] = value
		}
	}
}

func (o *outliers) note(to *notes) {
	var where []string
	for k, f := range o.features {
		if o.counts[k] == 0 {
			continue
		}
		trained := fmt.Sprintf("%.7g to %.7g", *f.Min, *f.Max)
		if *f.Min == *f.Max {
			trained = fmt.Sprintf("the constant %.7g, so the column is unused", *f.Min)
		}
		where = append(where, fmt.Sprintf("%d in %s (%.7g against %s)", o.counts[k], quote(f.Column), o.firsts[k], trained))
	}
	to.addList("values far outside the training range", where)
}

// Outliers warns of the values of test rows that are far outside the range on which e was fitted.
func (e *Encoding) Outliers(test *Data) []string {
	found := newOutliers(e)
	test.table.eachRow(test.rows, func(_ int, cells []float64) {
		for k, f := range test.features {
			found.see(k, cells[f.index])
		}
	})
	var warnings notes
	found.note(&warnings)
	return warnings.about(test.path)
}
