package sgd

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

func on(path asm.Path) kernels.Option { return kernels.MaxISA(kernels.ISA(path)) }

func withProcessors(t *testing.T, n int) {
	old := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(old) })
}

// laneEngines lists the engines beside the products that Run may give e to.
func laneEngines[T kernels.Float](t *testing.T, e Ensemble[T]) []engine {
	p, err := newPlan(t.Context(), e)
	switch {
	case err != nil:
		t.Fatal(err)
	case !p.fitsLaneKernel():
		return nil
	case p.law.needsExamples():
		return []engine{inLanes}
	}
	return []engine{inLanes, spread}
}

// chosenEngine is the engine that Run builds for its first group.
func chosenEngine(t *testing.T, e Ensemble[float32], count int, opts ...kernels.Option) engine {
	p, err := newPlan(t.Context(), e)
	if err != nil {
		t.Fatal(err)
	}
	p.divide(count, resolve(opts))
	g, err := p.newGroup(t.Context(), 0, make([]Outcome[float32], 1))
	if err != nil {
		t.Fatal(err)
	}
	switch g.gradient.(type) {
	case *laneGradient[float32]:
		return inLanes
	case *spreadGradient[float32]:
		return spread
	}
	return onProducts
}

func TestEachShapeTakesItsEngine(t *testing.T) {
	asmtest.EachPath(t, func(t *testing.T, path asm.Path) {
		lone := spread
		if path == asm.Generic {
			lone = onProducts
		}
		noisy, small := Gaussian{M: 1}, network(ReLU, Bounded, 4, 2, 1)
		for _, c := range []struct {
			network            Network
			examples, replicas int
			rule               Rule
			want               engine
		}{
			{small, 512, 64, noisy, inLanes},
			{small, 512, 64, Minibatch{Size: 8}, inLanes},
			{network(Tanh, Squared, 4, 3, 3, 1), 64, 64, noisy, inLanes},
			{small, 8192, 1, noisy, lone},
			{small, 8192, 1, Minibatch{Size: 8192}, onProducts},
			{network(ReLU, Bounded, 4, 2, 2), 8, 64, noisy, onProducts},
			{network(ReLU, Bounded, 256, 2, 1), 8, 64, noisy, inLanes},
			{network(ReLU, Bounded, 257, 2, 1), 8, 64, noisy, onProducts},
			{network(ReLU, Bounded, 63, 64, 1), 8, 64, noisy, inLanes},
			{network(ReLU, Bounded, 16, 241, 1), 8, 64, noisy, onProducts},
		} {
			e := Ensemble[float32]{Objective: newRisk(t, c.network, randomData[float32](c.network, c.examples, 1)), Rule: c.rule}
			if got := chosenEngine(t, e, c.replicas, on(path), kernels.Threads(1)); got != c.want {
				t.Errorf("%+v takes the engine %q", c, got)
			}
		}
	})
}

// A meeting holds its first guest until a second one comes, which must then be
// on another goroutine.
type meeting struct {
	guests atomic.Int64
}

// attend returns the guest's number, from 1.
func (m *meeting) attend(t *testing.T) int64 {
	guest := m.guests.Add(1)
	for naps := 0; m.guests.Load() < 2; naps++ {
		if naps == 10_000 {
			t.Error("no second thread started")
			break
		}
		time.Sleep(time.Millisecond)
	}
	return guest
}

func TestGroupsRunOnASecondThread(t *testing.T) {
	withProcessors(t, 2)
	var m meeting
	run(t, flagship[float32](0), 0, 64, func(int, int, []float32) bool {
		m.attend(t)
		return true
	})
}

func TestALoneReplicaKeepsTheThreadsForItsProducts(t *testing.T) {
	withProcessors(t, 4)
	n := network(ReLU, Squared, 300, 300, 1)
	for count, want := range map[int][2]int{1: {1, 4}, 2: {2, 2}, 9: {4, 1}} {
		p, err := newPlan(t.Context(), Ensemble[float32]{Objective: newRisk(t, n, randomData[float32](n, 1, 1)), Rule: Gaussian{M: 1}})
		if err != nil {
			t.Fatal(err)
		}
		if p.divide(count, resolve([]kernels.Option{kernels.Threads(4)})); [2]int{p.workers, p.machine.threads} != want {
			t.Errorf("%d replicas get %d workers of %d threads, want %v", count, p.workers, p.machine.threads, want)
		}
	}
}
