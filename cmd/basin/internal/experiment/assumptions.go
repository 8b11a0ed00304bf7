package experiment

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

func init() {
	addKind("assumptions", kind{
		Kind:   takes(networkKeys + "Minima Radii"),
		single: assumptionJobs[float32], double: assumptionJobs[float64], analyse: analyseAssumptions,
		check: checkAssumptions,
		memory: func(p *point) footprint {
			d := weights(p)
			return footprint{held: p.allRecords(3) + d*d, rows: d, working: 3 * float64(p.N) * d}
		},
	})
}

const (
	gramJob = "gram"

	coarsePieces = 4
	tailShrink   = 16 // the tails of n examples are compared with those of n/tailShrink
	tailLevels   = 8  // standard deviations at which tails are counted
)

// probeRecord is what one random corner of the balls shows, with one sample of examples.
type probeRecord struct {
	Segments []segmentRecord // by δ

	// Of the examples' gradients along a random direction, in standard deviations:
	Orlicz, OrliczOfFew float64   // the sub-Gaussian norm, of all the examples and of the first few
	Beyond              []float64 // the share beyond 1, 2, ...
}

// segmentRecord describes R between a point and its projection on the minima.
type segmentRecord struct {
	Convex       bool
	Fine, Coarse float64 // the largest ‖∇R(a) − ∇R(b)‖/‖a − b‖ between neighbours, at two spacings
}

// gramRecord is E[∇f∇fᵀ] at the best minimum, row by row.
type gramRecord struct{ Entries []float64 }

func checkAssumptions(p *point) error {
	const mostWeights = 2000 // the time to find the eigenvalues is cubic in them
	if p.outputs() > 1 {
		return fmt.Errorf("kind assumptions is for a network with one output, "+
			"and %w to a target of classes, or to a teacher with more", settings.ErrForeignKey)
	}
	return atMost("the number of weights (see hidden)", weights(p), mostWeights)
}

func assumptionJobs[T kernels.Float](w *problem[T]) jobs[T] {
	work := result.Job{
		Count: w.Replicas, Unit: 8, Cost: float64(len(w.Delta)*segmentPieces*w.Points+w.N) * weights(w.point),
	}
	return jobs[T]{
		replicaJob: singleJob[T](work, w.probe),
		minimaJob:  w.describeMinima(),
		gramJob:    singleJob[T](oneRecord, w.measureGram),
	}
}

func (w *problem[T]) probe(ctx context.Context, replica int) (r probeRecord, err error) {
	found, truth, err := w.minimaAndRisk(ctx)
	if err != nil {
		return r, err
	}
	training, err := w.trainingRisk(replica)
	if err != nil {
		return r, err
	}
	d := w.network.Dim()
	r.Segments, err = collect(ctx, len(w.Delta), func(i int) (segmentRecord, error) {
		from, to := w.randomCorner(found.best(), replica, w.Delta[i]), make([]T, d)
		found.set.Project(to, from)
		return walkSegment(truth, from, to), nil
	})
	// The smallest ball, so that the record does not depend on which δ the verdicts quote.
	gradients, direction := training.ExampleGradients(w.randomCorner(found.best(), replica, w.Delta[0])), make([]T, d)
	kernels.Normal(direction, w.stream(replica, forDirections), uint64(d), serial)
	r.addTails(project(gradients, direction))
	return r, err
}

func walkSegment[T kernels.Float](risk sgd.Objective[T], from, to []T) segmentRecord {
	var values []float64
	var gradients [][]T
	for _, at := range cutSegment(from, to) {
		gradient := make([]T, len(at))
		values = append(values, risk.Evaluate(at, gradient))
		gradients = append(gradients, gradient)
	}
	steepest := func(stride int) (most float64) {
		for i := stride; i <= segmentPieces; i += stride {
			most = max(most, length(minus(gradients[i], gradients[i-stride])))
		}
		return most / (length(minus(from, to)) * float64(stride) / segmentPieces)
	}
	return segmentRecord{isConvex(values), steepest(1), steepest(segmentPieces / coarsePieces)}
}

// project returns each row's product with a direction.
func project[T kernels.Float](m kernels.Matrix[T], direction []T) []float64 {
	products := make([]float64, m.Rows)
	for i := range products {
		products[i] = dot(m.Row(i), direction)
	}
	return products
}

func (r *probeRecord) addTails(noise []float64) {
	deviation := length(centre(noise)) / math.Sqrt(float64(len(noise)))
	r.Beyond = make([]float64, tailLevels)
	for i, v := range noise {
		noise[i] = math.Abs(v) / deviation
		for level := 0; level < tailLevels && noise[i] > float64(level+1); level++ {
			r.Beyond[level] += 1 / float64(len(noise))
		}
	}
	r.Orlicz, r.OrliczOfFew = orliczNorm(noise), orliczNorm(noise[:max(len(noise)/tailShrink, 1)])
}

// orliczNorm returns the least τ for which exp(z²/τ²) averages at most 2, by bisection.
func orliczNorm(sizes []float64) float64 {
	// The largest term alone is too large at low, and all are under 2 at high.
	top := slices.Max(sizes)
	low, high, terms := top/6, top*1.25, make([]float64, len(sizes))
	for range 14 {
		middle, sum := (low+high)/2, 0.0
		for i, z := range sizes {
			terms[i] = z / middle * (z / middle)
		}
		kernels.Exp(terms, terms, serial)
		for _, term := range terms {
			sum += term
		}
		if sum > 2*float64(len(sizes)) {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

func (w *problem[T]) measureGram(ctx context.Context, _ int) (r gramRecord, err error) {
	found, err := w.minima(ctx)
	if err != nil {
		return r, err
	}
	jacobian := sgd.Jacobian(w.network, convert[float64](found.best()), convertMatrix[float64](w.examples(0).X), serial)
	gram := kernels.NewMatrix[float64](jacobian.Cols, jacobian.Cols)
	kernels.Gemm(kernels.Trans, kernels.NoTrans, 1/float64(w.N), jacobian, jacobian, 0, gram, serial)
	return gramRecord{gram.Data}, nil
}
