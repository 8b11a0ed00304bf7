package experiment

import (
	"context"
	"sync"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// batch is consecutive records of a point, for one or more of its jobs. If they
// are of replicas, the first job that needs it trains them, for all.
type batch[T kernels.Float] struct {
	*problem[T]
	first, count int
	due          []measurement // those whose records are wanted

	replicas  []*replica[T]
	isTrained bool
}

// replica is one run of SGD. What several measurements need of it is computed once, when first asked for.
type replica[T kernels.Float] struct {
	watched[T] // its Outcome, and its history with B if it was studied

	problem   *problem[T]
	index     int
	ensemble  *sgd.Ensemble[T]
	hasFitted bool // it stopped at stop_risk

	examples func() sgd.Data[T]
	// sampleRisk is Rₙ.
	sampleRisk func() (*sgd.Risk[T], error)
	// These are at its Weights: R, its objective, and those of boundNames.
	risk, trainingRisk func() (float64, error)
	bounds             func() ([]float64, error)

	curves map[string][]float64 // by measurement, if it is measured along the way
}

// prepare makes the replicas, untrained, and returns their ensemble.
func (b *batch[T]) prepare(ctx context.Context) (*sgd.Ensemble[T], error) {
	if b.replicas != nil {
		return b.replicas[0].ensemble, nil
	}
	e, err := b.ensemble(ctx)
	if err != nil {
		return nil, err
	}
	for i := range b.count {
		r := &replica[T]{problem: b.problem, index: b.first + i, ensemble: &e}
		r.forgetExamples()
		r.risk, r.trainingRisk = sync.OnceValues(r.evaluateRisk), r.evaluateTrainingRisk
		r.bounds = sync.OnceValues(r.evaluateBounds)
		b.replicas = append(b.replicas, r)
	}
	return &e, nil
}

// forgetExamples has the examples drawn when they are next asked for.
func (r *replica[T]) forgetExamples() {
	r.examples = sync.OnceValue(func() sgd.Data[T] { return r.problem.examples(r.index) })
	r.sampleRisk = sync.OnceValues(func() (*sgd.Risk[T], error) {
		return sgd.NewRisk(r.problem.network, r.examples(), serial)
	})
}

// eachReplica measures a batch's replicas in turn, and holds only one's examples at a time.
func eachReplica[T kernels.Float, R any](
	ctx context.Context, b *batch[T], measure func(*replica[T]) (R, error),
) ([]R, error) {
	return collect(ctx, b.count, func(i int) (R, error) {
		defer b.replicas[i].forgetExamples()
		return measure(b.replicas[i])
	})
}

// train trains the replicas, unless that is done.
func (b *batch[T]) train(ctx context.Context) error {
	if b.isTrained {
		return nil
	}
	if b.hasCurves() {
		return b.trace(ctx)
	}
	return b.watch(ctx, nil)
}

// watch shows every step of the replicas to see, unless that is nil. If they are trained
// already, that takes a second run, which ends for a replica once see returns false.
func (b *batch[T]) watch(ctx context.Context, see func(r *replica[T], step int, weights []T) bool) error {
	e, err := b.prepare(ctx)
	if err != nil {
		return err
	}
	var observe sgd.Observer[T]
	if see != nil || b.StopRisk > 0 {
		observe = func(index, step int, weights []T) bool {
			r := b.replicas[index-b.first]
			wantsMore := see != nil && see(r, step, weights)
			return (wantsMore || !b.isTrained) && !r.stopsAt(step, weights)
		}
	}
	return b.finish(e.Run(ctx, b.first, b.count, observe, serial))
}

// finish keeps the outcomes of the first run that succeeds.
func (b *batch[T]) finish(outcomes []sgd.Outcome[T], err error) error {
	if err != nil || b.isTrained {
		return err
	}
	for i, o := range outcomes {
		b.replicas[i].Outcome = o
	}
	b.isTrained = true
	return nil
}

// study trains the replicas and follows their distances to the minima, unless that is done.
func (b *batch[T]) study(ctx context.Context) error {
	e, err := b.prepare(ctx)
	if err != nil || b.replicas[0].distance != nil {
		return err
	}
	runs, err := b.runStudy(ctx, *e, b.first, b.count)
	for i, run := range runs {
		b.replicas[i].watched = run
	}
	b.isTrained = err == nil
	return err
}

func (r *replica[T]) stopsAt(step int, weights []T) bool {
	const stepsBetweenLooks = 25
	if r.problem.StopRisk == 0 || step%stepsBetweenLooks != 0 {
		return false
	}
	training, err := r.sampleRisk() // the ensemble has checked the same network and examples
	r.hasFitted = err == nil && training.Evaluate(weights, nil) < r.problem.StopRisk
	return r.hasFitted
}

func (r *replica[T]) ending() ending { return ending{r.Steps, r.Diverged} }

func (r *replica[T]) start() []T { return r.problem.startOf(*r.ensemble, r.index) }

func (r *replica[T]) evaluateRisk() (float64, error) {
	if !r.problem.hasNetwork() {
		return r.ensemble.Objective.Evaluate(r.Weights, nil), nil
	}
	truth, err := r.problem.risk()
	if err != nil {
		return 0, err
	}
	return truth.Evaluate(r.Weights, nil), nil
}

func (r *replica[T]) evaluateTrainingRisk() (float64, error) {
	training, err := r.objective()
	if err != nil {
		return 0, err
	}
	return training.Evaluate(r.Weights, nil), nil
}

func (r *replica[T]) evaluateBounds() ([]float64, error) {
	var record riskRecord
	err := (&assessor[T]{problem: r.problem}).addBounds(&record, r.Weights, r.start(), r.examples())
	return record.Bounds, err
}

// sampleGap is R − Rₙ at the final weights.
func (r *replica[T]) sampleGap() (float64, error) {
	training, err := r.sampleRisk()
	if err != nil {
		return 0, err
	}
	risk, err := r.risk()
	return risk - training.Evaluate(r.Weights, nil), err
}

// objective is a function that a replica can descend on.
type objective[T kernels.Float] interface {
	sgd.Objective[T]
	Sharpness(ctx context.Context, weights []T) (float64, error)
}

// objective is what the replica descends on: Rₙ, unless all replicas share another. Online it is R.
func (r *replica[T]) objective() (objective[T], error) {
	if shared, ok := r.ensemble.Objective.(objective[T]); ok {
		return shared, nil
	}
	if r.problem.IsOnline() {
		return r.problem.risk()
	}
	return r.sampleRisk()
}
