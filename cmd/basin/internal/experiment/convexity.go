package experiment

import (
	"context"
	"slices"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

const convexityJob = "convexity"

const (
	segmentPieces = 16 // into which the segment from a point to its projection is cut
	// R is an average over finitely many points, whose kinks bend it by less than this.
	bendTolerance = 1e-6
)

// ballRecord describes R within one δ of the best minimum.
type ballRecord struct {
	Radius   float64 // δ as a distance
	IsConvex bool    // along every segment tried, and least at the minimum
	Rise     float64 // of R along the median segment, if it is convex
}

// isFlat reports whether R rises too little for a bend in it to show.
func (r ballRecord) isFlat() bool { return r.IsConvex && r.Rise < 100*bendTolerance }

// checkConvexity returns the job whose one record is a ballRecord for each δ.
func (w *problem[T]) checkConvexity() job[T] {
	size := onlyIf(w.Convexity && w.hasFixedMinima(), oneRecord)
	return singleJob[T](size, func(ctx context.Context, _ int) ([]ballRecord, error) {
		const mostPoints = 16384
		found, err := w.minima(ctx)
		if err != nil {
			return nil, err
		}
		risk, err := w.riskOver(w.network, min(w.Points, mostPoints))
		if err != nil {
			return nil, err
		}
		return collect(ctx, len(w.Delta), func(d int) (ballRecord, error) {
			radius := w.radii(found)[d]
			if known, ok := w.balls.Load(radius); ok {
				return known.(ballRecord), nil
			}
			ball, err := w.probeBall(ctx, risk, found, radius)
			if err == nil {
				w.balls.Store(radius, ball)
			}
			return ball, err
		})
	})
}

// probeBall follows R from random corners of balls along the orbit to their projections, until it bends the wrong way.
func (w *problem[T]) probeBall(
	ctx context.Context, risk *sgd.Risk[T], found *minima[T], radius float64,
) (ballRecord, error) {
	const segments = 512
	rises, riskAt := make([]float64, segments), sgd.GroupRisk(risk)
	for i := range rises {
		from, to := w.randomCorner(w.rescaled(found.best(), i), i, radius), make([]T, w.network.Dim())
		found.set.Project(to, from)
		values := riskAt(asColumns(cutSegment(from, to)))
		if ctx.Err() != nil || !isConvex(values) || values[segmentPieces] > slices.Min(values)+bendTolerance {
			return ballRecord{Radius: radius}, ctx.Err()
		}
		rises[i] = values[0] - values[segmentPieces]
	}
	return ballRecord{radius, true, median(rises)}, nil
}

// rescaled is a random point of a minimum's orbit. A ReLU unit keeps its scale where the new one would leave the box.
func (w *problem[T]) rescaled(minimum []T, index int) []T {
	if w.network.Activation != sgd.ReLU {
		return minimum
	}
	factors := make([]T, len(minimum))
	kernels.Uniform(factors, w.stream(index, forDirections), 0, serial)
	for i, u := range factors {
		factors[i] = T(w.Rho) * (u - 0.5) * 2
	}
	kernels.Exp(factors, factors, serial)
	at := minimum
	for l, units := range w.Hidden {
		for unit := range units {
			trial := slices.Clone(at)
			below, above := sgd.Layers(w.network, trial)[l], sgd.Layers(w.network, trial)[l+1]
			kernels.Scale(below.Row(unit), factors[0], below.Row(unit), serial)
			for i := range above.Rows {
				above.Row(i)[unit] /= factors[0]
			}
			factors = factors[1:]
			if largestSize(trial) <= w.room() {
				at = trial
			}
		}
	}
	return at
}

// randomCorner moves one random group of a minimum's weights by a distance, in a random direction.
func (w *problem[T]) randomCorner(minimum []T, index int, distance float64) []T {
	stream, groups := w.stream(index, forDirections), w.groups()
	direction, chosen := make([]T, w.network.Dim()), make([]int, 1)
	kernels.Normal(direction, stream, 0, serial)
	kernels.Integers(chosen, len(groups), stream, 0, serial)
	return corner(minimum, direction, groups[chosen[0]], distance)
}

// cutSegment returns evenly spaced points from one end to the other.
func cutSegment[T kernels.Float](from, to []T) (points [][]T) {
	for i := range segmentPieces + 1 {
		share := float64(i) / segmentPieces
		points = append(points, combine(1-share, from, share, to))
	}
	return points
}

func asColumns[T kernels.Float](points [][]T) kernels.Matrix[T] {
	columns := kernels.NewMatrix[T](len(points[0]), len(points))
	kernels.TransposeInto(columns, kernels.MatrixOf(len(points), len(points[0]), slices.Concat(points...)), serial)
	return columns
}

func isConvex(values []float64) bool {
	holds := true
	for i := 1; i < len(values)-1; i++ {
		holds = holds && (values[i-1]-values[i])+(values[i+1]-values[i]) >= -bendTolerance
	}
	return holds
}
