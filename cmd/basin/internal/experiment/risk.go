package experiment

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
	"github.com/basin/basin/norms/bounds"
	"github.com/basin/basin/sgd"
)

func init() {
	addKind("risk", kind{
		Kind:   takes(trainingKeys+"Claims Minima Centre Radii Window Confidence", "gap", "rate", "depth"),
		single: riskJobs[float32], double: riskJobs[float64], analyse: analyseRisk,
		skipsMinima: func(p *point) bool { return !p.tracksSet() },
		memory:      func(p *point) footprint { return footprint{held: p.allRecords(5)} },
	})
}

// riskRecord is how well one replica's final weights do.
type riskRecord struct {
	End      ending
	LastExit []int // by δ; nil if the point does not track B

	Gap     float64 // R − Rₙ
	Luck    float64 // R − Rₙ of the reference on the same examples, whose mean is 0. Stored records fix the name
	Excess  float64 // R less the reference's
	Product float64 // of the spectral norms

	Bounds               []float64 // in the order of boundNames; NaN where one does not apply
	Neighbourhood, Scale []float64 // by δ: the bound on B for the norm by rows, and the bare S·L·δ/√n

	Own *ownRecord // nil with fixed minima

	local []float64 // by δ: the local bound, which the analysis copies in from another job
}

func (r riskRecord) gap() float64    { return r.Gap }
func (r riskRecord) excess() float64 { return r.Excess }

var boundNames = []string{"parameter count", "Neyshabur", "Golowich", "Bartlett", "from the start"}

// tracksSet reports whether B is worth finding. A student of another shape than its teacher's has no fixed
// minima of note.
func (p *point) tracksSet() bool {
	return p.isOwn() || p.isTeacherShaped() || p.data != nil || p.Start == "minimum"
}

func riskJobs[T kernels.Float](w *problem[T]) jobs[T] {
	local := result.Job{Count: w.Replicas, Unit: 16, Cost: float64(w.N) * weights(w.point)}
	return jobs[T]{
		replicaJob: batchJob(w.trainingWork(), measureRisk[T]),
		minimaJob:  w.describeMinima(), convexityJob: w.checkConvexity(),
		localJob: batchJob(onlyIf(w.hasLocalBound(), local), measureLocal[T]),
	}
}

// assessor holds what is needed to assess any replica of a point.
type assessor[T kernels.Float] struct {
	*problem[T]

	// The reference is a network fixed before the runs: the teacher, or the best minimum on a data file.
	reference     sgd.Teacher[T]
	referenceRisk float64

	orbits   []bounds.Orbit // nil without fixed minima
	radii    []float64
	logCount float64
}

func (w *problem[T]) newAssessor(ctx context.Context) (s *assessor[T], err error) {
	s = &assessor[T]{problem: w}
	if w.data == nil {
		s.reference, s.referenceRisk = w.teacher(), w.noiseRisk()
	}
	if !w.hasFixedMinima() && w.data == nil {
		return s, nil
	}
	found, err := w.minima(ctx)
	if err != nil {
		return nil, err
	}
	if w.data != nil || w.isTeacherShaped() {
		s.reference, s.referenceRisk = sgd.Teacher[T]{Network: w.network, Weights: found.best()}, found.all[0].Risk
	}
	if w.hasFixedMinima() {
		s.logCount, s.radii = found.set.LogCount(), w.radii(found)
		s.orbits, err = w.orbits(found)
	}
	return s, err
}

// noiseRisk is the teacher's own risk.
func (p *point) noiseRisk() float64 {
	variance := float64(p.LabelNoise * p.LabelNoise)
	if p.Loss == "squared" {
		return float64(p.outputs()) * variance / 2
	}
	height := 1.0
	for range p.outputs() {
		height /= math.Sqrt(1 + variance)
	}
	return 1 - height
}

func measureRisk[T kernels.Float](ctx context.Context, b *batch[T]) ([]riskRecord, error) {
	s, err := b.newAssessor(ctx)
	if err != nil {
		return nil, err
	}
	train := b.train
	if b.tracksSet() {
		train = b.study
	}
	if err := train(ctx); err != nil {
		return nil, err
	}
	return eachReplica(ctx, b, func(run *replica[T]) (riskRecord, error) { return s.assess(ctx, run) })
}

