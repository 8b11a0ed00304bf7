package sgd

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/engine"
	"github.com/basin/basin/sgd/internal/interleave"
	"github.com/basin/basin/sgd/internal/mlp"
)

func TestEnginesAndPathsAgree(t *testing.T) {
	t.Run("float32", testEnginesAndPathsAgree[float32])
	t.Run("float64", testEnginesAndPathsAgree[float64])
}

func testEnginesAndPathsAgree[T kernels.Float](t *testing.T) {
	trials, widest := 91, 11
	if testing.Short() {
		trials, widest = 7, 4
	}
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range trials {
		n := network(Activation(random.IntN(3)/2), Loss(random.IntN(2)))
		for range []int{2, 1, 2, 3, 2, 4}[trial%6] {
			n.Widths = append(n.Widths, 1+random.IntN(widest))
		}
		n.Widths, n.Bias = append(n.Widths, 1), trial%4 == 1
		if trial%3 == 1 {
			n.Widths[len(n.Widths)-1], n.Loss = 2+random.IntN(widest), []Loss{CrossEntropy, Bounded, CrossEntropy, Squared}[trial/3%4]
		}
		if trial%7 == 2 {
			n.Activation = Linear
		}
		if trial%5 == 1 {
			n.Loss = Hinge
		}
		if trial%11 == 3 {
			n.Frozen = []int{1}
		}
		rules := everyRule(n.Dim())
		name := slices.Sorted(maps.Keys(rules))[trial%len(rules)]
		e := Ensemble[T]{
			Network: n, Population: randomData[T](n, 50, 3), N: 1 + random.IntN(40),
			Rule: rules[name], Schedule: Schedule{Rate: 0.3, Tau: 2, Gamma: 0.7}, Steps: 3, Box: 1, Seed: uint64(trial),
		}
		if trial%5 == 4 {
			e.N += 2*mlp.BlockSize - 20
			if name == "minibatch" {
				e.Rule = Minibatch{Size: e.N}
			}
		}
		if trial%8 >= 6 {
			e.Objective, e.Network, e.Population, e.N = newRisk(t, n, randomData[T](n, e.N, 3)), Network{}, nil, 0
		}
		count := 1 + random.IntN(widest+8)
		want := runOn(t, e, 5, count, asm.Best(), engine.Products)
		for _, path := range asm.Usable() {
			what := fmt.Sprintf("%+v, n=%d, %s, %v", n, e.N, name, path)
			sameOutcomes(t, what+" in lanes", runOn(t, e, 5, count, path, engine.ReplicaLanes), want)
			sameOutcomes(t, what+" dense", runOn(t, e, 5, 1, path, engine.Products), want[:1])
		}
	}
}

// The counts of examples end within a tile, a block and a round of the lanes, and on each.
func TestBlocksInLanesChangeNoBit(t *testing.T) {
	asmtest.EachKernel(t, testBlocksInLanes[float32], testBlocksInLanes[float64])
}

func testBlocksInLanes[T kernels.Float](t *testing.T, path asm.Path) {
	round := asm.Lanes[T](path) * mlp.BlockSize
	counts := []int{3, mlp.BlockSize, 3*mlp.BlockSize + 5, round - 1, round, round + 1, 2*round + mlp.BlockSize + 77}
	if testing.Short() {
		counts = []int{mlp.BlockSize + 5}
	}
	for _, n := range []Network{network(ReLU, Bounded, 7, 3, 1), network(Tanh, Squared, 2, 3, 2, 1), network(ReLU, Squared, 3, 1), biased(ReLU, Bounded, 2, 3, 1), biased(ReLU, CrossEntropy, 2, 2, 3)} {
		for _, examples := range counts {
			data := randomData[T](n, examples, 1)
			if examples%2 == 1 { // rows with a gap between them
				data.X = randomData[T](network(ReLU, Squared, n.inputs()+1, 1), examples, 1).X.Slice(0, examples, 0, n.inputs())
			}
			e := Ensemble[T]{Objective: newRisk(t, n, data), Rule: Gaussian{M: 64}, Schedule: Schedule{Rate: 0.3}, Steps: 2}
			sameOutcomes(t, fmt.Sprint(n, examples), runOn(t, e, 3, 2, path, engine.BlockLanes), runOn(t, e, 3, 2, asm.Best(), engine.Products))
		}
	}
}

// Draws are made 1024 at a time, so these batches straddle two lots of them.
func TestEnginesAgreeOnLargeBatches(t *testing.T) {
	for _, rule := range []Minibatch{{Size: 1027}, {Size: 1027, Reshuffle: true}} {
		e := flagship[float32](2)
		e.N, e.Rule = 1100, rule
		sameOutcomes(t, "lanes", runOn(t, e, 0, 2, asm.Best(), engine.ReplicaLanes), runOn(t, e, 0, 2, asm.Best(), engine.Products))
	}
}

