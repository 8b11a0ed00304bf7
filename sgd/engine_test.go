package sgd

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/internal/option"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/engine"
	"github.com/basin/basin/sgd/internal/machine"
)

func on(path asm.Path) kernels.Option { return kernels.Option(option.MaxPath(path)) }

func withProcessors(t *testing.T, n int) {
	old := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(old) })
}

func planOf(t *testing.T, e Ensemble[float32], count int, opts ...kernels.Option) engine.Plan {
	return newJob(t, e).Problem.Choose(count, machine.Of(opts))
}

func TestEachShapeTakesItsEngine(t *testing.T) {
	asmtest.EachPath(t, func(t *testing.T, path asm.Path) {
		lone := engine.BlockLanes
		if path == asm.Generic {
			lone = engine.Products
		}
		noisy, small := Gaussian{M: 1}, network(ReLU, Bounded, 4, 2, 1)
		for _, c := range []struct {
			network            Network
			examples, replicas int
			rule               Rule
			want               engine.Kind
		}{
			{small, 512, 64, noisy, engine.ReplicaLanes},
			{small, 512, 64, Minibatch{Size: 8}, engine.ReplicaLanes},
			{network(Tanh, Squared, 4, 3, 3, 1), 64, 64, noisy, engine.ReplicaLanes},
			{biased(ReLU, Bounded, 4, 2, 1), 512, 64, noisy, engine.ReplicaLanes},
			{small, 8192, 1, noisy, lone},
			{small, 8192, 1, Minibatch{Size: 8192}, engine.Products},
			{network(ReLU, Bounded, 4, 2, 2), 8, 64, noisy, engine.ReplicaLanes},
			{biased(ReLU, CrossEntropy, 5, 7, 3), 64, 64, Minibatch{Size: 8}, engine.ReplicaLanes},
			{network(ReLU, Bounded, 256, 2, 1), 8, 64, noisy, engine.ReplicaLanes},
			{network(ReLU, Bounded, 257, 2, 1), 8, 64, noisy, engine.Products},
			{network(ReLU, Bounded, 63, 64, 1), 8, 64, noisy, engine.ReplicaLanes},
			{network(ReLU, Bounded, 16, 241, 1), 8, 64, noisy, engine.Products},
		} {
			e := Ensemble[float32]{Objective: newRisk(t, c.network, randomData[float32](c.network, c.examples, 1)), Rule: c.rule}
			if asm.Paths[path].LaneTile == 0 {
				c.want = engine.Products
			}
			if got := planOf(t, e, c.replicas, on(path), kernels.Threads(1)).Kind; got != c.want {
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
		e := Ensemble[float32]{Objective: newRisk(t, n, randomData[float32](n, 1, 1)), Rule: Gaussian{M: 1}}
		if p := planOf(t, e, count); [2]int{p.Workers, p.Threads} != want {
			t.Errorf("%d replicas get %d workers of %d threads, want %v", count, p.Workers, p.Threads, want)
		}
	}
}