func (s *assessor[T]) assess(ctx context.Context, run *replica[T]) (r riskRecord, err error) {
	r = riskRecord{End: run.ending(), LastExit: run.LastExit}
	if r.Own, err = run.describeOwn(ctx); err != nil || run.Diverged {
		return r, err
	}
	if r.Gap, r.Luck, err = s.gaps(run); err != nil {
		return r, err
	}
	risk, err := run.risk()
	if err != nil {
		return r, err
	}
	r.Excess = risk - s.referenceRisk
	return r, s.addBounds(&r, run.Weights, run.start(), run.examples())
}

// gaps returns R − Rₙ on a replica's examples, of its final weights and of the reference.
func (s *assessor[T]) gaps(run *replica[T]) (own, reference float64, err error) {
	training, err := sgd.NewRisk(s.reference.Network, run.examples(), serial)
	if err != nil {
		return 0, 0, err
	}
	own, err = run.sampleGap()
	return own, s.referenceRisk - training.Evaluate(s.reference.Weights, nil), err
}

// boundedLossSlope is the Lipschitz constant of the bounded loss, e^(−1/2).
const boundedLossSlope = 0.6065306597126334

// hasBounds reports whether the loss is in [0, 1], as every bound needs, and there are no biases, which none covers.
func (p *point) hasBounds() bool { return p.network.Loss == sgd.Bounded && !p.Bias }

func (w *problem[T]) sampleOf(data sgd.Data[T]) bounds.Sample {
	return bounds.Sample{
		N: w.N, InputNorm: norms.Frobenius(data.X, norms.Threads(1)), Lipschitz: boundedLossSlope,
		Epsilon: cmp.Or(w.Failure, 0.05), // for a kind that lacks the key
	}
}

func (s *assessor[T]) addBounds(r *riskRecord, final, start []T, data sgd.Data[T]) error {
	layers := withoutBiases(s.network, final)
	net, err := bounds.Measure(layers, norms.Threads(1))
	if err != nil {
		return err
	}
	r.Product = net.SpectralProduct()
	if !s.hasBounds() {
		return nil
	}
	sample := s.sampleOf(data)
	neyshabur, golowich := math.NaN(), math.NaN()
	if s.network.Activation == sgd.ReLU && s.outputs() == 1 {
		neyshabur, golowich = bounds.Neyshabur(net, sample), bounds.Golowich(net, sample)
	}
	if !s.inUnitCube() {
		neyshabur = math.NaN() // it needs inputs in the unit cube
	}
	moved := bounds.Distances(layers, sgd.Layers(s.network, start), norms.Threads(1))
	r.Bounds = []float64{
		bounds.ParameterCount(net, sample), neyshabur, golowich, bounds.Bartlett(net, sample),
		bounds.FromStart(net, moved, sample),
	}
	for _, delta := range s.radii {
		r.Neighbourhood = append(r.Neighbourhood, largest(s.orbits, func(o bounds.Orbit) float64 {
			return bounds.Neighbourhood(o, delta, s.logCount, sample)
		}))
		r.Scale = append(r.Scale, largest(s.orbits, func(o bounds.Orbit) float64 {
			return bounds.NeighbourhoodScale(o, delta, sample)
		}))
	}
	return nil
}

// risks holds the records of each point's replicas that did not diverge.
type risks map[*point][]riskRecord

// stagnated returns the records that stayed within the d-th δ from the quoted t̄ on, and those that did not.
func (rs risks) stagnated(p *point, d int) (did, didNot []riskRecord) {
	tbar := p.tbar()
	for _, r := range rs[p] {
		switch {
		case r.LastExit == nil:
		case r.LastExit[d] < tbar:
			did = append(did, r)
		default:
			didNot = append(didNot, r)
		}
	}
	return did, didNot
}

func analyseRisk(a *analysis) {
	rs, ls := risks(load[riskRecord](a, replicaJob)), locals(load[localRecord](a, localJob))
	if a.err != nil {
		return
	}
	for _, p := range a.points {
		for i, r := range ls[p] {
			rs[p][i].local = r.Bound
		}
		rs[p] = survivors(a, p, rs[p], func(r riskRecord) ending { return r.End })
		if p.Norm == "columns" {
			for _, r := range rs[p] {
				floats.Scale(bounds.ColumnFactor(p.network.Widths), r.Neighbourhood)
			}
		}
	}
	switch a.points[0].Claim {
	case "gap":
		a.analyseGap(rs, ls)
	case "rate":
		a.analyseRate(rs)
	case "depth":
		a.analyseDepth(rs)
	}
	a.tabulateMinima()
	a.tabulateOwn()
}
