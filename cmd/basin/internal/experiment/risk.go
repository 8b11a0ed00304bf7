package experiment

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
	"github.com/basin/basin/norms/bounds"
	"github.com/basin/basin/sgd"
	"github.com/basin/basin/sgd/stagnation"
)

// riskRecord is how well one replica's final weights do.
type riskRecord struct {
	End      ending
	LastExit []int // by δ; nil if the point does not track B

	Gap     float64 // R − Rₙ
	Luck    float64 // R − Rₙ of the reference on the same examples, whose mean is 0
	Excess  float64 // R less the reference's
	Product float64 // of the spectral norms

	Bounds               []float64 // in the order of boundNames; NaN where one does not apply
	Neighbourhood, Scale []float64 // by δ: the bound on B for the norm by rows, and the bare S·L·δ/√n
}

var boundNames = []string{"parameter count", "Neyshabur", "Golowich", "Bartlett", "from the start"}

// tracksSet reports whether B is worth finding. A student of another shape than its teacher's has no minima of note.
func (p *point) tracksSet() bool { return p.isTeacherShaped() || p.data != nil || p.Start == "minimum" }

func riskJobs[T kernels.Float](w *world[T]) []result.Job {
	minima := w.describeMinima()
	if !w.tracksSet() {
		minima.Count = 0
	}
	return []result.Job{replicaJob: batchJob(w.trainingWork(), w.measureRisk), minimaJob: minima}
}

// assessor holds what is needed to assess any replica of a point.
type assessor[T kernels.Float] struct {
	*world[T]
	ensemble sgd.Ensemble[T]
	truth    *sgd.Risk[T]

	// The reference is a network fixed before the runs: the teacher, or the best minimum on a data file.
	reference     sgd.Teacher[T]
	referenceRisk float64

	orbits   []bounds.Orbit
	logCount float64
}

func (w *world[T]) newAssessor(ctx context.Context) (s *assessor[T], err error) {
	s = &assessor[T]{world: w}
	if s.ensemble, err = w.ensemble(ctx); err != nil {
		return nil, err
	}
	if s.truth, err = w.risk(); err != nil {
		return nil, err
	}
	if w.data == nil {
		s.reference, s.referenceRisk = w.teacher(), w.noiseRisk()
	}
	if !w.tracksSet() {
		return s, nil
	}
	found, err := w.minima(ctx)
	if err != nil {
		return nil, err
	}
	if w.data != nil || w.isTeacherShaped() {
		s.reference, s.referenceRisk = sgd.Teacher[T]{Network: w.network, Weights: found.best()}, found.all[0].Risk
	}
	s.logCount = found.set.LogCount()
	s.orbits, err = w.orbits(found)
	return s, err
}

// noiseRisk is the teacher's own risk.
func (p *point) noiseRisk() float64 {
	variance := float64(p.LabelNoise * p.LabelNoise)
	if p.Loss == "squared" {
		return variance / 2
	}
	return 1 - 1/math.Sqrt(1+variance)
}

func (w *world[T]) measureRisk(ctx context.Context, first, count int) ([]riskRecord, error) {
	s, err := w.newAssessor(ctx)
	if err != nil {
		return nil, err
	}
	runs, err := s.train(ctx, first, count)
	if err != nil {
		return nil, err
	}
	return collect(ctx, count, func(i int) (riskRecord, error) { return s.assess(first+i, runs[i]) })
}

func (s *assessor[T]) train(ctx context.Context, first, count int) ([]stagnation.Record[T], error) {
	if s.tracksSet() {
		return s.runStudy(ctx, first, count)
	}
	outcomes, err := s.ensemble.Run(ctx, first, count, nil, serial)
	runs := make([]stagnation.Record[T], len(outcomes))
	for i, o := range outcomes {
		runs[i].Outcome = o
	}
	return runs, err
}

