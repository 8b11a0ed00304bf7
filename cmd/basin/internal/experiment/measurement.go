package experiment

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/cmd/basin/internal/stats"
	"github.com/basin/basin/kernels"
)

// measurement is a number about a trained replica. The key measure asks for it by name, and export has a column for it.
type measurement struct {
	name string
	// single and double are the same function in each precision. It never sees a replica that diverged.
	single meter[float32]
	double meter[float64]
	// appliesTo reports whether it means anything at a point. If it is nil, it does wherever replicas are trained.
	appliesTo func(*point) bool
}

type meter[T kernels.Float] func(context.Context, *replica[T]) (float64, error)

// measurements is in the order of export's columns. Another file can add one in init.
var measurements = []measurement{
	{"train_risk", trainRisk[float32], trainRisk[float64], nil},
	{"risk", finalRisk[float32], finalRisk[float64], nil},
	{"gap", finalGap[float32], finalGap[float64], nil},
	{"sharpness", finalSharpness[float32], finalSharpness[float64], nil},
	{"l21_norm", finalL21Norm[float32], finalL21Norm[float64], (*point).hasNetwork},
	{"frobenius_norm", frobeniusNorm[float32], frobeniusNorm[float64], nil},
	{"spectral_product", finalSpectralProduct[float32], finalSpectralProduct[float64], (*point).hasNetwork},
	{"distance_from_start", distanceFromStart[float32], distanceFromStart[float64], nil},
}

func init() { settings.SetChoices("measure", MeasurementNames) }

// MeasurementNames lists what can be measured of a trained replica.
func MeasurementNames() []string {
	return mapped(measurements, func(m measurement) string { return m.name })
}

func (m measurement) inSingle() meter[float32] { return m.single }
func (m measurement) inDouble() meter[float64] { return m.double }
func (m measurement) jobName() string          { return "final " + m.name }
func (m measurement) applies(p *point) bool    { return m.appliesTo == nil || m.appliesTo(p) }
func (m measurement) isAskedOf(p *point) bool  { return slices.Contains(p.Measure, m.name) }

func (measure meter[T]) unlessDiverged(ctx context.Context, r *replica[T]) (float64, error) {
	if r.Diverged {
		return math.NaN(), nil
	}
	return measure(ctx, r)
}

func (p *point) checkMeasurements() error {
	for _, m := range measurements {
		if m.isAskedOf(p) && !m.applies(p) {
			return fmt.Errorf("measure = %q %w to these settings", m.name, settings.ErrForeignKey)
		}
	}
	return nil
}

// showMeasurements adds the means of those that were asked for, as one table and a figure for each sweep.
func (a *analysis) showMeasurements() {
	if !slices.ContainsFunc(a.points, func(p *point) bool { return len(p.Measure) > 0 }) {
		return
	}
	table := a.table("measures", "measure", "value±")
	for _, m := range measurements {
		means := map[*point]stats.Estimate{}
		for _, p := range keep(a.points, m.isAskedOf) {
			var values stats.Moments
			each(a, p, m.jobName(), values.Add)
			means[p] = values.Mean()
			table.row(p, []string{m.name}, means[p].Cells())
		}
		for _, c := range a.curves() {
			if len(keep(c.points, m.isAskedOf)) == len(c.points) {
				line := c.series("", figure.Marked, func(p *point) stats.Estimate { return means[p] })
				a.draw("final_"+m.name, fmt.Sprintf("%sThe mean %s at the final weights.", lead(c.name), m.name),
					figure.Chart{X: c.axis(), Y: figure.Axis{Label: m.name}, Series: []figure.Series{line}})
			}
		}
	}
}

func trainRisk[T kernels.Float](_ context.Context, r *replica[T]) (float64, error) {
	training, err := r.objective()
	if err != nil {
		return 0, err
	}
	return training.Evaluate(r.Weights, nil), nil
}

func finalRisk[T kernels.Float](_ context.Context, r *replica[T]) (float64, error) { return r.risk() }

func finalGap[T kernels.Float](ctx context.Context, r *replica[T]) (float64, error) {
	training, err := trainRisk(ctx, r)
	if err != nil {
		return 0, err
	}
	risk, err := r.risk()
	return risk - training, err
}

func finalSharpness[T kernels.Float](ctx context.Context, r *replica[T]) (float64, error) {
	training, err := r.objective()
	if err != nil {
		return 0, err
	}
	return training.Sharpness(ctx, r.Weights)
}

func finalL21Norm[T kernels.Float](_ context.Context, r *replica[T]) (float64, error) {
	return l21Norm(r.problem.point, r.Weights), nil
}

func frobeniusNorm[T kernels.Float](_ context.Context, r *replica[T]) (float64, error) {
	return length(r.Weights), nil
}

func finalSpectralProduct[T kernels.Float](_ context.Context, r *replica[T]) (float64, error) {
	return r.problem.spectralProduct(r.Weights)
}

func distanceFromStart[T kernels.Float](_ context.Context, r *replica[T]) (float64, error) {
	return length(minus(r.Weights, r.start())), nil
}