// Shared examples are copied once for all of a thread's groups, unless they are many.
func TestEnginesAgreeOnBatchesOfSharedExamples(t *testing.T) {
	n, counts := biased(ReLU, Bounded, 6, 2, 2), []int{40, 1<<17 + 1}
	if testing.Short() {
		counts = counts[:1]
	}
	for _, examples := range counts {
		data := randomData[float32](n, examples, 1)
		data.X = randomData[float32](network(ReLU, Squared, 7, 1), examples, 1).X.Slice(0, examples, 0, 6) // rows with gaps
		e := Ensemble[float32]{Objective: newRisk(t, n, data), Rule: Minibatch{Size: 171}, Schedule: Schedule{Rate: 0.1}, Steps: 4}
		want := runOn(t, e, 0, 35, asm.Best(), engine.Products)
		for _, path := range asm.Usable() {
			sameOutcomes(t, fmt.Sprint(examples, path), runOn(t, e, 0, 35, path, engine.ReplicaLanes), want)
		}
	}
}

// The widest layer that lanes take needs several calls for one block.
func TestEnginesAgreeOnWideLayers(t *testing.T) {
	if testing.Short() {
		t.Skip("slow when emulated")
	}
	n := network(ReLU, Bounded, 14, mlp.BlockSize, 1)
	e := Ensemble[float32]{
		Objective: newRisk(t, n, randomData[float32](n, 300, 1)),
		Rule:      Gaussian{M: 8, Covariance: Matched{Ridge: 1}}, Schedule: Schedule{Rate: 0.1}, Steps: 2,
	}
	asmtest.EachPath(t, func(t *testing.T, path asm.Path) {
		sameOutcomes(t, "lanes", runOn(t, e, 0, 2, path, engine.ReplicaLanes), runOn(t, e, 0, 2, asm.Best(), engine.Products))
	})
}

func TestAGroupsRisksHaveTheBitsOfEach(t *testing.T) {
	asmtest.EachKernel(t, testGroupRisks[float32], testGroupRisks[float64])
}

func testGroupRisks[T kernels.Float](t *testing.T, path asm.Path) {
	teacher := Pair[T](2, 0.3)
	averaged, err := teacher.Risk(teacher.Network, 21, on(path))
	if err != nil {
		t.Fatal(err)
	}
	risks := []*Risk[T]{averaged}
	for i, n := range everyKindOfNetwork() {
		risks = append(risks, newRisk(t, n, randomData[T](n, []int{3, mlp.BlockSize + 5, 16}[i%3], 1), on(path)))
	}
	for _, risk := range risks {
		for _, stride := range []int{asm.Lanes[T](path), 3, asm.Lanes[T](path) + 6} {
			weights := asmtest.Guarded(t, asmtest.Back, asmtest.Random[T](2, risk.Dim()*stride))
			group := kernels.Matrix[T]{Rows: risk.Dim(), Cols: max(2, stride-1), Stride: stride, Data: weights}
			var own []*Risk[T]
			var want, wantOwn []float64
			for j := range group.Cols {
				data, w := randomData[T](risk.network, risk.data.X.Rows, uint64(j)), interleave.Lane(nil, weights, j, stride)
				own = append(own, newRisk(t, risk.network, data, on(path)))
				want, wantOwn = append(want, risk.Evaluate(w, nil)), append(wantOwn, own[j].Evaluate(w, nil))
			}
			asmtest.SameBits(t, fmt.Sprint(risk.network), GroupRisk(risk)(group), want)
			asmtest.SameBits(t, fmt.Sprint(risk.network, " on its own examples"), GroupRisk(own...)(group), wantOwn)
			own[0], wantOwn[0] = risk, want[0] // the first risk has a loss of its own
			asmtest.SameBits(t, fmt.Sprint(risk.network, " among others"), GroupRisk(own...)(group), wantOwn)
		}
	}
}

// Exact zeros are where the engines' masks could part.
func TestReLUHasSlopeOneAtZero(t *testing.T) {
	n := network(ReLU, Squared, 2, 3, 1)
	data := newData[float32](1, 2, 1)
	copy(data.X.Data, []float32{1, 1})
	data.Y.Data[0] = 1
	negativeZero := float32(math.Copysign(0, -1))
	e := Ensemble[float32]{
		Objective: newRisk(t, n, data), Rule: Gaussian{M: math.Inf(1)}, Schedule: Schedule{Rate: 1}, Steps: 1,
		Start: []float32{1, -1, negativeZero, negativeZero, -1, 0, 2, 3, 4},
	}
	asmtest.EachPath(t, func(t *testing.T, path asm.Path) {
		for _, kind := range []engine.Kind{engine.Products, engine.ReplicaLanes, engine.BlockLanes} {
			asmtest.SameBits(t, "weights", runOn(t, e, 0, 1, path, kind)[0].Weights, []float32{3, 1, 3, 3, -1, 0, 2, 3, 4})
		}
	})
}

