package experiment

import (
	"context"
	"sort"

	"github.com/basin/basin/kernels"
)

func init() {
	addKind("stagnation", kind{
		Kind: takes(trainingKeys+"Claims Minima Centre Radii Window Tracking",
			"settles", "theorem", "rises", "decay", "horizon", "box", "width"),
		single: stagnationJobs[float32], double: stagnationJobs[float64], analyse: analyseStagnation,
		memory: stagnationMemory,
	})
}

// detailedReplicas is how many replicas keep their paths. The rest keep little, so that millions fit on a disk.
const detailedReplicas = 128

// stagnationRecord is one replica's history with B.
type stagnationRecord struct {
	End         ending
	LastExit    []int  // by δ: the last step outside B, or -1
	FirstEntry  []int  // by δ: the first step inside B, or -1; only with phases
	Outside     []byte // by t̄: how many of the δ, which ascend, are too small to hold the replica
	TouchedWall bool
	Product     float64    // of the final spectral norms
	Own         *ownRecord // nil with fixed minima

	Distance, SquaredStep []float32 // by t̄; only with phases, for the first detailedReplicas
}

func stagnationJobs[T kernels.Float](w *problem[T]) jobs[T] {
	return jobs[T]{
		replicaJob: batchJob(w.trainingWork(), measureStagnation[T]),
		holdingJob: batchJob(onlyIf(w.ladder() != nil, w.trainingWork()), measureHolding[T]),
		minimaJob:  w.describeMinima(), convexityJob: w.checkConvexity(),
	}
}

// stagnationMemory does not grow with the replicas, since a tally sums them.
func stagnationMemory(p *point) footprint {
	cells := float64(len(p.TBar) * len(p.Delta))
	f := footprint{held: 2 * cells, rows: 2 * cells}
	if p.Phases {
		f.held += float64(min(p.Replicas, detailedReplicas) * len(p.TBar))
	}
	return f
}

func measureStagnation[T kernels.Float](ctx context.Context, b *batch[T]) ([]stagnationRecord, error) {
	if err := b.study(ctx); err != nil {
		return nil, err
	}
	products, err := b.spectralProducts(b.replicas)
	if err != nil {
		return nil, err
	}
	return eachReplica(ctx, b, func(run *replica[T]) (r stagnationRecord, err error) {
		r = stagnationRecord{
			End: run.ending(), LastExit: run.LastExit, FirstEntry: run.FirstEntry,
			TouchedWall: run.TouchedWall, Product: products[run.index-b.first],
			Outside: make([]byte, len(run.Distance)),
		}
		for t, distance := range run.Distance {
			r.Outside[t] = byte(sort.SearchFloat64s(b.Delta, distance))
		}
		if b.Phases && run.index < detailedReplicas {
			r.Distance, r.SquaredStep = convert[float32](run.Distance), convert[float32](run.SquaredStep)
		}
		r.Own, err = run.describeOwn(ctx)
		return r, err
	})
}
