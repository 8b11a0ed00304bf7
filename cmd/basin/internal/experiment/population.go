package experiment

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
	"github.com/basin/basin/sgd/stagnation"
)

// serial keeps a job's calls on its own goroutine: the jobs themselves fill the cores.
var serial = kernels.Threads(1)

// lab holds what the points of one experiment share.
type lab[T kernels.Float] struct {
	threads     int
	rows        func() sgd.Data[T]
	populations map[string]*population[T]
}

func newLab[T kernels.Float](r Resources) *lab[T] {
	return &lab[T]{
		threads:     max(r.Threads, 1),
		populations: map[string]*population[T]{},
		rows: sync.OnceValue(func() sgd.Data[T] {
			return sgd.Data[T]{X: convertMatrix[T](r.Rows.X), Y: convertMatrix[T](r.Rows.Y)}
		}),
	}
}

// world returns a point's world. Points that differ only in how they train share a population.
func (l *lab[T]) world(p *point) *world[T] {
	key := fmt.Sprint(p.Teacher, p.Model, p.Minima, p.Box, p.Seed)
	if l.populations[key] == nil {
		pop := &population[T]{lab: l, of: p}
		pop.teacher = sync.OnceValue(func() sgd.Teacher[T] { return newTeacher[T](p) })
		pop.risk = sync.OnceValues(func() (*sgd.Risk[T], error) { return pop.riskOver(p.network, p.Points) })
		l.populations[key] = pop
	}
	return &world[T]{p, l.populations[key]}
}

// population is where examples come from, with its risk and its minima, each computed when first needed.
type population[T kernels.Float] struct {
	lab     *lab[T]
	of      *point
	teacher func() sgd.Teacher[T]
	risk    func() (*sgd.Risk[T], error)

	searching sync.Mutex
	found     *minima[T]
}

// minima are the population minima, best first, and the set that the kept ones make.
type minima[T kernels.Float] struct {
	all  []stagnation.Minimum[T]
	kept [][]T
	set  *stagnation.Minima[T]
}

func (m *minima[T]) best() []T { return m.kept[0] }

func (pop *population[T]) source() sgd.Population[T] {
	if pop.of.data != nil {
		return pop.lab.rows()
	}
	return pop.teacher()
}

// riskOver returns a network's R, over the file's rows or that many quasi-random points.
func (pop *population[T]) riskOver(network sgd.Network, points int) (*sgd.Risk[T], error) {
	if pop.of.data != nil {
		return sgd.NewRisk(network, pop.lab.rows(), serial)
	}
	return pop.teacher().Risk(network, points, serial)
}

func (pop *population[T]) minima(ctx context.Context) (*minima[T], error) {
	pop.searching.Lock()
	defer pop.searching.Unlock()
	if pop.found != nil {
		return pop.found, nil
	}
	all, err := pop.search(ctx)
	if err != nil {
		return nil, err
	}
	found := &minima[T]{all: all}
	for _, minimum := range all[:min(len(all), pop.of.Keep)] {
		found.kept = append(found.kept, minimum.Weights)
	}
	geometry := stagnation.Geometry{Rho: pop.of.Rho, Columns: pop.of.Norm == "columns"}
	if found.set, err = stagnation.NewMinima(pop.of.network, geometry, found.kept...); err != nil {
		return nil, err
	}
	pop.found = found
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
	// Thousands of steps on all the points would take longer than the experiment.
	const descentPoints = 4096
	risk, err := pop.riskOver(p.network, min(p.Points, descentPoints))
	if err != nil {
		return nil, err
	}
	descent := sgd.Ensemble[T]{
		Objective: risk, Steps: p.DescentSteps, Box: p.Box, Limit: divergenceLimit,
		Schedule:  sgd.Schedule{Rate: p.DescentEta, Hold: p.DescentSteps * 3 / 4, Tau: float64(p.DescentSteps) / 40, Gamma: 1},
		DrawStart: randomStart[T](p.network),
		Seed:      ^uint64(p.Seed), // no replica's seed, so the minima are independent of the runs they judge
	}
	all, err := stagnation.Descend(ctx, descent, p.Starts, kernels.Threads(pop.lab.threads))
	if err == nil && len(all) == 0 {
		err = errors.New("the search for minima diverged from every start: lower descent_eta")
	}
	return all, err
}

func randomStart[T kernels.Float](network sgd.Network) func([]T, kernels.Stream) {
	return func(w []T, s kernels.Stream) { sgd.RandomWeights(network, w, s, serial) }
}
