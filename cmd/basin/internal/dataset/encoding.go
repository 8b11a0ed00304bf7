package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Encoding turns rows into a network's inputs and targets. Its JSON form is
// stored with trained weights.
type Encoding struct {
	// Features give the inputs in order. One more input, always 1, follows them unless they are Unscaled.
	Features []Feature `json:"features"`
	Target   Target    `json:"target"`
	// FillsGaps says that a feature may be missing: a number is then its Fill, and a category none.
	FillsGaps bool `json:"fills_gaps,omitempty"`
	// Scaling is empty for Range, which was once the only one.
	Scaling Scaling `json:"scaling,omitempty"`
}

// Feature says how a column becomes inputs: one for each of Categories, set to
// 1 for the row's own, or else one input by the encoding's Scaling.
type Feature struct {
	Column     string   `json:"column"`
	Categories []string `json:"categories,omitempty"`
	Min        *float64 `json:"min,omitempty"`
	Max        *float64 `json:"max,omitempty"`
	Mean       *float64 `json:"mean,omitempty"`
	Deviation  *float64 `json:"deviation,omitempty"`
	Fill       *float64 `json:"fill,omitempty"`
	// MarksGaps adds an input after those, which is 1 if the value is missing.
	MarksGaps bool `json:"marks_gaps,omitempty"`
}

func (f *Feature) width() int {
	n := len(f.Categories)
	if f.Min != nil {
		n = 1
	}
	if f.MarksGaps {
		n++
	}
	return n
}

// Inputs is the width of a network's input, the constant included.
func (e *Encoding) Inputs() int {
	n := 1
	if e.Scaling == Unscaled {
		n = 0
	}
	for _, f := range e.Features {
		n += f.width()
	}
	return n
}

// Check reports whether an encoding that was read from a file is whole.
func (e *Encoding) Check() error {
	if !slices.Contains([]Scaling{"", Standard, Unscaled}, e.Scaling) {
		return fmt.Errorf("the scaling %s is not known", quote(string(e.Scaling)))
	}
	for _, f := range e.Features {
		lacksPart := e.FillsGaps && f.Fill == nil || e.Scaling == Standard && (f.Mean == nil || f.Deviation == nil)
		if isNumber := f.Min != nil; isNumber != (f.Max != nil) || isNumber && (f.Categories != nil || lacksPart) {
			return fmt.Errorf("the encoding of %s is incomplete", quote(f.Column))
		}
	}
	if t := e.Target; (t.Mean == nil) != (t.Deviation == nil) || t.Mean == nil && t.Classes == nil {
		return errors.New("the encoding of the target is incomplete")
	}
	return nil
}

// Fit finds the encoding of d's rows. Its target is a class number, or else a number,
// which is standardised unless Unscaled.
func (d *Data) Fit(classes bool, scaling Scaling) (*Encoding, error) {
	fitTarget := d.numberTarget
	if classes {
		fitTarget = d.classTarget
	}
	e := Encoding{FillsGaps: d.fillsGaps}
	var err error
	if e.Target, err = fitTarget(); err != nil {
		return nil, fileError(d.path, err)
	}
	if e.Features, err = d.fitFeatures(); err != nil {
		return nil, fileError(d.path, err)
	}
	if scaling != Range {
		e.Scaling = scaling
	}
	if scaling == Standard {
		d.standardise(e.Features)
	}
	if scaling == Unscaled && !classes {
		e.Target.Mean, e.Target.Deviation = new(0.0), new(1.0)
	}
	return &e, nil
}

// spread is the least, the greatest and the mean of the values that are not missing.
type spread struct {
	low, high, mean float64
	n               int
}

func (s *spread) add(value float64) {
	if math.IsNaN(value) {
		return
	}
	if s.n++; value < s.low || s.n == 1 {
		s.low = value
	}
	if value > s.high || s.n == 1 {
		s.high = value
	}
}

