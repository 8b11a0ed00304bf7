package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// The values of --gaps.
const (
	dropGaps = "drop"
	fillGaps = "fill"
)

// chooseRows keeps the rows with a target, and of those only the complete ones unless gaps are filled.
func (d *Data) chooseRows() error {
	labelled, complete, err := d.findGaps()
	if err != nil {
		return err
	}
	because := "--gaps fill says so"
	if d.how.Gaps == "" {
		because = "the training data's were"
	}
	if d.gapRule == "" {
		d.gapRule = dropGaps
		if loss := d.lossByDropping(labelled, complete); loss != "" {
			d.gapRule, because = fillGaps, "dropping their rows would lose "+loss+" (--gaps drop does so)"
		}
	}
	dropped, advice := describeGaps(d.target), ""
	if d.usable = complete; d.gapRule == fillGaps {
		d.usable = labelled
		d.notes.list("filled gaps, with a column's mean or no category, and marked them, since "+because, describeGaps(d.features...)...)
	} else if len(complete) < len(labelled) {
		dropped, advice = slices.Concat(describeGaps(d.features...), dropped), " (--gaps fill keeps those with a target)"
	}
	if d.subset = d.usable; d.Len() == 0 {
		return errors.New("every row has a missing value" + advice + ": " + joinSome(dropped))
	}
	d.notes.list(fmt.Sprintf("dropped %s with missing values, leaving %d%s", count(d.rows-d.Len(), "row"), d.Len(), advice), dropped...)
	return nil
}

// findGaps counts each column's gaps. It lists the rows with a target, and those of them with every feature.
func (d *Data) findGaps() (labelled, complete []int, err error) {
	if d.targetCells == nil {
		d.targetCells = d.cellsOf(d.target)
	}
	labelled, complete = make([]int, 0, d.rows), make([]int, 0, d.rows)
	noteUnusable := func(c *column, cell float64, row int) {
		if c.gaps++; math.IsInf(cell, 0) && err == nil {
			err = fmt.Errorf("row %d, %v: the value is infinite; make it NaN, which is a missing value", row+1, c)
		}
	}
	d.everyRow(func(row int, cells []float64) {
		if target := d.targetCells[row]; !isFinite(target) {
			noteUnusable(d.target, target, row)
			return
		}
		isComplete := true
		for _, c := range d.features {
			if cell := c.cell(cells); !isFinite(cell) {
				noteUnusable(c, cell, row)
				isComplete = false
			}
		}
		if labelled = append(labelled, row); isComplete {
			complete = append(complete, row)
		}
	})
	return labelled, complete, err
}

func isFinite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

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
	d.groupTarget()
	classes, left := len(d.targetValues), len(d.distinctTargets(complete))
	if isClasses, _ := d.LooksLikeClasses(); isClasses && left < classes {
		return fmt.Sprintf("%d of %d classes", classes-left, classes)
	}
	return ""
}

func describeGaps(columns ...*column) (where []string) {
	for _, c := range columns {
		if c.gaps > 0 {
			where = append(where, fmt.Sprintf("%d in %v", c.gaps, c))
		}
	}
	return where
}
