package experiment

import (
	"context"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// These follow the jobs of the stagnation kind.
const (
	batchNoiseJob = "batch noise"
	finalJob      = "final"
)

// batchNoiseRecord describes the examples' gradients along one replica's run.
type batchNoiseRecord struct {
	End      ending
	Kurtosis float64 // excess, at the final weights
	Gap      float64
	Trace    float64 // Σ η·β·tr Σ over the steps, for SGLD
}

func optimizerJobs[T kernels.Float](w *world[T]) jobs {
	// Batch noise is that of minibatch SGD, and the SGLD bound is stated for a constant β.
	work := w.trainingWork()
	work.Count = 0
	if w.isPlainMinibatch() || w.hasSGLDBound() {
		work.Count = min(w.Replicas, detailedReplicas)
	}
	const mostFinal = 256
	final := w.trainingWork()
	final.Count = 0
	if w.Sharpness {
		final.Count = min(w.Replicas, mostFinal)
	}
	all := stagnationJobs(w)
	all[batchNoiseJob], all[finalJob] = batchJob(work, w.measureBatchNoise), batchJob(final, w.measureFinal)
	return all
}

func (p *point) isPlainMinibatch() bool { return p.Rule == "minibatch" && p.Method == "sgd" }

// finalRecord describes the weights at which one replica ended.
type finalRecord struct {
	End       ending
	Gap, Luck float64 // as in a riskRecord
	Sharpness float64
	Trace     float64 // of the covariance of the examples' gradients at the best minimum: at the final weights, dead units would hide it
}

func (w *world[T]) measureFinal(ctx context.Context, first, count int) ([]finalRecord, error) {
	s, err := w.newAssessor(ctx)
	if err != nil {
		return nil, err
	}
	found, err := w.minima(ctx)
	if err != nil {
		return nil, err
	}
	outcomes, err := s.ensemble.Run(ctx, first, count, nil, serial)
	if err != nil {
		return nil, err
	}
	return collect(ctx, count, func(i int) (r finalRecord, err error) {
		o := outcomes[i]
		if r.End = (ending{o.Steps, o.Diverged}); o.Diverged {
			return r, nil
		}
		var risks riskRecord
		if err := s.addGap(&risks, o.Weights, w.examples(first+i)); err != nil {
			return r, err
		}
		training, err := w.trainingRisk(first + i)
		if err != nil {
			return r, err
		}
		r.Gap, r.Luck = risks.Gap, risks.Luck
		r.Trace, _ = spreadOf(training.ExampleGradients(found.best()))
		r.Sharpness, err = training.Sharpness(ctx, o.Weights)
		return r, err
	})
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