func (s *assessor[T]) assess(replica int, run stagnation.Record[T]) (riskRecord, error) {
	r := riskRecord{End: ending{run.Steps, run.Diverged}, LastExit: run.LastExit}
	if run.Diverged {
		return r, nil
	}
	data := s.examples(replica)
	training, err := sgd.NewRisk(s.network, data, serial)
	if err != nil {
		return r, err
	}
	referenceTraining, err := sgd.NewRisk(s.reference.Network, data, serial)
	if err != nil {
		return r, err
	}
	risk := s.truth.Evaluate(run.Weights, nil)
	r.Gap, r.Excess = risk-training.Evaluate(run.Weights, nil), risk-s.referenceRisk
	r.Luck = s.referenceRisk - referenceTraining.Evaluate(s.reference.Weights, nil)
	return r, s.addBounds(&r, run.Weights, s.startOf(s.ensemble, replica), data)
}

// boundedLossSlope is the Lipschitz constant of the bounded loss, e^(−1/2).
const boundedLossSlope = 0.6065306597126334

func (s *assessor[T]) addBounds(r *riskRecord, final, start []T, data sgd.Data[T]) error {
	layers := withoutBiases(s.network, final)
	net, err := bounds.Measure(layers, norms.Threads(1))
	if err != nil {
		return err
	}
	r.Product = net.SpectralProduct()
	if s.network.Loss != sgd.Bounded || s.Bias {
		return nil // every bound needs a loss in [0, 1], and none covers biases
	}
	sample := bounds.Sample{N: s.N, InputNorm: norms.Frobenius(data.X, norms.Threads(1)), Lipschitz: boundedLossSlope, Epsilon: s.Failure}
	neyshabur, golowich := math.NaN(), math.NaN()
	if s.network.Activation == sgd.ReLU && s.outputs() == 1 {
		neyshabur, golowich = bounds.Neyshabur(net, sample), bounds.Golowich(net, sample)
	}
	if s.Inputs == "gaussian" {
		neyshabur = math.NaN() // it needs inputs in the unit cube
	}
	moved := bounds.Distances(layers, sgd.Layers(s.network, start), norms.Threads(1))
	r.Bounds = []float64{bounds.ParameterCount(net, sample), neyshabur, golowich, bounds.Bartlett(net, sample), bounds.FromStart(net, moved, sample)}
	for d := range r.LastExit {
		delta := s.Delta[d]
		r.Neighbourhood = append(r.Neighbourhood, largest(s.orbits, func(o bounds.Orbit) float64 { return bounds.Neighbourhood(o, delta, s.logCount, sample) }))
		r.Scale = append(r.Scale, largest(s.orbits, func(o bounds.Orbit) float64 { return bounds.NeighbourhoodScale(o, delta, sample) }))
	}
	return nil
}

// risks holds the records of each point's replicas that did not diverge.
type risks map[*point][]riskRecord

// stagnated returns the records that stayed within the d-th δ from the quoted t̄ on, and those that did not.
func (rs risks) stagnated(p *point, d int) (did, didNot []riskRecord) {
	for _, r := range rs[p] {
		switch {
		case r.LastExit == nil:
		case r.LastExit[d] < p.TBar[p.focusTBar()]:
			did = append(did, r)
		default:
			didNot = append(didNot, r)
		}
	}
	return did, didNot
}

func analyseRisk(a *analysis) {
	rs := risks(load[riskRecord](a, replicaJob))
	if a.err != nil {
		return
	}
	for _, p := range a.points {
		rs[p] = survivors(a, p, rs[p], func(r riskRecord) ending { return r.End })
		if p.Norm == "columns" {
			for _, r := range rs[p] {
				floats.Scale(bounds.ColumnFactor(p.network.Widths), r.Neighbourhood)
			}
		}
	}
	if a.points[0].Claim == "rate" {
		a.analyseRate(rs)
	} else {
		a.analyseGap(rs)
	}
	a.tabulateMinima()
}
