package experiment

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/settings"
)

// Limits on new work. Each is where the memory comes to several gigabytes: a lower
// one would refuse settings that an earlier release ran. docs/runs.md states them.
const (
	maxMatchedUnits = 8192 // matching a layer's units takes time cubic in their number
	maxSearchCells  = 2e9  // the ends of all the descents
	maxHeldCells    = 1e9  // numbers in the records that an analysis holds at once
	maxRows         = 3e7  // of the tables whose length the settings choose
	maxLabelBytes   = 4e9  // of the columns that repeat the swept values in each row
)

// CheckLimits refuses a run whose memory or time would be out of proportion to
// its work. It is for new work: a run that is already stored opens without it.
func (e *Experiment) CheckLimits() error {
	var held, rows, labels float64
	for _, p := range e.points {
		if err := p.checkLimits(); err != nil {
			return fmt.Errorf("%s%w", lead(p.label()), err)
		}
		held, rows, labels = held+p.heldCells()+p.ownCells(), rows+p.tableRows(), labels+p.tableRows()*float64(len(p.label()))
	}
	return cmp.Or(
		atMost("the count of numbers that the analysis holds (see replicas, delta, tbar and hidden)", held, maxHeldCells),
		atMost("the count of table rows (see resolution, replicas and starts)", rows, maxRows),
		atMost("table rows × the length of a point's name and swept values", labels, maxLabelBytes),
	)
}

func (p *point) checkLimits() error {
	if p.Kind == "wells" {
		return nil
	}
	err := p.checkLabelNoise()
	if p.matchesUnits() {
		err = cmp.Or(err, atMost("the widest layer in which distances are measured (see hidden and copies)", float64(slices.Max(p.Hidden)), maxMatchedUnits))
	}
	if p.searches() {
		err = cmp.Or(err, atMost("starts × weights", float64(p.Starts)*weights(p), maxSearchCells))
	}
	return err
}

func (p *point) hasMinima() bool {
	return p.Kind != "wells" && p.Kind != "drift" && (p.Kind != "risk" || p.tracksSet())
}

func (p *point) hasFixedMinima() bool { return p.hasMinima() && !p.isOwn() }

// matchesUnits reports whether distances are measured to every arrangement of a minimum.
func (p *point) matchesUnits() bool { return p.hasFixedMinima() && p.Kind != "ascent" }

// searches reports whether the point's minima are found by descent.
func (p *point) searches() bool { return p.hasMinima() && !p.isTeacherShaped() }

// heldCells counts the numbers that the analysis holds for a point.
func (p *point) heldCells() float64 {
	byDelta := float64(p.Replicas) * float64(len(p.Delta))
	switch {
	case p.Phases:
		return 2 * float64(min(p.Replicas, detailedReplicas)) * float64(len(p.TBar))
	case p.Kind == "assumptions":
		return 3*byDelta + weights(p)*weights(p)
	case p.LocalBound:
		return 5 * byDelta
	case p.Kind == "risk":
		return 3 * byDelta
	case p.Kind == "ascent":
		return byDelta
	}
	return 0
}

// ownCells counts the numbers that the analysis holds about own minima.
func (p *point) ownCells() float64 {
	const perMinimum = 12
	if !p.isOwn() {
		return 0
	}
	return float64(p.Replicas) * float64(perMinimum+len(p.Delta))
}

func (p *point) tableRows() float64 {
	rows := float64(len(p.Delta))
	switch p.Kind {
	case "stagnation", "optimizers":
		rows *= float64(len(p.TBar))
	case "landscape":
		rows = float64(p.Resolution*p.gridRows()) + float64(p.Replicas)*float64(len(settings.EvenSteps(p.Steps)))
	case "assumptions":
		rows += weights(p)
	}
	if p.isOwn() {
		rows += float64(p.Replicas)
	}
	if p.searches() {
		rows += float64(p.Starts)
	}
	return rows
}
