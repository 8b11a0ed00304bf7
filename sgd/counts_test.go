package sgd

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

// countingEnsembles has each rule, on examples that are drawn from a table and on the table itself.
func countingEnsembles[T kernels.Float](t *testing.T, n Network, rows int) map[string]Ensemble[T] {
	table, ensembles := randomData[T](n, rows, 3), map[string]Ensemble[T]{}
	rules := everyRule(n.Dim())
	rules["reshuffle"] = Minibatch{Size: rows - 2, Reshuffle: true}
	rules["large batch"] = Minibatch{Size: 530}
	for _, name := range []string{"isotropic", "matched", "sgld", "reshuffle", "large batch"} {
		e := Ensemble[T]{Rule: rules[name], Schedule: Schedule{Rate: 0.3}, Steps: 2, Seed: 7, CountRows: true}
		shared := e
		shared.Objective = newRisk(t, n, table)
		e.Network, e.Population, e.N = n, table, rows+19
		ensembles[name], ensembles[name+" on a risk"] = e, shared
	}
	return ensembles
}

func TestCountsChangeOnlyTheRounding(t *testing.T) {
	for _, n := range []Network{network(ReLU, Bounded, 3, 2, 1), biased(Tanh, CrossEntropy, 2, 3, 3), biased(ReLU, Bounded, 2, 2, 2)} {
		for _, rows := range []int{8, replicas(300) + 3} {
			for name, counted := range countingEnsembles[float64](t, n, rows) {
				copied := counted
				copied.CountRows = false
				got := run(t, counted, 2, 3, nil)
				for i, want := range run(t, copied, 2, 3, nil) {
					for d, x := range got[i].Weights {
						near(t, fmt.Sprintf("%v on %d rows, %s: weight %d", n, rows, name, d), x, want.Weights[d], 1e-13)
					}
				}
			}
		}
	}
}

func TestCountsHaveTheSameBitsOnEveryEngine(t *testing.T) {
	asmtest.EachKernel(t, testCountsBits[float32], testCountsBits[float64])
}

func testCountsBits[T kernels.Float](t *testing.T, path asm.Path) {
	var all [][]T
	for n, rows := range map[*Network]int{{Widths: []int{3, 2, 1}}: 259, {Widths: []int{2, 2, 3}, Loss: CrossEntropy, Bias: true}: 11} {
		ensembles := countingEnsembles[T](t, *n, rows)
		for _, name := range []string{"isotropic", "matched", "large batch on a risk"} {
			e := ensembles[name]
			want := run(t, e, 0, 2, nil)
			for _, kind := range kinds(t, e, path) {
				sameOutcomes(t, fmt.Sprint(*n, name, kind), runOn(t, e, 0, 2, path, kind), want)
			}
			if n.Bias {
				all = append(all, want[1].Weights)
			}
		}
	}
	if got, want := asmtest.Hash(all...), asmtest.ByElement[T]("fbc91cd08319f217", "4e2d7af391b44ba5"); got != want {
		t.Errorf("the hash is %s, want %s", got, want)
	}
}

func TestCountsGoBeyondWhatFloat32CanCountTo(t *testing.T) {
	if testing.Short() {
		t.Skip("slow when emulated")
	}
	table := newData[float32](1, 1, 1)
	table.X.Data[0], table.Y.Data[0] = 1, 1
	e := Ensemble[float32]{
		Network: network(ReLU, Squared, 1, 1), Population: table, N: 1<<24 + 1<<20, CountRows: true,
		Rule: Gaussian{M: math.Inf(1)}, Schedule: Schedule{Rate: 1}, Steps: 1, Start: []float32{0},
	}
	near(t, "the weight", float64(run(t, e, 0, 1, nil)[0].Weights[0]), 1, 1e-6)
}

func TestCountsNeedASoundTable(t *testing.T) {
	e := flagship[float32](1)
	e.CountRows = true
	table := randomData[float32](e.Network, 5, 1)
	table.X.Set(3, 1, float32(math.Inf(1)))
	for want, population := range map[string]Population[float32]{"needs a table": e.Population, "row 3, column 1": &table} {
		e.Population = population
		if err := e.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}
