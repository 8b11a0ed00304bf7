package experiment

import (
	"context"

	"github.com/basin/basin/kernels"
)

func init() {
	addKind("optimizers", kind{
		Kind:   takes(trainingKeys + "Minima Centre Radii Window Comparison"),
		single: optimizerJobs[float32], double: optimizerJobs[float64], analyse: analyseOptimizers,
		check: (*point).needsSample,
		memory: func(p *point) footprint {
			f := stagnationMemory(p)
			f.working = float64(p.N) * weights(p) // the examples' gradients
			return f
		},
	})
}

// The jobs that it has beside those of the kind stagnation.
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

func optimizerJobs[T kernels.Float](w *problem[T]) jobs[T] {
	const mostFinal = 256
	all, noise, final := stagnationJobs(w), w.trainingWork(), w.trainingWork()
	noise.Count, final.Count = min(w.Replicas, detailedReplicas), min(w.Replicas, mostFinal)
	// Batch noise is that of minibatch SGD, and the SGLD bound is stated for a constant β.
	noise = onlyIf(w.isPlainMinibatch() || w.hasSGLDBound(), noise)
	all[batchNoiseJob] = batchJob(noise, measureBatchNoise[T])
	all[finalJob] = batchJob(onlyIf(w.Sharpness, final), measureFinal[T])
	return all
}

func (p *point) isPlainMinibatch() bool { return p.Rule == "minibatch" && p.Method == "sgd" }

// finalRecord describes the weights at which one replica ended.
type finalRecord struct {
	End       ending
	Gap, Luck float64 // as in a riskRecord
	Sharpness float64
	// of the covariance of the examples' gradients at the best minimum: at the final weights, dead units would hide it
	Trace float64
}

func measureFinal[T kernels.Float](ctx context.Context, b *batch[T]) ([]finalRecord, error) {
	s, err := b.newAssessor(ctx)
	if err != nil {
		return nil, err
	}
	found, err := b.minima(ctx)
	if err != nil {
		return nil, err
	}
	if err := b.train(ctx); err != nil {
		return nil, err
	}
	return eachReplica(ctx, b, func(run *replica[T]) (r finalRecord, err error) {
		r.End = run.ending()
		if run.Diverged {
			return r, nil
		}
		training, err := run.sampleRisk()
		if err != nil {
			return r, err
		}
		if r.Gap, r.Luck, err = s.gaps(run); err != nil {
			return r, err
		}
		r.Trace, _ = spreadOf(training.ExampleGradients(found.best()))
		r.Sharpness, err = finalSharpness(ctx, run)
		return r, err
	})
}

func (p *point) hasSGLDBound() bool {
	return p.Rule == "sgld" && !p.Cooling && p.Loss == "bounded" && p.N > 1 && !p.Reshuffles()
}

func measureBatchNoise[T kernels.Float](ctx context.Context, b *batch[T]) ([]batchNoiseRecord, error) {
	traces, err := b.sumTraces(ctx)
	if err != nil {
		return nil, err
	}
	return eachReplica(ctx, b, func(run *replica[T]) (batchNoiseRecord, error) {
		r := batchNoiseRecord{End: run.ending(), Trace: traces[run.index-b.first]}
		training, err := run.sampleRisk()
		if err != nil || run.Diverged {
			return r, err
		}
		_, r.Kurtosis = spreadOf(training.ExampleGradients(run.Weights))
		r.Gap, err = run.sampleGap()
		return r, err
	})
}

// sumTraces trains the replicas, and returns each one's Σ η·β·tr Σ if the SGLD bound needs it.
func (b *batch[T]) sumTraces(ctx context.Context) ([]float64, error) {
	traces := make([]float64, b.count)
	if !b.hasSGLDBound() {
		return traces, b.train(ctx)
	}
	// The trace changes slowly, so one look stands for a stride of steps.
	stride, rates := 1+b.Steps/200, b.Rates()
	return traces, b.watch(ctx, func(run *replica[T], step int, weights []T) bool {
		if step%stride != 0 || step == b.Steps {
			return true
		}
		training, err := run.sampleRisk()
		if err != nil {
			return false // the caller meets it again
		}
		trace, _ := spreadOf(training.ExampleGradients(weights))
		for t := step; t < min(step+stride, b.Steps); t++ {
			traces[run.index-b.first] += float64(rates.At(t) * b.Beta * trace)
		}
		return true
	})
}

// spreadOf returns the trace of the rows' covariance, and the columns' excess kurtosis,
// pooled by their moments: a plain mean would be ruled by nearly dead units, which carry almost no noise.
func spreadOf[T kernels.Float](gradients kernels.Matrix[T]) (trace, kurtosis float64) {
	n, column := float64(gradients.Rows), make([]float64, gradients.Rows)
	var fourth, squaredVariance float64
	for j := range gradients.Cols {
		for i := range column {
			column[i] = float64(gradients.Data[i*gradients.Stride+j])
		}
		variance := dot(centre(column), column) / n
		for i, v := range column {
			column[i] = v * v
		}
		trace += variance
		fourth += dot(column, column) / n
		squaredVariance += float64(variance * variance)
	}
	return trace, fourth/squaredVariance - 3
}
