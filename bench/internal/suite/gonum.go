package suite

import (
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/kernels/gonumblas"
)

var overGonum = scoreboard.Heading{Title: "Products at 512³ / gonum", Unit: gigaflops}

func gonumCases() []Case {
	return slices.Concat([]Case{
		{"gonum/float32/LinearReLU", func(s *session) error { return runOverGonum(s, single) }},
		{"gonum/float64/LinearReLU", func(s *session) error { return runOverGonum(s, double) }},
		{"gonum/float64/Mul", runDenseMul},
	}, level3Cases(), factorizationCases(), everydayCases())
}

// runOverGonum sets the whole layer against gonum's bare product, in the faster of its two layouts.
func runOverGonum[T kernels.Float](s *session, libraries goLibraries[T]) error {
	l := operand.NewLayer[T](operand.Cube(512))
	product, wt := plainProductTask(l), transposed(l.W)
	o, err := s.run(field{entries: []contest.Entry{
		layerTask(l).local(basin, "", func() { kernels.LinearReLU(l.Y, l.X, l.W, l.Bias, oneThread) }),
		unpinned(product.local("gonum", "x·wᵀ", func() { libraries.gonumProduct(l, blas.Trans, l.W) })),
		unpinned(product.local("gonum", "x·w", func() { libraries.gonumProduct(l, blas.NoTrans, wt) })),
	}})
	if err == nil {
		s.add(overGonum, operand.Precision[T]()+" LinearReLU", o.against("", anyPeer))
	}
	return err
}

func runDenseMul(s *session) error {
	const n = 512
	l := operand.NewLayer[float64](operand.Cube(n))
	t := plainProductTask(l)
	a, b, c := mat.NewDense(n, n, l.X.Data), mat.NewDense(n, n, transposed(l.W).Data), mat.NewDense(n, n, l.Y.Data)
	through := func(backEnd blas.Float64) func() {
		return func() {
			blas64.Use(backEnd)
			c.Mul(a, b)
		}
	}
	defer blas64.Use(gonum.Implementation{})
	o, err := s.run(field{entries: []contest.Entry{
		t.local(basin, "", through(gonumblas.Implementation{})),
		unpinned(t.local("gonum", "alone", through(gonum.Implementation{}))),
	}})
	if err == nil {
		s.add(overGonum, "mat.Dense.Mul", o.against("", anyPeer))
	}
	return err
}
