package experiment

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/report"
	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms/bounds"
	"github.com/basin/basin/sgd"
)

// batchNoiseJob follows the jobs of the stagnation kind.
const batchNoiseJob = minimaJob + 1

// batchNoiseRecord describes the examples' gradients along one replica's run.
type batchNoiseRecord struct {
	End      ending
	Kurtosis float64 // excess, at the final weights
	Gap      float64
	Trace    float64 // Σ η·β·tr Σ over the steps, for SGLD
}

func optimizerJobs[T kernels.Float](w *world[T]) []result.Job {
	// Batch noise is that of minibatch SGD, and the SGLD bound is stated for a constant β.
	work := w.trainingWork()
	work.Count = 0
	if w.Rule == "minibatch" || w.hasSGLDBound() {
		work.Count = min(w.Replicas, detailedReplicas)
	}
	return append(stagnationJobs(w), batchJob(work, w.measureBatchNoise))
}

func (p *point) hasSGLDBound() bool {
	return p.Rule == "sgld" && !p.Cooling && p.Loss == "bounded" && p.N > 1 && !p.reshuffles()
}

func (w *world[T]) measureBatchNoise(ctx context.Context, first, count int) ([]batchNoiseRecord, error) {
	e, err := w.ensemble(ctx)
	if err != nil {
		return nil, err
	}
	risk, err := w.risk()
	if err != nil {
		return nil, err
	}
	training, err := collect(ctx, count, func(i int) (*sgd.Risk[T], error) { return w.trainingRisk(first + i) })
	if err != nil {
		return nil, err
	}
	// The trace changes slowly, so one look stands for a stride of steps.
	stride, traces := 1+w.Steps/200, make([]float64, count)
	outcomes, err := e.Run(ctx, first, count, func(replica, step int, weights []T) bool {
		if w.hasSGLDBound() && step%stride == 0 && step < w.Steps {
			trace, _ := spreadOf(training[replica-first].ExampleGradients(weights))
			for t := step; t < min(step+stride, w.Steps); t++ {
				traces[replica-first] += float64(e.Schedule.At(t) * w.Beta * trace)
			}
		}
		return true
	}, serial)
	if err != nil {
		return nil, err
	}
	return collect(ctx, count, func(i int) (batchNoiseRecord, error) {
		o := outcomes[i]
		r := batchNoiseRecord{End: ending{o.Steps, o.Diverged}, Trace: traces[i]}
		if !o.Diverged {
			_, r.Kurtosis = spreadOf(training[i].ExampleGradients(o.Weights))
			r.Gap = risk.Evaluate(o.Weights, nil) - training[i].Evaluate(o.Weights, nil)
		}
		return r, nil
	})
}

// spreadOf returns the trace of the rows' covariance, and the columns' excess kurtosis,
// pooled by their moments: a plain mean would be ruled by nearly dead units, which carry almost no noise.
func spreadOf[T kernels.Float](gradients kernels.Matrix[T]) (trace, kurtosis float64) {
	n := float64(gradients.Rows)
	var fourth, squaredVariance float64
	for j := range gradients.Cols {
		column := centredColumn(gradients, j)
		variance, squares := dot(column, column)/n, mapped(column, func(v float64) float64 { return v * v })
		trace, fourth, squaredVariance = trace+variance, fourth+dot(squares, squares)/n, squaredVariance+float64(variance*variance)
	}
	return trace, fourth/squaredVariance - 3
}

func analyseOptimizers(a *analysis) {
	ts := a.tallyAll()
	noise := load[batchNoiseRecord](a, batchNoiseJob)
	if a.err != nil {
		return
	}
	a.showProbabilities(ts)
	a.judgeLikeness(ts)
	kurtosis, langevin := a.table("batch_noise", "excess_kurtosis±"), a.table("sgld_bound", "gap±", "bound±")
	for _, p := range a.points {
		records := keep(noise[p], func(r batchNoiseRecord) bool { return !r.End.Diverged })
		if p.Rule == "minibatch" {
			a.showKurtosis(p, records, kurtosis)
		} else if p.hasSGLDBound() {
			a.judgeSGLDBound(p, records, langevin)
		}
	}
	a.tabulateMinima()
}

// judgeLikeness compares each other rule with minibatch SGD at the same m.
func (a *analysis) judgeLikeness(ts tallies) {
	const margin = 0.1
	for _, p := range a.points {
		i := slices.IndexFunc(a.points, func(q *point) bool {
			return q.Rule == "minibatch" && q.M == p.M && q.N == p.N && q.Schedule == p.Schedule && q.Optimizer == p.Optimizer && q.Seed == p.Seed
		})
		if i < 0 || p.Rule == "minibatch" || p.hasSGLDBound() {
			continue
		}
		difference := ts.atFocus(p).minus(ts.atFocus(a.points[i]))
		a.find(fmt.Sprintf("“%s” stagnates as often as minibatch SGD.", p.label()), difference.judge(-margin, margin), fmt.Sprintf(
			"At %s, %s against %s: a difference of %v. The claim needs it within ±%v.",
			p.focus(), rounded(ts.atFocus(p).value), rounded(ts.atFocus(a.points[i]).value), difference, margin))
	}
	if len(a.section.Findings) == 0 {
		a.find("Other rules stagnate as often as minibatch SGD.", report.CannotTell, "This needs minibatch SGD and another rule, with the same m, n and schedule.")
	}
}

// showKurtosis uses that the mean of m independent draws has 1/m of one draw's excess kurtosis.
func (a *analysis) showKurtosis(p *point, records []batchNoiseRecord, t *table) {
	const nearlyGaussian = 0.5
	single := meanOf(records, func(r batchNoiseRecord) float64 { return r.Kurtosis })
	batch := single.times(1 / p.M)
	t.row(p, batch.cells())
	a.find("The noise of a batch is nearly Gaussian.", batch.judge(-nearlyGaussian, nearlyGaussian), fmt.Sprintf(
		"%sIts excess kurtosis is %s/m, which is %v at m = %v. The claim needs it within ±%v.", lead(p.label()), rounded(single.value), batch, p.M, nearlyGaussian))
	line := figure.Series{Style: figure.Marked}
	for m := 1.0; m <= 256; m *= 2 {
		line.Points = append(line.Points, single.times(1/m).at(m))
	}
	a.draw("kurtosis", "The excess kurtosis of a batch's gradient, which is that of one example's, measured at the final weights, over m. A Gaussian has 0.",
		figure.Chart{X: figure.Axis{Label: axisLabels["m"], Log: true}, Y: figure.Axis{Label: "excess kurtosis"}, Series: []figure.Series{line}})
}

func (a *analysis) judgeSGLDBound(p *point, records []batchNoiseRecord, t *table) {
	gap := meanOf(records, func(r batchNoiseRecord) float64 { return r.Gap })
	trace := meanOf(records, func(r batchNoiseRecord) float64 { return r.Trace })
	at := func(trace float64) float64 {
		if math.IsNaN(trace) {
			return trace
		}
		return bounds.SGLD(p.N, int(p.M), max(trace, 0))
	}
	bound := estimate{at(trace.value), at(trace.low), at(trace.high)}
	t.row(p, gap.cells(), bound.cells())
	a.find("The SGLD bound holds for the expected gap.", bound.minus(gap).judge(0, unlimited),
		fmt.Sprintf("%sThe gap is %v and the bound %v.", lead(p.label()), gap, bound))
}
