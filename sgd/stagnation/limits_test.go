package stagnation

import (
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/internal/option"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// Each case lies just to one side of a limit that selects how a distance is
// found. Its hashes cover both norms, with and without rescaling, and never change.
var limitCases = []struct {
	name           string
	network        sgd.Network
	matched        bool
	single, double string
}{
	{"no hidden layer", network(sgd.ReLU, 3, 2), false, "e94fae02fa122948", "0a0dcf36c72dc388"},
	{"4 units", network(sgd.ReLU, 3, 4, 1), false, "fdda6546a4837ec8", "9e9fafddb273eddd"},
	{"5 units", network(sgd.ReLU, 3, 5, 1), true, "8652ab0d30f2f7fd", "88f4a8c39b070e31"},
	{"two hidden layers", network(sgd.ReLU, 3, 2, 2, 1), false, "b20ea73fcc63b161", "ccf640b84357d79d"},
	{"576 arrangements", network(sgd.ReLU, 2, 4, 4, 1), false, "67a92b06e0756993", "62e376f13e61f7f0"},
	{"768 arrangements", network(sgd.Tanh, 2, 4, 1, 1), true, "d20b466887d892f0", "73c18e13ae95ef07"},
	{"384 arrangements", network(sgd.Tanh, 2, 4, 1), false, "e6cccd7ad66b3246", "5c873042f0c404c9"},
	{"biases", biased(sgd.ReLU, 3, 2, 1), false, "5e11d13d47e95843", "084efc105064514c"},
	{"129 units with biases", biased(sgd.ReLU, 2, 5, 129, 2), true, "8f4d9bc1941f9ca6", "0790578ca91c719d"},
	{"128 units", network(sgd.ReLU, 3, 128, 1), true, "2516c5def975e8b9", "704b0ee8685bae97"},
	{"129 units", network(sgd.ReLU, 3, 129, 1), true, "744bde14f7e1e588", "0551380600b2d3fe"},
	{"129 units above 5", network(sgd.ReLU, 2, 5, 129, 1), true, "1bda201f7698167d", "0388b25e66d2978a"},
	{"129 tanh units below 5", network(sgd.Tanh, 2, 129, 5, 1), true, "f084a45ffd77308a", "414488c6ecd905e3"},
}

func TestDistancesKeepTheirBitsOnBothSidesOfEachLimit(t *testing.T) {
	t.Run("float32", testLimits[float32])
	t.Run("float64", testLimits[float64])
}

func testLimits[T kernels.Float](t *testing.T) {
	for _, c := range limitCases {
		if testing.Short() && c.network.Dim() > 20 {
			continue
		}
		var results [][]T
		for i, g := range []Geometry{{Rho: DefaultRho}, {Rho: 2, Columns: true}, {}} {
			m := newMinima(t, c.network, g, randomWeights[T](c.network, 1))
			if m.matched != c.matched {
				t.Errorf("%s: matched is %v", c.name, m.matched)
			}
			w := randomWeights[T](c.network, uint64(2+i))
			results = append(results, []T{T(m.Project(w, w))}, w)
		}
		if got, want := asmtest.Hash(results...), asmtest.ByElement[T](c.single, c.double); got != want {
			t.Errorf("%s: the hash is %s, want %s", c.name, got, want)
		}
	}
}

// Squared steps are summed in float32 for 256 steps at a time.
func TestSquaredStepsKeepTheirBitsOnBothSidesOfACarry(t *testing.T) {
	s := flagship[float32](t)
	s.Ensemble.N, s.Ensemble.Steps, s.TBar, s.Delta = 1, 256+257+258, []int{256, 256 + 257, 256 + 257 + 258}, nil
	asmtest.EachPath(t, func(t *testing.T, path asm.Path) {
		if got, want := hashRecords(runStudy(t, s, 0, 1, kernels.Option(option.MaxPath(path)))), "905ddfea709d45a1"; got != want {
			t.Errorf("the hash is %s, want %s", got, want)
		}
	})
}
