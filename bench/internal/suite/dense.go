package suite

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
)

var gigaflops = scoreboard.Rate("GFLOP/s", 1e9)

var fixedShapes = []operand.Shape{
	operand.Cube(16), operand.Cube(32), operand.Cube(64), operand.Cube(128),
	operand.Cube(256), operand.Cube(512), operand.Cube(1024), operand.Cube(2048),
	{M: 1, N: 1024, K: 1024}, {M: 8, N: 512, K: 512}, {M: 128, N: 256, K: 784}, {M: 256, N: 10, K: 256},
	{M: 1024, N: 16, K: 8}, {M: 4096, N: 64, K: 64}, {M: 257, N: 129, K: 67},
}

// randomShapes draws odd sizes from 5 to 1023, evenly on a logarithmic scale.
func randomShapes(seed uint64, count int) []operand.Shape {
	random := rand.New(rand.NewPCG(seed, 0))
	size := func() int { return int(math.Exp2(2+8*random.Float64())) | 1 }
	shapes := make([]operand.Shape, count)
	for i := range shapes {
		shapes[i] = operand.Shape{M: size(), N: size(), K: size()}
	}
	return shapes
}

// fewRowShapes draws 1 to 8 rows in turn, and other sizes from 4 to 4096, evenly on a logarithmic scale.
// A third of those are powers of two, as in many networks: their rows evict each other from the cache.
func fewRowShapes(seed uint64, count int) []operand.Shape {
	random := rand.New(rand.NewPCG(seed, 1))
	size := func() int {
		exponent := 2 + 10*random.Float64()
		if random.IntN(3) == 0 {
			exponent = math.Round(exponent)
		}
		return int(math.Exp2(exponent))
	}
	shapes := make([]operand.Shape, count)
	for i := range shapes {
		shapes[i] = operand.Shape{M: 1 + i%8, N: size(), K: size()}
	}
	return shapes
}

func denseCases[T kernels.Float](libraries goLibraries[T], seed uint64) []Case {
	var cases []Case
	add := func(origin, call string, shapes []operand.Shape) {
		for _, shape := range shapes {
			name := fmt.Sprintf("dense/%s/%s/%v", operand.Precision[T](), origin, shape)
			cases = append(cases, Case{name, func(s *session) error { return runDense(s, libraries, call, shape) }})
		}
	}
	add("fixed", "LinearReLU", fixedShapes)
	add("random", "LinearReLU", randomShapes(seed, len(fixedShapes)))
	add("few", "LinearReLU of 1 to 8 rows", fewRowShapes(seed, 24))
	return cases
}

// A form whose name starts with this has worked on the weights outside the timing.
const prepared = "prepared"

// layerTask is y = relu(x·wᵀ + bias).
func layerTask[T kernels.Float](l operand.Layer[T]) task[T] {
	t := productTask(l, func(z float64, column int) float64 { return max(0, z+float64(l.Bias[column])) })
	t.request = fmt.Sprintf("layer %s %d %d %d", operand.Precision[T](), l.M, l.N, l.K)
	t.operands = map[string][]T{"x": l.X.Data, "w": l.W.Data, "bias": l.Bias}
	t.heat = func(form string) string {
		if strings.HasPrefix(form, prepared) {
			return prepared
		}
		return "unprepared"
	}
	return t
}

func runDense[T kernels.Float](s *session, libraries goLibraries[T], call string, shape operand.Shape) error {
	l := operand.NewLayer[T](shape)
	t := layerTask(l)
	packed := kernels.Pack(l.W, l.Bias)
	plainCall := func() { kernels.LinearReLU(l.Y, l.X, l.W, l.Bias, oneThread) }
	packedCall := func() { packed.LinearReLU(l.Y, l.X, oneThread) }
	f := field{entries: append(libraries.layerEntries(t, l), t.local(basin, "plain", plainCall), t.local(basin, "packed", packedCall))}
	if err := t.enter(s, &f, nativeProducts()...); err != nil {
		return err
	}
	o, err := s.run(f)
	if err != nil {
		return err
	}

	plain := o.against("plain", func(r *contest.Result) bool { return r.Heat != prepared })
	heading := func(call string) scoreboard.Heading {
		return scoreboard.Heading{Title: operand.Precision[T]() + " " + call + " / fastest peer", Unit: gigaflops}
	}
	s.add(heading(call), shape.String(), plain)
	// A peer that may prepare its weights may also leave them as they are.
	s.add(heading("packed "+call), shape.String(), o.against("packed", anyPeer))

	if shape.Flops() < 1e9 && testing.AllocsPerRun(2, func() { plainCall(); packedCall() }) > 0 {
		s.problem(fmt.Errorf("%s allocates in steady state", basin))
	}
	return nil
}
