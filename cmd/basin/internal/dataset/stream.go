package dataset

import (
	"context"
	"fmt"
	"math"
)

// sink takes a file's rows one at a time, so that its table need not hold them. It
// is given the cells of a line or of an array's row, or else the fault that it has.
type sink func(t *table, cells []float64, line int, fault error) error

// Example is one row of a file, encoded.
type Example struct {
	// Inputs is valid during the visit. It is nil if the row cannot be encoded, and then Fault says why.
	Inputs []float32
	Fault  error
	// Target is the class number or the standardised target. It is NaN if the row
	// has none, or has a class that the encoding lacks.
	Target float64
	// Hash is as in [Data.RowHashes], if the row has a Target.
	Hash uint64
}

// Stream encodes each row of a file as training did, and holds only one at a time.
// The file need not have the target. It gives notes as Load does.
func Stream(ctx context.Context, path string, flags Flags, e *Encoding, s *Schema, visit func(Example) error) ([]string, error) {
	like, err := s.table(e)
	if err != nil {
		return nil, err
	}
	how := reading{Flags: flags, like: like, dropFlag: "--drop-lines"}
	var labels *table
	if flags.Labels != "" {
		if labels, err = openLabels(ctx, how); err != nil {
			return nil, fileError(flags.Labels, err)
		}
	}
	var visitErr error // kept apart, since it is not the file's
	inputs, label, far, encodeTarget := make([]float32, e.Inputs()), make([]float64, 1), newOutliers(e), e.Target.encoder(like.target)
	hasher := newRowHasher(e, len(e.Features), like.target)
	how.sink = func(t *table, cells []float64, line int, fault error) error {
		example := Example{Fault: fault, Target: math.NaN()}
		if fault == nil {
			example.Fault = t.checkEncodable(cells, line, e)
		}
		if example.Fault == nil {
			clear(inputs)
			example.Inputs = encodeRow(inputs, e, t.features, cells)
			far.see(t.features, cells)
			target := math.NaN()
			if labels != nil && t.rows <= labels.rows {
				target = labels.row(t.rows-1, label)[0]
			} else if t.target != nil {
				target = t.target.cell(cells)
			}
			if !math.IsNaN(target) {
				example.Target, example.Hash = encodeTarget(target), hasher.hash(t.features, cells, target)
			}
		}
		visitErr = visit(example)
		return visitErr
	}
	t, err := openTable(ctx, path, how)
	switch {
	case visitErr != nil:
		return nil, visitErr
	case err != nil:
		return nil, fileError(path, err)
	case labels != nil && labels.rows != t.rows:
		return nil, fileError(flags.Labels, labels.checkLabels(t.rows))
	}
	return append(t.notes.lines(path+": "), far.warnings(path)...), nil
}

func (t *table) checkEncodable(cells []float64, line int, e *Encoding) error {
	for _, c := range t.features {
		if cell := c.cell(cells); math.IsInf(cell, 0) {
			return fmt.Errorf("%s %d, %v: the value is infinite", t.rowNoun, line, c)
		} else if math.IsNaN(cell) && !e.FillsGaps {
			return fmt.Errorf("%s %d, %v: the value is missing, and the model was trained without --gaps fill", t.rowNoun, line, c)
		}
	}
	return nil
}
