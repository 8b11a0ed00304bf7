package dataset

import "math"

// Scaling is how a column of numbers becomes an input. One-hot inputs are always 0 or 1.
type Scaling string

const (
	// Range maps a column's least and greatest value to 0 and 1.
	Range Scaling = "range"
	// Standard gives a column mean 0 and variance 1.
	Standard Scaling = "standard"
	// Unscaled keeps the numbers as written, the target's too, and adds no constant input.
	Unscaled Scaling = "none"
)

// scale gives the input for a value of a feature of numbers.
func (s Scaling) scale(f *Feature, value float64) float64 {
	switch {
	case s == Unscaled:
		return value + 0 // -0 is 0
	case *f.Min == *f.Max:
		return 0
	case s == Standard:
		return (value-*f.Mean) / *f.Deviation + 0
	}
	return (value-*f.Min)/(*f.Max-*f.Min) + 0
}

// standardise gives each feature of numbers its mean and deviation.
func (d *Data) standardise(features []Feature) {
	// Sums over [0,1] neither overflow nor lose the spread of 1e9 + {0, 1}.
	average := func(term func(k int, unit float64) float64) []float64 {
		sums, counts := make([]float64, len(features)), make([]float64, len(features))
		d.eachRow(d.subset, func(_ int, cells []float64) {
			for k, c := range d.features {
				if f, value := &features[k], c.cell(cells); f.Min != nil && !math.IsNaN(value) {
					sums[k] += term(k, Range.scale(f, value))
					counts[k]++
				}
			}
		})
		for k := range sums {
			sums[k] /= max(counts[k], 1)
		}
		return sums
	}
	// The conversions forbid fused multiply-adds, which some platforms would use.
	centres := average(func(_ int, unit float64) float64 { return unit })
	variances := average(func(k int, unit float64) float64 {
		return float64((unit - centres[k]) * (unit - centres[k]))
	})
	for k := range features {
		if f := &features[k]; f.Min != nil {
			span := *f.Max - *f.Min
			f.Mean, f.Deviation = new(*f.Min+float64(centres[k]*span)), new(span*math.Sqrt(variances[k]))
		}
	}
}
