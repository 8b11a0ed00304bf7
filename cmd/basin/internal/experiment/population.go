package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
	"github.com/basin/basin/sgd"
	"github.com/basin/basin/sgd/stagnation"
)

// serial keeps a job's calls on its own goroutine: the jobs themselves fill the cores.
var serial = kernels.Threads(1)

// cache holds what the points of one experiment share.
type cache[T kernels.Float] struct {
	threads     int
	data, test  map[string]dataFile[T] // by the key scaling
	populations map[string]*population[T]

	using  sync.Mutex
	recent []*population[T] // those that hold what is derived from them, the last used first
}

func newCache[T kernels.Float](r Resources) *cache[T] {
	l := &cache[T]{
		threads: max(r.Threads, 1), populations: map[string]*population[T]{},
		data: map[string]dataFile[T]{}, test: map[string]dataFile[T]{},
	}
	for scaling, t := range r.Tables {
		l.data[scaling], l.test[scaling] = newDataFile[T](t.Data), newDataFile[T](t.Test)
	}
	return l
}

// problem returns a point's problem. Points that differ only in how they train share a population.
func (l *cache[T]) problem(p *point) *problem[T] {
	key := fmt.Sprint(p.Teacher, p.Model, p.ShuffleLabels, p.Scaling, p.Frozen, p.Minima, p.Box, p.Seed)
	if l.populations[key] == nil {
		l.populations[key] = &population[T]{cache: l, of: p}
	}
	return &problem[T]{p, l.populations[key]}
}

// population is where examples come from.
type population[T kernels.Float] struct {
	cache *cache[T]
	of    *point
	held  *derived[T] // nil unless it is among the cache's recent ones
	balls sync.Map    // of ballRecord by radius, for the points that share them
}

// derived is a population's teacher, risk and minima, each computed when first needed.
type derived[T kernels.Float] struct {
	teacher func() sgd.Teacher[T]
	risk    func() (*sgd.Risk[T], error)

	searching sync.Mutex
	found     *minima[T]
}

// derived also lets go of what other populations have not used for longest, so
// that a sweep over many holds only those in hand and a few more.
func (pop *population[T]) derived() *derived[T] {
	const spareCells = 4 << 20
	l, p := pop.cache, pop.of
	l.using.Lock()
	defer l.using.Unlock()
	if pop.held == nil {
		pop.held = &derived[T]{
			teacher: sync.OnceValue(func() sgd.Teacher[T] { return newTeacher[T](p) }),
			risk:    sync.OnceValues(func() (*sgd.Risk[T], error) { return pop.riskOver(p.network, p.Points) }),
		}
	}
	l.recent = slices.Insert(slices.DeleteFunc(l.recent, func(other *population[T]) bool { return other == pop }),
		0, pop)
	cells := 0.0
	for i := l.threads; i < len(l.recent); i++ {
		if cells += l.recent[i].of.derivedCells(); cells > spareCells {
			l.recent[i].held = nil
		}
	}
	l.recent = slices.DeleteFunc(l.recent, func(other *population[T]) bool { return other.held == nil })
	return pop.held
}

// derivedCells is roughly how many numbers are derived from a point's population.
func (p *point) derivedCells() float64 {
	if !p.hasNetwork() {
		return 0
	}
	cells := float64(p.Points)*float64(p.inputs()+p.targets()) + p.teacherWeights()
	if p.searches() {
		cells += float64(p.Starts+p.Keep) * weights(p)
	}
	return cells
}

func (pop *population[T]) teacher() sgd.Teacher[T]     { return pop.derived().teacher() }
func (pop *population[T]) risk() (*sgd.Risk[T], error) { return pop.derived().risk() }

// minima are the population minima, best first, and the set that the kept ones make.
type minima[T kernels.Float] struct {
	all  []stagnation.Minimum[T]
	kept [][]T
	set  *stagnation.Minima[T]
	norm float64 // L,2,1, of the best
}

func (m *minima[T]) best() []T { return m.kept[0] }

