package gonumblas

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
)

// illConditioned gives entry (i,j) of an upper triangle, from a random number in [-1, 1).
var illConditioned = map[string]func(i, j int, random float64) float64{
	// Its condition grows exponentially with its order.
	"random": func(_, _ int, random float64) float64 { return random },
	"Kahan": func(i, j int, _ float64) float64 {
		if i == j {
			return math.Pow(math.Sin(1.2), float64(i))
		}
		return -math.Cos(1.2) * math.Pow(math.Sin(1.2), float64(i))
	},
	"graded": func(i, j int, random float64) float64 { return random * math.Pow(10, -float64(i+j)/20) },
}

// backwardError is the largest of |b - A·x| / (|A|·|x|) over the elements, in epsilons.
// Substitution keeps it small whatever the condition. Multiplying by an inverse does not.
func backwardError(solved *call[float64], b []float64) (worst float64) {
	n := solved.order(shape{solved.m, solved.n, 1})
	a, x := newOperand((solved.tA == blas.Trans) != (solved.side == blas.Right), n, n, solved.a, solved.lda), solved.c
	view, down, across := a.View(), solved.ldc, 1
	if solved.side == blas.Right {
		down, across = across, down
	}
	for j := range len(x) / n {
		for i := range n {
			// The residual is summed with its rounding errors, which would else be as large.
			residual, lost, size := b[i*down+j*across], 0.0, 0.0
			for k := range n {
				entry, element := view.Data[i*view.RowStride+k*view.ColStride], x[k*down+j*across]
				if math.IsNaN(entry) {
					continue
				}
				term := float64(-entry * element)
				sum := residual + term
				part := sum - residual
				lost += math.FMA(-entry, element, -term) + (residual - (sum - part)) + (term - part)
				residual, size = sum, size+math.Abs(term)
			}
			worst = max(worst, math.Abs(residual+lost)/size)
		}
	}
	return worst / asmtest.Eps[float64]()
}

func TestSolvesAreAsAccurateAsGonums(t *testing.T) {
	if testing.Short() {
		t.Skip("needs large matrices")
	}
	const order = 200
	random := asmtest.Random[float64](5, order*order)
	for name, entry := range illConditioned {
		var ours, gonums float64
		for _, v := range trsm.variants()[:8] { // without a unit diagonal
			for _, cols := range []int{1, 12} {
				s := shape{order, cols, 1}
				if v.side == blas.Right {
					s.m, s.n = s.n, s.m
				}
				c := newCall(v, s, [3]int{}, 1, 0, gonums64)
				for at, x := range c.a {
					if i, j := at/order, at%order; !math.IsNaN(x) {
						c.a[at] = entry(min(i, j), max(i, j), random[at])
					}
				}
				// A solution of ordinary size is the hard case: its terms cancel.
				copy(c.c, random)
				gonums64.trmm(c.side, c.uplo, c.tA, c.diag, c.m, c.n, 1, c.a, c.lda, c.c, c.ldc)
				errorOf := func(l *library[float64]) float64 {
					solved := c.clone()
					solved.run(l)
					return backwardError(solved, c.c)
				}
				ours, gonums = max(ours, errorOf(ours64)), max(gonums, errorOf(gonums64))
			}
		}
		t.Logf("%s: the backward error is %.2f epsilons, and gonum's %.2f", name, ours, gonums)
		if !(ours <= 1.25*gonums && gonums < 20) {
			t.Errorf("%s: the solve is less accurate than gonum's", name)
		}
	}
}

func TestDiagonalsWithoutReciprocalsAreLeftToGonum(t *testing.T) {
	for _, v := range trsm.variants()[:8] {
		for _, entry := range []float64{0, 0x1p-1070, math.MaxFloat64, math.Inf(1), math.NaN()} {
			c := newCall(v, shape{20, 20, 1}, [3]int{}, 1, 0, gonums64)
			c.a[7*c.lda+7] = entry
			wantGonumsResult(t, c, gonums64, ours64)
		}
	}
}

func TestNormsOfExtremeVectors(t *testing.T) {
	t.Run("float32", func(t *testing.T) { testNormsOfExtremeVectors(t, 125, ours32) })
	t.Run("float64", func(t *testing.T) { testNormsOfExtremeVectors(t, 1021, ours64) })
}

func testNormsOfExtremeVectors[T asm.Float](t *testing.T, largestExponent int, ours *library[T]) {
	const n = 50
	for exponent := -largestExponent; exponent < largestExponent-3; exponent += 1 + largestExponent/100 {
		for inc := 1; inc <= 2; inc++ {
			x, squares := asmtest.Random[T](1, n*inc), new(big.Float).SetPrec(200)
			for i := 0; i < len(x); i += inc {
				x[i] = T(math.Ldexp(float64(x[i]), exponent))
				element := big.NewFloat(float64(x[i])).SetPrec(200)
				squares.Add(squares, element.Mul(element, element))
			}
			want, _ := squares.Sqrt(squares).Float64()
			if got := float64(ours.nrm2(n, x, inc)); !(math.Abs(got/want-1) <= 4*asmtest.Eps[T]()) {
				t.Fatalf("at 2^%d with increment %d, the norm is %g, want %g", exponent, inc, got, want)
			}
		}
	}
}

func TestReductionsOfSpecialValues(t *testing.T) {
	const n = 300
	ours, gonums := Implementation{}, gonum.Implementation{}
	for _, rest := range [][]float64{make([]float64, n), asmtest.Random[float64](1, n), slices.Repeat([]float64{math.NaN()}, n)} {
		for _, special := range []float64{0, -2, math.NaN(), math.Inf(-1)} {
			for _, at := range []int{0, 1, 127, 128, n - 2} {
				x := slices.Clone(rest)
				x[at], x[n-1] = special, -special // the first of the two counts
				got := []float64{float64(ours.Idamax(n, x, 1)), ours.Dasum(n, x, 1), ours.Dnrm2(n, x, 1)}
				want := []float64{float64(gonums.Idamax(n, x, 1)), gonums.Dasum(n, x, 1), gonums.Dnrm2(n, x, 1)}
				if !floats.EqualFunc(got, want, func(x, y float64) bool { return sameNumber(x, y) || math.Abs(x-y) < 1e-12 }) {
					t.Errorf("with %g at %d among %g, Idamax, Dasum and Dnrm2 are %v, want %v", special, at, rest[2], got, want)
				}
			}
		}
	}
}
