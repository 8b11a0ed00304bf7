package sgd

import (
	"maps"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/engine"
)

// A limitCase lies just to one side of a limit that selects an order of
// arithmetic. Its hashes cover every rule, and never change.
type limitCase struct {
	name           string
	network        Network
	examples       int
	single, double string
}

var limitCases = []limitCase{
	{"factored: 256 inputs", network(ReLU, Bounded, 256, 2, 1), 5, "14c4284de4db08fc", "8d94a3a2558c89cb"},
	{"not factored: 257 inputs", network(ReLU, Bounded, 257, 2, 1), 5, "810457eabee5a017", "545d8f82643e800e"},
	{"factored: 256 units", network(ReLU, Bounded, 2, 256, 1), 5, "a06b0cb5ec8d53a5", "62290d2c953b9d26"},
	{"not factored: 257 units", network(ReLU, Bounded, 2, 257, 1), 5, "237eccfc03e83433", "4ccda114194cf69e"},
	{"factored: 4096 weights", network(ReLU, Squared, 63, 64, 1), 4, "fabaca4c7211fecf", "c6a9cf773659bdd5"},
	{"not factored: 4097 weights", network(ReLU, Squared, 16, 241, 1), 4, "fcb8616ede76897c", "430ab14d0acc1a6a"},
	{"factored: one hidden layer", network(ReLU, Bounded, 3, 4, 1), 6, "548aef48cedb5980", "b40587135ee0be46"},
	{"not factored: no hidden layer", network(ReLU, Bounded, 3, 1), 6, "8921fece79428a77", "e97b5b4a1e653032"},
	{"not factored: two hidden layers", network(ReLU, Bounded, 3, 4, 1, 1), 6, "84d62d0fcbe0d3b8", "bdd9f3c643bab35a"},
	{"not factored: tanh", network(Tanh, Bounded, 3, 4, 1), 6, "d333ab24b8233fc2", "a94eb4feaa8e8fc1"},
	{"not factored: two outputs", network(ReLU, Bounded, 3, 4, 2), 6, "91737cb068fec6b6", "c5ebc99b9899b817"},

	{"not factored: biases", biased(ReLU, Bounded, 3, 4, 1), 6, "5523a2e2a428a89d", "2fb5204ce09fedb6"},

	{"one chain of 255 inputs and a bias", biased(Tanh, Squared, 255, 1), 7, "e5c9b8461b22a269", "487b6755dfa11c59"},
	{"two chains of 257 inputs and a bias", biased(Tanh, Squared, 257, 1), 7, "d605168c5de79a68", "1ecd067bb992d442"},
	{"one chain of 256 inputs", network(Tanh, Squared, 256, 1), 7, "caeb95c498ada24f", "98787ae0ab2b5a34"},
	{"two chains of 258 inputs", network(Tanh, Squared, 258, 1), 7, "626231f1cbccaa48", "cd1fb80f2e0ea4c9"},
	{"one chain of 256 deltas", network(Tanh, Squared, 2, 2, 256, 1), 3, "6f220d63d9a55ceb", "2109960131f911ec"},
	{"two chains of 258 deltas", network(Tanh, Squared, 2, 2, 258, 1), 3, "9eab84b865d97a6b", "d729d8fe3b31f07f"},

	{"factored: one block", network(ReLU, Bounded, 3, 2, 1), 256, "aeb94d63d00bbd58", "3fd13fd5c93a2639"},
	{"factored: two blocks", network(ReLU, Bounded, 3, 2, 1), 257, "fd95e5b7d7604db1", "1aa9619611921118"},
	{"one block", network(Tanh, Squared, 2, 2, 1), 256, "d6caea8876d6cc87", "153a536653d2a60d"},
	{"two blocks", network(Tanh, Squared, 2, 2, 1), 257, "81b2af87e76af4a8", "ecb5b7417d6039e7"},
	{"classes: one block", network(ReLU, CrossEntropy, 2, 3, 3), 256, "ac3f8331c90a78f8", "8f95ef751a811942"},
	{"classes: two blocks", network(ReLU, CrossEntropy, 2, 3, 3), 257, "2c44cae35df8f266", "eb742f6fe232ea8e"},
}

func TestBitsOnBothSidesOfEachLimit(t *testing.T) {
	asmtest.EachKernel(t, testLimits[float32], testLimits[float64])
}

func testLimits[T kernels.Float](t *testing.T, path asm.Path) {
	for _, c := range limitCases {
		if testing.Short() && c.network.Dim()*c.examples > 600 {
			continue
		}
		risk := newRisk(t, c.network, randomData[T](c.network, c.examples, 1), on(path))
		var ends [][]T
		for _, rule := range rulesAtLimit(c) {
			e := Ensemble[T]{Objective: risk, Rule: rule, Schedule: Schedule{Rate: 0.1}, Steps: 2, Seed: 7}
			want := runOn(t, e, 1, 1, path, engine.Products)
			for _, kind := range kinds(t, e, path)[1:] {
				sameOutcomes(t, c.name+", "+string(kind), runOn(t, e, 1, 1, path, kind), want)
			}
			// A small step hides the gradient's last bits, so they are hashed too.
			grad := make([]T, risk.Dim())
			ends = append(ends, want[0].Weights, []T{T(risk.Evaluate(want[0].Weights, grad))}, grad)
		}
		if got, want := asmtest.Hash(ends...), asmtest.ByElement[T](c.single, c.double); got != want {
			t.Errorf("%s: the hash is %s, want %s", c.name, got, want)
		}
	}
}

// rulesAtLimit has every rule in a fixed order, with batches as large as the data.
func rulesAtLimit(c limitCase) []Rule {
	const mostForFull = 32 // its root takes cubic time
	dim := c.network.Dim()
	rules := everyRule(min(dim, mostForFull))
	if dim > mostForFull {
		delete(rules, "full")
		rules["diagonal"] = Gaussian{M: 64, Covariance: Diagonal(slices.Repeat([]float64{0.5}, dim))}
	}
	rules["minibatch"] = Minibatch{Size: c.examples}
	rules["sgld"] = SGLD{Size: c.examples, Beta: func(float64) float64 { return 1e4 }}
	var ordered []Rule
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		ordered = append(ordered, rules[name])
	}
	return ordered
}

// A variance's remainder counts as rounding error below a share of 1e-5/16.
func TestBitsOnBothSidesOfASingularCovariance(t *testing.T) {
	for remainder, want := range map[float64]string{6.2e-7: "2dc3b21c5bad1f40", 6.3e-7: "c1ca622473147953"} {
		e := Ensemble[float64]{
			Objective: flat(2), Start: []float64{0, 0}, Schedule: Schedule{Rate: 1}, Steps: 2,
			Rule: Gaussian{M: 1, Covariance: full(1, 1, 1, 1+remainder)},
		}
		if got := asmtest.Hash(run(t, e, 0, 1, nil)[0].Weights); got != want {
			t.Errorf("a remainder of %v: the hash is %s, want %s", remainder, got, want)
		}
	}
}

// Powers of 0 and 1 are exact, and the others go through a logarithm.
func TestBitsOfTheSchedule(t *testing.T) {
	var rates []float64
	for _, gamma := range []float64{0, 0.5, 1, 2, 200} {
		for _, step := range []int{9, 10, 11, 57, 1000} {
			rates = append(rates, Schedule{Rate: 0.3, Hold: 10, Tau: 7, Gamma: gamma}.At(step))
		}
	}
	if got, want := asmtest.Hash(rates), "c2b7362870012bd7"; got != want {
		t.Errorf("the hash is %s, want %s", got, want)
	}
}
