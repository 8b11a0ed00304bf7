package experiment

import (
	"bytes"
	"context"
	"encoding/gob"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/kernels"
)

// jobs are a point's, by their names, which are part of the run folder's format.
type jobs[T kernels.Float] map[string]job[T]

// The names of the jobs that several kinds have. Every kind has the first.
const (
	replicaJob = "replicas"
	minimaJob  = "minima"
)

// job is a list of records: how many there are and how they are dealt, and how to compute those of a batch.
type job[T kernels.Float] struct {
	size   result.Job
	encode func(context.Context, *batch[T]) ([]byte, error)
}

// oneRecord sizes a job that describes a point as a whole.
var oneRecord = result.Job{Count: 1, Unit: 1}

// onlyIf empties a job that does not apply.
func onlyIf(applies bool, size result.Job) result.Job {
	if !applies {
		size.Count = 0
	}
	return size
}

// batchJob makes a job whose records are computed a batch at a time.
func batchJob[T kernels.Float, R any](size result.Job, measure func(context.Context, *batch[T]) ([]R, error)) job[T] {
	return job[T]{size, func(ctx context.Context, b *batch[T]) ([]byte, error) {
		records, err := measure(ctx, b)
		if err != nil {
			return nil, err
		}
		var payload bytes.Buffer
		err = gob.NewEncoder(&payload).Encode(records)
		return payload.Bytes(), err
	}}
}

// singleJob makes a job whose records are computed one by one, and need no training.
func singleJob[T kernels.Float, R any](size result.Job, measure func(context.Context, int) (R, error)) job[T] {
	return batchJob(size, func(ctx context.Context, b *batch[T]) ([]R, error) {
		return collect(ctx, b.count, func(i int) (R, error) { return measure(ctx, b.first+i) })
	})
}

// trainedJob makes a job with a record for each trained replica.
func trainedJob[T kernels.Float, R any](size result.Job, measure func(context.Context, *replica[T]) (R, error)) job[T] {
	return batchJob(size, func(ctx context.Context, b *batch[T]) ([]R, error) {
		if err := b.train(ctx); err != nil {
			return nil, err
		}
		return eachReplica(ctx, b, func(r *replica[T]) (R, error) { return measure(ctx, r) })
	})
}

// layOut checks a point, and gives it the jobs of its kind and one for each measurement.
func layOut[T kernels.Float](w *problem[T], ofKind func(*problem[T]) jobs[T]) error {
	if err := w.check(); err != nil {
		return err
	}
	all := ofKind(w)
	for _, m := range measurements {
		size := onlyIf(m.isAskedOf(w.point), all[replicaJob].size)
		all[w.jobOf(m)] = trainedJob(size, meterOf[T](m).unlessDiverged)
		if w.hasCurves() {
			all[w.jobOf(m)] = trainedJob(size, func(_ context.Context, r *replica[T]) ([]float64, error) {
				return r.curves[m.name], nil
			})
		}
	}
	run := func(ctx context.Context, names []string, first, count int) ([][]byte, error) {
		b := &batch[T]{problem: w, first: first, count: count}
		b.due = keep(measurements, func(m measurement) bool { return slices.Contains(names, w.jobOf(m)) })
		return collect(ctx, len(names), func(i int) ([]byte, error) { return all[names[i]].encode(ctx, b) })
	}
	w.jobs = map[string]result.Job{}
	for name, j := range all {
		j.size.Run = run
		w.jobs[name] = j.size
	}
	return nil
}