func (d *Data) fitFeatures() ([]Feature, error) {
	spreads, fills := make([]spread, len(d.columns)), d.fillsGaps
	d.eachRow(d.subset, func(_ int, cells []float64) {
		for j, value := range cells {
			s := &spreads[j]
			if s.add(value); fills && !math.IsNaN(value) {
				s.mean += (value - s.mean) / float64(s.n) // a running mean cannot overflow
			}
		}
	})
	features := make([]Feature, len(d.features))
	for k, c := range d.features {
		features[k] = Feature{Column: c.title(), Categories: c.categories.names, MarksGaps: fills && c.gaps > 0}
		if c.kind == category {
			continue
		}
		s := &spreads[c.position-1]
		if math.IsInf(s.high-s.low, 0) {
			return nil, errRange(c)
		}
		if isConstant(s.low, s.high) {
			s.high = s.low
		}
		if features[k].Min, features[k].Max = &s.low, &s.high; fills {
			features[k].Fill = new(min(max(s.mean, s.low), s.high))
		}
	}
	return features, nil
}

func isConstant(low, high float64) bool { return low == high || differByRounding(low, high) }

// differByRounding holds for 0.3 and 0.1 + 0.2, and for 0.3 and its float32. Scaling
// would make such noise as large as any feature. Whole steps are always meant.
func differByRounding(a, b float64) bool {
	gap, size := math.Abs(a-b), max(math.Abs(a), math.Abs(b))
	isSingle := func(v float64) bool { return float64(float32(v)) == v }
	switch {
	case isSingle(a) && isSingle(b):
		return gap <= 0x1p-21*size && gap < 0x1p-10
	case float32(a) == float32(b) && (isSingle(a) && a != math.Trunc(a) || isSingle(b) && b != math.Trunc(b)):
		return gap < 0x1p-10 && gap <= 0x1p-23*size
	}
	return gap <= 0x1p-44*size && gap < 1
}

func errRange(c *column) error {
	return fmt.Errorf("the values of %v span a range that float64 cannot scale", c)
}

// Encode gives the rows of d as inputs, row-major and e.Inputs() wide, and as
// targets. d is the data that e was fitted on, another subset of its file, or
// its test file.
func Encode[T float32 | float64](e *Encoding, d *Data) (x, y []T, err error) {
	inputs := e.Inputs()
	if inputs > maxColumns+1 || d.Len() > (maxNumbers+d.Len())/inputs {
		return nil, nil, fileError(d.path, fmt.Errorf(
			"one-hot encoding gives %d rows of %d inputs, over the limit of %d columns or %d numbers: "+
				"leave a text column out with --ignore",
			d.Len(), inputs, maxColumns, maxNumbers))
	}
	y, err = encodeTargets[T](d, e.Target)
	if err != nil {
		return nil, nil, fileError(d.path, err)
	}
	x = make([]T, d.Len()*inputs)
	d.eachRow(d.subset, func(i int, cells []float64) {
		encodeRow(x[i*inputs:][:inputs], e, d.features, cells)
	})
	return x, y, nil
}

// encodeRow sets a row's inputs among the zeros of inputs, and returns those.
func encodeRow[T float32 | float64](inputs []T, e *Encoding, features []*column, cells []float64) []T {
	first := 0
	for k, c := range features {
		f, value := &e.Features[k], c.value(c.cell(cells))
		dst := inputs[first:][:f.width()]
		if math.IsNaN(value) && f.MarksGaps {
			dst[len(dst)-1] = 1
		}
		if math.IsNaN(value) && f.Min != nil {
			value = *f.Fill
		}
		switch {
		case f.Min == nil && value >= 0:
			dst[int(value)] = 1
		case f.Min != nil:
			dst[0] = T(e.Scaling.scale(f, value))
		}
		first += len(dst)
	}
	if e.Scaling != Unscaled {
		inputs[first] = 1
	}
	return inputs
}
