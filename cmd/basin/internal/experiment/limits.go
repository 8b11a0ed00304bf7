package experiment

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/memory"
)

// footprint counts what a point takes of memory.
type footprint struct {
	held    float64 // numbers that its analysis holds
	rows    float64 // of its tables
	working float64 // numbers that a thread takes to compute its records
}

// allRecords is what an analysis holds that keeps every replica's record, with so many numbers for each δ.
func (p *point) allRecords(byDelta int) float64 {
	const others = 64 // with the copies that an analysis makes
	return float64(p.Replicas) * float64(others+byDelta*len(p.Delta))
}

// CheckLimits refuses new work that cannot fit in memory, or would never end. A stored run opens without it.
func (e *Experiment) CheckLimits() error {
	for _, p := range e.points {
		if err := cmp.Or(p.checkLabelNoise(), p.checkMatching()); err != nil {
			return fmt.Errorf("%s%w", lead(p.label()), err)
		}
	}
	if err := e.checkCurveRows(); err != nil {
		return err
	}
	computing, analysing := e.bytesNeeded()
	work, keys := "computing the records", "hidden, n, points, starts or --threads"
	if analysing > computing {
		work, keys = "making the tables", "replicas, resolution, or the number of points or of values of delta and tbar"
	}
	if err := memory.Reserve(computing+analysing, 0); err != nil {
		return fmt.Errorf("%s %w: lower %s", work, err, keys)
	}
	return nil
}

func (p *point) checkMatching() error {
	const mostUnits = 8192 // matching a layer's units takes time cubic in their number
	if !p.hasFixedMinima() || p.kind.skipsDistances || len(p.Hidden) == 0 {
		return nil
	}
	return atMost("the widest layer in which distances are measured (see hidden and copies)",
		float64(slices.Max(p.Hidden)), mostUnits)
}

// bytesNeeded estimates the memory for the largest point's records, and for the tables of all. A shard makes none.
func (e *Experiment) bytesNeeded() (computing, analysing float64) {
	const (
		copiesOfTables = 3   // as they grow, and as they are written
		rowBytes       = 70  // besides the point's name and swept values
		indexBytes     = 100 // for each unit of records
	)
	for _, p := range e.points {
		f, numberBytes := p.footprint(), 4.0
		if p.Precision == "float64" {
			numberBytes = 8
		}
		units := 1 + (p.Replicas-1)/p.jobs[replicaJob].Unit
		numbers := p.derivedCells() + float64(min(e.threads, units))*f.working
		if p.data != nil {
			numbers += float64(p.data.Rows) * float64(p.inputs()+p.targets())
		}
		computing = max(computing, numberBytes*numbers)
		if e.Manifest.Shard == nil {
			analysing += 8*f.held + copiesOfTables*f.rows*float64(rowBytes+len(p.label())) + indexBytes*float64(units)
		}
	}
	return computing, analysing
}

// together is how many replicas a thread trains at once.
func (p *point) together() int {
	if !p.trains() {
		return 1
	}
	return min(p.Replicas, max(p.jobs[replicaJob].Unit, p.jobs[replicaJob].Group))
}

// footprint adds to the kind's own what its examples, its training and its minima take.
func (p *point) footprint() footprint {
	f, together := p.kind.memory(p), p.together()
	f.working += p.TrainingNumbers(p.network, together)
	// The library holds several replicas' examples at once only while they are few.
	const mostHeldTogether = 1 << 24
	examples := float64(p.N) * float64(p.inputs()+p.targets())
	f.working += 2*examples + min(float64(together)*examples, mostHeldTogether)
	if p.isOwn() {
		f.held, f.rows = f.held+p.allRecords(1), f.rows+float64(p.Replicas)
		const mostStepsKept = 1 << 25 // numbers, by the library
		f.working += min(float64(together)*steps(p)*weights(p), mostStepsKept)
	}
	return f
}
