package dataset

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/basin/basin/internal/source"
)

// Example is one row of a file, encoded.
type Example struct {
	// Inputs is valid during the visit. It is nil if the row cannot be encoded, and then Fault says why.
	Inputs []float32
	Fault  error
	// Target is the class number or the standardised target. It is NaN if the row
	// has none, has a class that the encoding lacks, or is no data.
	Target float64
	// Hash is as in [Data.RowHashes], if the row has a Target.
	Hash uint64
}

// Stream encodes each row of a file as training did, and holds only one at a time.
// The file need not have the target. It gives notes as Load does.
func Stream(
	ctx context.Context, path string, flags Flags, e *Encoding, s *Schema, visit func(Example) error,
) ([]string, error) {
	trained, err := s.table(e)
	if err != nil {
		return nil, err
	}
	var labels *table
	if flags.Labels != "" {
		if labels, err = trained.followLabels(ctx, flags); err != nil {
			return nil, err
		}
	}
	inputs, label, far := make([]float32, e.Inputs()), make([]float64, 1), newOutliers(e)
	encodeTarget, hasher := e.Target.encoder(trained.target), newRowHasher(e, len(e.Features), trained.target)
	encode := func(t *table, r row) Example {
		example := Example{Fault: t.checkEncodable(r, e), Target: math.NaN()}
		if example.Fault != nil {
			return example
		}
		clear(inputs)
		example.Inputs = encodeRow(inputs, e, t.features, r.cells)
		far.see(t.features, r.cells)
		target := math.NaN()
		if labels != nil && t.rows < labels.rows {
			target = labels.target.value(labels.row(t.rows, label)[0])
		} else if t.target != nil {
			target = t.target.value(t.target.cell(r.cells))
		}
		if !math.IsNaN(target) && !r.isFiller {
			example.Target, example.Hash = encodeTarget(target), hasher.hash(t.features, r.cells, target)
		}
		return example
	}
	var visitErr error // kept apart, since it is not the file's
	t, err := withFile(ctx, path, flags, func(f file) error {
		if f.source.Format == source.Text {
			f.source.Unlimit()
		}
		if err := f.follow(trained); err != nil {
			return err
		}
		return f.each(func(r row) error {
			visitErr = visit(encode(f.table, r))
			f.rows++
			return visitErr
		})
	})
	switch {
	case visitErr != nil:
		return nil, visitErr
	case err != nil:
		return nil, err
	case t.rows == 0:
		return nil, fileError(path, errNoRows)
	case labels != nil && labels.rows != t.rows:
		return nil, labels.checkCount(flags.Labels, t.rows)
	}
	t.noteUnknownCategories()
	return append(t.report(path), far.warnings(path)...), nil
}

// checkEncodable says why a row has no inputs, if it has none. It counts the row's levels.
func (t *table) checkEncodable(r row, e *Encoding) error {
	if r.fault != nil && (r.fault.column == nil || r.fault.column != t.target) {
		return r.fault
	}
	for _, c := range t.features {
		cause := ""
		switch cell := c.cell(r.cells); {
		case math.IsInf(cell, 0):
			cause = "infinite"
		case math.IsNaN(cell) && !e.FillsGaps:
			cause = "missing, and the model was trained without gaps and without --gaps fill"
		case c.isCategory() && !math.IsNaN(cell):
			if err := c.checkText(c.levels[int(cell)]); err != nil {
				return err
			}
			c.use(cell)
		}
		if cause != "" {
			return fmt.Errorf("%s %d, %v: the value is %s", cmp.Or(t.rowNoun, "line"), r.line, c, cause)
		}
	}
	return nil
}
