package dataset

import (
	"errors"
	"fmt"
	"math"
)

// The values of --gaps.
const (
	dropGaps = "drop"
	fillGaps = "fill"
)

// chooseRows keeps the rows with a target, and of those only the complete ones unless gaps are filled.
func (d *Data) chooseRows(found *notes) error {
	labelled, complete, err := d.findGaps()
	if err != nil {
		return err
	}
	because := "--gaps fill says so"
	if d.flags.Gaps == "" {
		because = "the training data's were"
	}
	if d.gaps == "" {
		d.gaps = dropGaps
		if loss := d.lossByDropping(labelled, complete); loss != "" && !d.flags.isFirstReader() {
			d.gaps, because = fillGaps, "dropping their rows would lose "+loss+" (--gaps drop does so)"
		}
	}
	dropping, advice := d.fields(), ""
	if d.usable = complete; d.gaps == fillGaps {
		d.usable, dropping = labelled, []*field{d.target}
		found.addList("filled gaps, with a column's mean or no category, and marked them, since "+because, describeGaps(d.features))
	} else if len(complete) < len(labelled) {
		advice = " (--gaps fill keeps those with a target)"
	}
	if d.rows = d.usable; len(d.rows) == 0 {
		return errors.New("every row has a missing value" + advice + ": " + joinSome(describeGaps(dropping)))
	}
	found.addList(fmt.Sprintf("dropped %s with missing values, leaving %d%s", count(d.table.rows-len(d.rows), "row"), len(d.rows), advice), describeGaps(dropping))
	return nil
}

// findGaps counts each field's gaps. It lists the rows with a target, and those of them with every feature.
func (d *Data) findGaps() (labelled, complete []int, err error) {
	fields := d.fields()
	labelled, complete = make([]int, 0, d.table.rows), make([]int, 0, d.table.rows)
	d.targetCells = make([]float64, d.table.rows)
	d.table.eachRow(sequence(0, d.table.rows), func(row int, cells []float64) {
		d.targetCells[row] = cells[d.target.index]
		hasTarget, isComplete := !math.IsNaN(d.targetCells[row]), true
		for _, f := range fields {
			if value := cells[f.index]; math.IsNaN(value) && (hasTarget || f == d.target) {
				f.gaps++
				isComplete = false
			} else if math.IsInf(value, 0) && err == nil {
				err = fmt.Errorf("row %d, %v: the value is infinite; make it NaN, which is a missing value", row+1, f.column)
			}
		}
		if hasTarget {
			labelled = append(labelled, row)
		}
		if isComplete {
			complete = append(complete, row)
		}
	})
	return labelled, complete, err
}

// lossByDropping says what would be lost with the incomplete rows, if that is too much.
func (d *Data) lossByDropping(labelled, complete []int) string {
	lost := len(labelled) - len(complete)
	switch {
	case lost == 0:
		return ""
	case 2*lost > len(labelled):
		return fmt.Sprintf("%d of %d rows", lost, len(labelled))
	}
	d.usable = labelled
	d.groupCategories(new(notes), d.target)
	if isClasses, _ := d.LooksLikeClasses(); !isClasses {
		return ""
	}
	classes := d.distinctTargets()
	d.usable = complete
	if left := d.distinctTargets(); len(left) < len(classes) {
		return fmt.Sprintf("%d of %d classes", len(classes)-len(left), len(classes))
	}
	return ""
}

func describeGaps(fields []*field) (where []string) {
	for _, f := range fields {
		if f.gaps > 0 {
			where = append(where, fmt.Sprintf("%d in %v", f.gaps, f.column))
		}
	}
	return where
}
