package dataset

import (
	"fmt"
	"math"
)

// Encoding turns rows into a network's inputs and targets. Its JSON form is
// stored with trained weights.
type Encoding struct {
	// Features give the inputs in order. One more input, always 1, follows them.
	Features []Feature `json:"features"`
	Target   Target    `json:"target"`
}

// Feature says how a column becomes inputs: one for each of Categories, set to
// 1 for the row's own, or else the one input (value − Min) / (Max − Min), which
// is 0 if those are equal.
type Feature struct {
	Column     string   `json:"column"`
	Categories []string `json:"categories,omitempty"`
	Min        *float64 `json:"min,omitempty"`
	Max        *float64 `json:"max,omitempty"`
}

// Inputs is the width of a network's input, the constant included.
func (e *Encoding) Inputs() int {
	n := 1
	for _, f := range e.Features {
		n += max(1, len(f.Categories))
	}
	return n
}

// Fit finds the encoding under which the features of d span [0,1], and its
// target is a class number or is standardised.
func (d *Data) Fit(classes bool) (*Encoding, error) {
	fitTarget := d.numberTarget
	if classes {
		fitTarget = d.classTarget
	}
	var (
		e   Encoding
		err error
	)
	if e.Target, err = fitTarget(); err != nil {
		return nil, fileError(d.path, err)
	}
	if e.Features, err = d.fitFeatures(); err != nil {
		return nil, fileError(d.path, err)
	}
	return &e, nil
}

func (d *Data) fitFeatures() ([]Feature, error) {
	low, high := make([]float64, len(d.table.columns)), make([]float64, len(d.table.columns))
	d.table.eachRow(d.rows, func(i int, cells []float64) {
		for j, value := range cells {
			if value < low[j] || i == 0 {
				low[j] = value
			}
			if value > high[j] || i == 0 {
				high[j] = value
			}
		}
	})
	features := make([]Feature, len(d.features))
	for k, f := range d.features {
		features[k] = Feature{Column: f.title(), Categories: f.categories}
		if f.kind == category {
			continue
		}
		if math.IsInf(high[f.index]-low[f.index], 0) {
			return nil, errRange(f.column)
		}
		features[k].Min, features[k].Max = &low[f.index], &high[f.index]
	}
	return features, nil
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
			"one-hot encoding gives %d rows of %d inputs, over the limit of %d columns or %d numbers: leave a text column out with --ignore",
			d.Len(), inputs, maxColumns, maxNumbers))
	}
	y = make([]T, d.Len())
	for i, value := range d.targets(d.rows) {
		encoded, ok := e.Target.encode(value, d.target.kind == category)
		if !ok {
			return nil, nil, fileError(d.path, d.unknownClass(d.rows[i]))
		}
		y[i] = T(encoded)
	}
	x = make([]T, d.Len()*inputs)
	d.table.eachRow(d.rows, func(i int, cells []float64) {
		encodeRow(x[i*inputs:][:inputs], cells, e.Features, d.features)
	})
	return x, y, nil
}

func encodeRow[T float32 | float64](dst []T, cells []float64, features []Feature, fields []*field) {
	for k, f := range fields {
		feature, value := &features[k], cells[f.index]
		if feature.Min == nil {
			if place := f.categoryOf[int(value)]; place != unknown {
				dst[place] = 1
			}
			dst = dst[len(feature.Categories):]
			continue
		}
		// The first test also keeps -0 from giving other bits than 0.
		if low, high := *feature.Min, *feature.Max; value != low && high != low {
			dst[0] = T((value - low) / (high - low))
		}
		dst = dst[1:]
	}
	dst[0] = 1
}

func (d *Data) unknownClass(row int) error {
	where, class := fmt.Sprint("row ", row+1), formatNumber(d.targetCells[row])
	if d.target.kind == category {
		l := d.target.levels[int(d.targetCells[row])]
		where, class = fmt.Sprint("line ", l.line), l.text
	}
	return fmt.Errorf("%s, %v: the training data has no class %s; correct it, or drop such rows with --missing=%[3]s",
		where, d.target.column, quote(class))
}