// file returns the data file or, if there is one and it is preferred, the test file.
func (pop *population[T]) file(preferTest bool) dataFile[T] {
	if preferTest && pop.of.hasTest() {
		test := pop.cache.test[pop.of.Scaling]
		test.shuffledX = test.x // shuffle_labels spoils only what is trained on
		return test
	}
	return pop.cache.data[pop.of.Scaling]
}

func (pop *population[T]) source() sgd.Population[T] {
	if pop.of.data != nil {
		return pop.file(false).rows(pop.of)
	}
	return pop.teacher()
}

// riskOver returns a network's R, over the file's rows or that many quasi-random points.
func (pop *population[T]) riskOver(network sgd.Network, points int) (*sgd.Risk[T], error) {
	if pop.of.data != nil {
		return sgd.NewRisk(network, pop.file(true).rows(pop.of), serial)
	}
	return pop.teacher().Risk(network, points, serial)
}

func (pop *population[T]) minima(ctx context.Context) (*minima[T], error) {
	held := pop.derived()
	held.searching.Lock()
	defer held.searching.Unlock()
	if held.found != nil {
		return held.found, nil
	}
	all, err := pop.search(ctx)
	if err != nil {
		return nil, err
	}
	found := &minima[T]{all: all}
	for _, minimum := range all[:min(len(all), pop.of.Keep)] {
		found.kept = append(found.kept, minimum.Weights)
	}
	found.norm = l21Norm(pop.of, found.best())
	if found.set, err = stagnation.NewMinima(pop.of.network, pop.of.geometry(), found.kept...); err != nil {
		return nil, err
	}
	held.found = found
	return found, nil
}

func (pop *population[T]) search(ctx context.Context) ([]stagnation.Minimum[T], error) {
	p := pop.of
	if p.isTeacherShaped() {
		risk, err := pop.risk()
		if err != nil {
			return nil, err
		}
		weights := pop.teacher().Weights
		gradient := make([]T, len(weights))
		value := risk.Evaluate(weights, gradient)
		return []stagnation.Minimum[T]{{Weights: weights, Risk: value, GradientNorm: length(gradient)}}, nil
	}
	risk, err := pop.descentRisk()
	if err != nil {
		return nil, err
	}
	descent := sgd.Ensemble[T]{
		Objective: risk, Steps: p.DescentSteps, Box: p.Box, Limit: settings.DivergenceLimit,
		Schedule:  p.descentSchedule(),
		DrawStart: randomStart[T](p.network),
		Seed:      ^uint64(p.Seed), // no replica's seed, so the minima are independent of the runs they judge
	}
	all, err := stagnation.Descend(ctx, descent, p.Starts, kernels.Threads(pop.cache.threads))
	if err == nil && len(all) == 0 {
		err = errors.New("the search for minima diverged from every start: lower descent_eta")
	}
	return all, err
}

func randomStart[T kernels.Float](network sgd.Network) func([]T, kernels.Stream) {
	return func(w []T, s kernels.Stream) { sgd.RandomWeights(network, w, s, serial) }
}

// descentPoints caps the inputs that R is averaged over in a descent:
// thousands of steps on all of them would take longer than the experiment.
const descentPoints = 4096

func (pop *population[T]) descentRisk() (*sgd.Risk[T], error) {
	return pop.riskOver(pop.of.network, min(pop.of.Points, descentPoints))
}

func (p *point) descentSchedule() sgd.Schedule {
	return sgd.Schedule{Rate: p.DescentEta, Hold: p.DescentSteps * 3 / 4, Tau: float64(p.DescentSteps) / 40, Gamma: 1}
}

func (p *point) geometry() stagnation.Geometry {
	return stagnation.Geometry{Rho: p.Rho, Columns: p.Norm == "columns"}
}

// l21Norm sums the lengths of the rows, or the columns, that the point's distances do.
func l21Norm[T kernels.Float](p *point, w []T) float64 {
	grouping := norms.Option{}
	if p.Norm == "columns" {
		grouping = norms.ByColumns()
	}
	return norms.NetworkL21(sgd.Layers(p.network, w), grouping, norms.Threads(1))
}
