package dataset

import "fmt"

// farWidths is how many widths of the training range a value may lie beyond it without a warning.
const farWidths = 2

// outliers finds the values about which a network can only guess. It has an element for each feature.
type outliers []struct {
	*Feature
	count int
	first float64
}

func newOutliers(e *Encoding) outliers {
	o := make(outliers, len(e.Features))
	for k := range o {
		o[k].Feature = &e.Features[k]
	}
	return o
}

func (o outliers) see(features []*column, cells []float64) {
	for k, c := range features {
		f, value := &o[k], c.cell(cells)
		if f.Min != nil && max(*f.Min-value, value-*f.Max) > farWidths*(*f.Max-*f.Min) &&
			!differByRounding(*f.Min, value) {
			if f.count++; f.count == 1 {
				f.first = value
			}
		}
	}
}

func (o outliers) warnings(path string) []string {
	var found notes
	for _, f := range o {
		if f.count == 0 {
			continue
		}
		trained := fmt.Sprintf("%.7g to %.7g", *f.Min, *f.Max)
		if *f.Min == *f.Max {
			trained = fmt.Sprintf("the constant %.7g, so the column is unused", *f.Min)
		}
		found.list("values far outside the training range",
			fmt.Sprintf("%d in %s (%.7g against %s)", f.count, quote(f.Column), f.first, trained))
	}
	return found.lines(path + ": ")
}

// Outliers warns of the values of test rows that are far outside the range on which e was fitted.
func (e *Encoding) Outliers(test *Data) []string {
	far := newOutliers(e)
	test.eachRow(test.subset, func(_ int, cells []float64) { far.see(test.features, cells) })
	return far.warnings(test.path)
}
