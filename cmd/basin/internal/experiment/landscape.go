package experiment

import (
	"context"
	"errors"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

func init() {
	addKind("landscape", kind{
		Kind:   withoutData(trainingKeys + "Minima Radii Plane"),
		single: landscapeJobs[float32], double: landscapeJobs[float64], analyse: analyseLandscape,
		check: func(p *point) error {
			if !p.isTeacherShaped() || len(p.Hidden) == 0 || p.Hidden[0] < 2 {
				return errors.New(
					"kind landscape needs hidden to be the teacher's, with two units or more in the first layer")
			}
			return nil
		},
		memory: func(p *point) footprint {
			spots := float64(p.Resolution*p.gridRows()) + float64(p.Replicas)*float64(len(settings.EvenSteps(p.Steps)))
			return footprint{held: 2 * spots, rows: spots}
		},
	})
}

// The landscape's jobs, after the replicas' paths.
const (
	surveyJob = "survey"
	gridJob   = "grid"
)

// spot is a place on the plane.
type spot struct{ X, Y float64 }

// plane passes through 0, the teacher, and its twin with the first two units swapped.
type plane[T kernels.Float] struct {
	across, up []T  // orthonormal
	minimum    spot // the teacher; the twin is its mirror image
}

func (w *problem[T]) plane() plane[T] {
	teacher := w.teacher().Weights
	twin := slices.Clone(teacher)
	from, to := sgd.Layers(w.network, teacher), sgd.Layers(w.network, twin)
	for unit := range 2 {
		copy(to[0].Row(unit), from[0].Row(1-unit))
		for i := range from[1].Rows {
			to[1].Set(i, unit, from[1].At(i, 1-unit))
		}
	}
	apart, together := length(minus(teacher, twin)), length(combine(1, teacher, 1, twin))
	return plane[T]{
		across: combine(1/apart, teacher, -1/apart, twin), up: combine(1/together, teacher, 1/together, twin),
		minimum: spot{apart / 2, together / 2},
	}
}

func (pl plane[T]) weights(s spot) []T { return combine(s.X, pl.across, s.Y, pl.up) }

// frame returns the corners of the picture, which is 3 wide to 2 high and has both minima and 0 in it.
func frame(minimum spot) (low, high spot) {
	half := 2 * max(minimum.X, minimum.Y)
	return spot{-half, minimum.Y - half/1.5}, spot{half, minimum.Y + half/1.5}
}

// cell returns the centre of a cell of the picture.
func (p *point) cell(minimum spot, row, column int) spot {
	low, high := frame(minimum)
	return spot{
		low.X + (high.X-low.X)*float64(2*column+1)/float64(2*p.Resolution),
		low.Y + (high.Y-low.Y)*float64(2*row+1)/float64(2*p.gridRows()),
	}
}

func (p *point) gridRows() int { return p.Resolution * 2 / 3 }

type (
	// pathRecord is one replica's path, projected on the plane.
	pathRecord struct {
		End  ending
		Path []spot
	}
	// rowRecord is R along one row of the picture.
	rowRecord struct{ Risk []float64 }
	// surveyRecord describes the minima on the plane.
	surveyRecord struct {
		Minimum        spot
		Outlines       [][]spot  // by δ: where B's edge around the teacher cuts the plane
		Segment, Rough []float64 // R from the twin to the teacher, and the same over a quarter of the points
	}
)

func landscapeJobs[T kernels.Float](w *problem[T]) jobs[T] {
	rows := result.Job{Count: w.gridRows(), Unit: 4, Cost: float64(w.Resolution) * float64(w.Points) * weights(w.point)}
	survey := singleJob[T](oneRecord, w.survey)
	paths := batchJob(w.trainingWork(), tracePaths[T])
	return jobs[T]{replicaJob: paths, surveyJob: survey, gridJob: singleJob[T](rows, w.shadeRow)}
}

func tracePaths[T kernels.Float](ctx context.Context, b *batch[T]) ([]pathRecord, error) {
	pl, seen, records := b.plane(), settings.EvenSteps(b.Steps), make([]pathRecord, b.count)
	err := b.watch(ctx, func(run *replica[T], step int, weights []T) bool {
		if r := &records[run.index-b.first]; step == seen[len(r.Path)] {
			r.Path = append(r.Path, spot{dot(weights, pl.across), dot(weights, pl.up)})
		}
		return true
	})
	for i, run := range b.replicas {
		records[i].End = run.ending()
	}
	return records, err
}

func (w *problem[T]) shadeRow(ctx context.Context, row int) (r rowRecord, err error) {
	truth, err := w.risk()
	if err != nil {
		return r, err
	}
	pl := w.plane()
	r.Risk, err = collect(ctx, w.Resolution, func(column int) (float64, error) {
		return truth.Evaluate(pl.weights(w.cell(pl.minimum, row, column)), nil), nil
	})
	return r, err
}

const landscapePieces = 40 // of the segment between the minima

func (w *problem[T]) survey(ctx context.Context, _ int) (r surveyRecord, err error) {
	found, truth, err := w.minimaAndRisk(ctx)
	if err != nil {
		return r, err
	}
	rough, err := w.riskOver(w.network, w.Points/4)
	if err != nil {
		return r, err
	}
	pl := w.plane()
	r.Minimum = pl.minimum
	for i := range landscapePieces + 1 {
		at := pl.weights(spot{alongSegment(pl.minimum, i), pl.minimum.Y})
		r.Segment, r.Rough = append(r.Segment, truth.Evaluate(at, nil)), append(r.Rough, rough.Evaluate(at, nil))
	}
	r.Outlines, err = collect(ctx, len(w.Delta), func(d int) ([]spot, error) {
		return outline(pl.minimum, func(s spot) bool { return found.set.Distance(pl.weights(s)) <= w.Delta[d] }), nil
	})
	return r, err
}

func alongSegment(minimum spot, i int) float64 {
	return minimum.X * float64(2*i-landscapePieces) / landscapePieces
}

// outline finds where rays from a centre first leave a set. The rays aim at a square, which needs no sines.
func outline(centre spot, inside func(spot) bool) []spot {
	const perSide, strides, bisections = 16, 200, 12
	var edge []spot
	for i := range 4*perSide + 1 {
		ray := spot{1, float64(2*(i%perSide)-perSide) / perSide}
		for range i / perSide {
			ray = spot{-ray.Y, ray.X}
		}
		at := func(t float64) spot { return spot{centre.X + float64(t*ray.X), centre.Y + float64(t*ray.Y)} }
		reach, stride := 0.0, (centre.X+centre.Y)/50
		for n := 0; n < strides && inside(at(reach+stride)); n++ {
			reach += stride
		}
		for range bisections {
			if stride /= 2; inside(at(reach + stride)) {
				reach += stride
			}
		}
		edge = append(edge, at(reach))
	}
	return edge
}
