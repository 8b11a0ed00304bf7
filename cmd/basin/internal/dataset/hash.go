package dataset

import "math"

// RowHashes identifies each row by its content: the values of its features and of its target.
// The order and the spelling of a file do not matter, nor the columns that are left out.
//
// If e is nil, only equal rows of d have equal hashes. Otherwise the hashes serve for every
// file that is read by e, and a row keeps its hash when it is saved again with fewer digits.
// Models store those, so they must never change.
func (d *Data) RowHashes(e *Encoding) []uint64 {
	h, hashes := newRowHasher(e, len(d.features), d.target), make([]uint64, d.Len())
	d.eachRow(d.subset, func(i int, cells []float64) {
		hashes[i] = h.hash(d.features, cells, d.target.value(d.targetCells[d.subset[i]]))
	})
	return hashes
}

type rowHasher struct {
	// narrow says which features, and last the target, are rounded to float32.
	narrow []bool
	// class gives the number of a target's class. It is nil for a quantity.
	class func(float64) float64
}

func newRowHasher(e *Encoding, features int, target *column) rowHasher {
	h := rowHasher{narrow: make([]bool, features+1)}
	if e == nil {
		return h
	}
	for k, f := range e.Features {
		h.narrow[k] = f.Min != nil && float32Resolves(*f.Min, *f.Max)
	}
	if t := e.Target; t.Mean != nil {
		h.narrow[features] = float32Resolves(*t.Mean-*t.Deviation, *t.Mean+*t.Deviation)
	} else {
		h.class = t.encoder(target)
	}
	return h
}

// float32Resolves reports whether float32 has thousands of values in a range, as it has not for an hour's timestamps.
func float32Resolves(low, high float64) bool {
	size := max(math.Abs(low), math.Abs(high))
	return high-low >= 0x1p-12*size && 0x1p-100 < size && size < 0x1p100
}

func (h rowHasher) hash(features []*column, cells []float64, target float64) (sum uint64) {
	for k, c := range features {
		sum += h.term(k, c.value(c.cell(cells)))
	}
	if h.class != nil {
		target = h.class(target)
	}
	return sum + h.term(len(features), target)
}

// term scrambles the k-th value of a row, as SplitMix64 does its state.
func (h rowHasher) term(k int, value float64) uint64 {
	if h.narrow[k] {
		value = float64(float32(value))
	}
	z := math.Float64bits(value + 0) // -0 is 0
	if math.IsNaN(value) {
		z = math.MaxUint64
	}
	z += uint64(k+1) * 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}