func TestReplicasDependOnTheirIndexAlone(t *testing.T) {
	e := flagship[float32](4)
	e.N = 9
	all := run(t, e, 0, 40, nil)
	for _, part := range [][2]int{{0, 1}, {7, 1}, {3, 17}, {39, 1}, {20, 0}} {
		first, count := part[0], part[1]
		sameOutcomes(t, fmt.Sprint(part), run(t, e, first, count, nil, kernels.Threads(3)), all[first:first+count])
	}
	if slices.Equal(all[0].Weights, all[1].Weights) {
		t.Error("two replicas are the same")
	}
}

// goldenEnsembles cover each rule, loss and activation, and more noise than is
// drawn at once.
func goldenEnsembles[T kernels.Float](t *testing.T) map[string]Ensemble[T] {
	ensembles := map[string]Ensemble[T]{}
	for name, rule := range everyRule(10) {
		e := flagship[T](45)
		e.N, e.Rule, e.Schedule.Gamma = 7, rule, 0.5
		ensembles[name] = e
	}
	ensembles["flagship"] = flagship[T](2)

	deep := flagship[T](3)
	deep.N, deep.Network = 11, network(Tanh, Squared, 4, 3, 5, 1)
	ensembles["tanh"] = deep

	classifier := network(ReLU, CrossEntropy, 260, 3, 4)
	ensembles["classes"] = Ensemble[T]{
		Objective: newRisk(t, classifier, randomData[T](classifier, 20, 1)),
		Rule:      Minibatch{Size: 6}, Schedule: Schedule{Rate: 0.1}, Steps: 3,
	}

	signs := Teacher[T]{Network: network(Linear, Hinge, 3, 2), Weights: []T{1, -1, 0, 0, 2, -1}, Noise: 0.5}
	ensembles["online"] = Ensemble[T]{
		Network:    Network{Widths: []int{3, 4, 3, 2}, Activation: Linear, Loss: Hinge, Frozen: []int{2}},
		Population: signs, Online: true, Rule: Minibatch{Size: 345}, Schedule: Schedule{Rate: 0.5}, Steps: 3,
	}

	population, err := Pair[T](2, 0.3).Risk(deep.Population.(Teacher[T]).Network, 50)
	if err != nil {
		t.Fatal(err)
	}
	ensembles["population"] = Ensemble[T]{Objective: population, Rule: Gaussian{M: 64}, Schedule: Schedule{Rate: 1}, Steps: 3}
	return ensembles
}

// A seed names these trajectories for good: a change here breaks every stored result.
var golden = map[string][2]string{
	"classes":    {"15593c07629021a0", "991fd25a1283bb4e"},
	"descent":    {"a1371fff46961e00", "11f5591245bab153"},
	"diagonal":   {"1fbc331f9dbe95f6", "0f9778df680a0268"},
	"flagship":   {"873bd6daa82932e3", "7bb8e225acbb4ffd"},
	"full":       {"fff56c6e43d89b04", "5bbd229451800f2e"},
	"isotropic":  {"c761e3af40c96f69", "3e3cc565eeb735d0"},
	"matched":    {"26c8a56708a0ba49", "767968f0ee7008fd"},
	"minibatch":  {"162803764675dee8", "a585d95646ca8ca8"},
	"online":     {"3ba29beff2454d29", "8cd83bf7716d3920"},
	"population": {"d13a32df1c434631", "5d2a1fe744f9c1d2"},
	"sgld":       {"883f7e9014b83b69", "5683ec3800653c9a"},
	"tanh":       {"d7bc75b5dce45021", "c01d3d6585c96568"},
}

func TestTrajectoriesKeepTheirBits(t *testing.T) {
	asmtest.EachKernel(t, testTrajectoriesKeepTheirBits[float32], testTrajectoriesKeepTheirBits[float64])
}

func testTrajectoriesKeepTheirBits[T kernels.Float](t *testing.T, path asm.Path) {
	const replicas = 5
	threadCounts := []int{1, 2, 5}
	if testing.Short() {
		threadCounts = []int{2}
	}
	for name, e := range goldenEnsembles[T](t) {
		for _, threads := range threadCounts {
			paths := make([][]T, replicas)
			run(t, e, 0, replicas, func(replica, _ int, w []T) bool {
				paths[replica] = append(paths[replica], w...)
				return true
			}, on(path), kernels.Threads(threads))
			if got, want := asmtest.Hash(paths...), asmtest.ByElement[T](golden[name][0], golden[name][1]); got != want {
				t.Errorf("%s on %d threads: the hash is %s, want %s", name, threads, got, want)
			}
		}
	}
}

func TestThreadsInsideOneNetworkChangeNoBit(t *testing.T) {
	if testing.Short() {
		t.Skip("only large networks use threads")
	}
	n := network(ReLU, CrossEntropy, 500, 300, 10)
	e := Ensemble[float32]{
		Objective: newRisk(t, n, randomData[float32](n, 100, 1)),
		Rule:      SGLD{Size: 128, Beta: func(float64) float64 { return 1e6 }}, Schedule: Schedule{Rate: 0.1}, Steps: 2,
	}
	sameOutcomes(t, "3 threads", run(t, e, 0, 1, nil, kernels.Threads(3)), run(t, e, 0, 1, nil, kernels.Threads(1)))
}
