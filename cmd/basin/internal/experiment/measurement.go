package experiment

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/cmd/basin/internal/stats"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// measurement is a number about a trained replica. The key measure asks for it by name, and export has a column for it.
type measurement struct {
	name string
	// single and double are the same function in each precision. It never sees a replica that diverged.
	single meter[float32]
	double meter[float64]
	// appliesTo reports whether it means anything at a point. If it is nil, it does wherever replicas are trained.
	appliesTo func(*point) bool
	needs     string // what appliesTo asks for, in a refusal
	// group is the word that asks for it, if that is not its name.
	group string
	// onRequest keeps it out of an export unless the key measure asks for it.
	onRequest bool
}

type meter[T kernels.Float] func(context.Context, *replica[T]) (float64, error)

// measurements is in the order of export's columns. Another file can add one in init.
var measurements = []measurement{
	measurement{name: "train_risk", single: trainRisk[float32], double: trainRisk[float64]}.ofExamples(),
	{name: "risk", single: finalRisk[float32], double: finalRisk[float64]},
	measurement{name: "gap", single: finalGap[float32], double: finalGap[float64]}.ofExamples(),
	{name: "sharpness", single: finalSharpness[float32], double: finalSharpness[float64]},
	measurement{name: "l21_norm", single: finalL21Norm[float32], double: finalL21Norm[float64]}.ofLayers(),
	{name: "frobenius_norm", single: frobeniusNorm[float32], double: frobeniusNorm[float64]},
	measurement{
		name: "spectral_product", single: finalSpectralProduct[float32], double: finalSpectralProduct[float64],
	}.ofLayers(),
	{name: "distance_from_start", single: distanceFromStart[float32], double: distanceFromStart[float64]},
	{
		name: "accuracy", single: accuracy[float32], double: accuracy[float64], onRequest: true,
		appliesTo: (*point).classifies, needs: `a target of text or of two values, or loss = "cross-entropy" or "hinge"`,
	},
}

func (m measurement) ofLayers() measurement {
	m.appliesTo, m.needs = (*point).hasNetwork, "a network"
	return m
}

func (m measurement) ofExamples() measurement {
	m.appliesTo = func(p *point) bool { return !p.IsOnline() }
	m.needs = `examples to train on, and gradient = "online" keeps none`
	return m
}

func init() {
	for i, name := range boundNames {
		measurements = append(measurements, measurement{
			name: "bound_" + strings.ReplaceAll(strings.ToLower(name), " ", "_"), group: "bounds", onRequest: true,
			single: boundMeter[float32](i), double: boundMeter[float64](i),
			appliesTo: func(p *point) bool { return p.Gradient == "sample" && p.hasBounds() },
			needs:     `loss = "bounded", no biases and gradient = "sample"`,
		})
	}
	settings.SetChoices("measure", func() []string { return slices.Compact(mapped(measurements, measurement.word)) })
}

func namesOf(ms []measurement) []string {
	return mapped(ms, func(m measurement) string { return m.name })
}

func (m measurement) word() string          { return cmp.Or(m.group, m.name) }
func (m measurement) applies(p *point) bool { return m.appliesTo == nil || m.appliesTo(p) }

func (m measurement) isAskedOf(p *point) bool {
	if len(p.Measure) == 0 && p.hasCurves() {
		return (m.name == "train_risk" || m.name == "risk") && m.applies(p)
	}
	return slices.Contains(p.Measure, m.word())
}

// measured returns those that a point asks for.
func (p *point) measured() []measurement {
	return keep(measurements, func(m measurement) bool { return m.isAskedOf(p) })
}

// exported returns those that a point's export has a column for.
func (p *point) exported() []measurement {
	return keep(measurements, func(m measurement) bool { return !m.onRequest || m.isAskedOf(p) })
}

func (p *point) jobOf(m measurement) string {
	if p.hasCurves() {
		return "curve of " + m.name
	}
	return "final " + m.name
}

func meterOf[T kernels.Float](m measurement) meter[T] {
	if single, ok := any(m.single).(meter[T]); ok {
		return single
	}
	return any(m.double).(meter[T])
}

func (measure meter[T]) unlessDiverged(ctx context.Context, r *replica[T]) (float64, error) {
	if r.Diverged {
		return math.NaN(), nil
	}
	return measure(ctx, r)
}

func (p *point) checkMeasurements() error {
	for _, m := range p.measured() {
		if !m.applies(p) {
			return fmt.Errorf("measure = %q %w here: it needs %s", m.word(), settings.ErrForeignKey, m.needs)
		}
	}
	return nil
}

// showMeasurements adds the means of those that were asked for, as one table and a figure for each sweep.
func (a *analysis) showMeasurements() {
	if !slices.ContainsFunc(a.points, func(p *point) bool { return len(p.Measure) > 0 && !p.hasCurves() }) {
		return
	}
	table := a.table("measures", "measure", "value±")
	for _, m := range measurements {
		means := map[*point]stats.Estimate{}
		for _, p := range keep(a.points, m.isAskedOf) {
			var values stats.Moments
			each(a, p, p.jobOf(m), values.Add)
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
	return r.trainingRisk()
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

// accuracy is the share of the population whose class has the largest output. An output that stands
// for two classes by itself counts for the one whose target is nearer.
func accuracy[T kernels.Float](_ context.Context, r *replica[T]) (float64, error) {
	truth, err := r.problem.risk()
	if err != nil {
		return 0, err
	}
	data := sgd.Ensemble[T]{Objective: truth}.Data(0)
	outputs, right := sgd.Predict(r.problem.network, r.Weights, data.X, serial), 0
	if r.problem.hasClasses() && outputs.Cols > 1 {
		for i, class := range r.problem.file(true).class().Data {
			if row := outputs.Row(i); slices.Index(row, slices.Max(row)) == int(class) {
				right++
			}
		}
		return float64(right) / float64(outputs.Rows), nil
	}
	var middle T
	if r.problem.Loss != settings.Hinge {
		targets := r.problem.file(false).number().Data
		middle = (slices.Min(targets) + slices.Max(targets)) / 2
	}
	for i, f := range outputs.Data {
		if (f >= middle) == (data.Y.Data[i] > middle) {
			right++
		}
	}
	return float64(right) / float64(len(outputs.Data)), nil
}

// boundMeter measures the i-th of boundNames.
func boundMeter[T kernels.Float](i int) meter[T] {
	return func(_ context.Context, r *replica[T]) (float64, error) {
		all, err := r.bounds()
		if err != nil {
			return 0, err
		}
		return all[i], nil
	}
}
