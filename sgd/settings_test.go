package sgd

import (
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/engine"
)

// A setting changes a small flagship. Its hashes never change.
type setting[T kernels.Float] struct {
	name           string
	single, double string
	apply          func(e *Ensemble[T])
}

func everySetting[T kernels.Float]() []setting[T] {
	type E = Ensemble[T]
	return []setting[T]{
		{"weight decay", "c7e0efafd4902846", "527beb22beae3969", func(e *E) { e.WeightDecay = 0.01 }},
		{"momentum", "3694015e3b9a371a", "42b28945855481fa", func(e *E) { e.Optimizer, e.WeightDecay = Momentum{Beta: 0.9}, 0.01 }},
		{"nesterov", "3ee7db64fdc9bcbb", "a83f62b447f54bf2", func(e *E) { e.Optimizer, e.Rule = Momentum{Beta: 0.9, Nesterov: true}, Minibatch{Size: 3} }},
		{"adam", "51437592bde5bf23", "dd518f8c53c8b3bf", func(e *E) { e.Optimizer, e.WeightDecay = usualAdam, 0.01 }},
		{"adam with matched noise", "643daab3e8680814", "56209ca09a896a72", func(e *E) {
			e.Optimizer, e.Rule = usualAdam, Gaussian{M: 4, Covariance: Matched{Ridge: 0.01}}
		}},
	}
}

func settingEnsemble[T kernels.Float](s setting[T]) Ensemble[T] {
	e := flagship[T](41) // more noise than the lanes draw at once
	e.N, e.Schedule.Rate = 7, 0.1
	s.apply(&e)
	return e
}

func TestEverySettingKeepsItsBitsOnEveryEngine(t *testing.T) {
	asmtest.EachKernel(t, testSettings[float32], testSettings[float64])
}

func testSettings[T kernels.Float](t *testing.T, path asm.Path) {
	for _, s := range everySetting[T]() {
		e := settingEnsemble(s)
		want := runOn(t, e, 4, 2, path, engine.Products)
		if got, want := asmtest.Hash(want[0].Weights, want[1].Weights), asmtest.ByElement[T](s.single, s.double); got != want {
			t.Errorf("%s: the hash is %s, want %s", s.name, got, want)
		}
		if testing.Short() {
			e.Steps = 2
			want = runOn(t, e, 4, 2, path, engine.Products)
		}
		for _, kind := range kinds(t, e, path)[1:] {
			if kind == engine.BlockLanes { // it pays for whole blocks
				e.Steps = 1
				want = runOn(t, e, 4, 2, path, engine.Products)
			}
			sameOutcomes(t, s.name+", "+string(kind), runOn(t, e, 5, 1, path, kind), want[1:])
		}
	}
}
