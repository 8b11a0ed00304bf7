package suite

import (
	"fmt"
	"math/rand/v2"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
)

const goRand = "math/rand/v2"

func noiseCases[T kernels.Float]() []Case {
	var cases []Case
	for _, count := range []int{4096, 1_000_000} {
		name := fmt.Sprintf("noise/%s/%d", operand.Precision[T](), count)
		cases = append(cases, Case{name, func(s *session) error { return runNoise[T](s, count) }})
	}
	return cases
}

func runNoise[T kernels.Float](s *session, count int) error {
	out := operand.Slice[T](count)
	t := task[T]{
		request: fmt.Sprintf("normal %s %d", operand.Precision[T](), count),
		work:    float64(count), result: out, heat: oneHeat,
		verify: func() error { return verifyNormal(out) },
	}
	random := rand.New(rand.NewPCG(1, 2))
	f := field{entries: []contest.Entry{t.local(goRand, "PCG", func() {
		for i := range out {
			out[i] = T(random.NormFloat64())
		}
	})}}
	for _, path := range vectorPaths() {
		f.entries = append(f.entries, t.local(basin, path.String(), func() {
			kernels.Normal(out, kernels.Stream{Seed: 1}, 0, oneThread, kernels.MaxISA(path))
		}))
	}
	if err := t.enter(s, &f, mkl, numPy, pyTorch); err != nil {
		return err
	}
	o, err := s.run(f)
	if err != nil {
		return err
	}

	unit := scoreboard.Time("ns a sample", 1e-9)
	for _, path := range vectorPaths() {
		name := fmt.Sprintf("%s %v %d", operand.Precision[T](), path, count)
		native := o.against(path.String(), func(r *contest.Result) bool { return r.Library != goRand })
		s.add(scoreboard.Heading{Title: "Normal / fastest of MKL, NumPy and PyTorch", Unit: unit}, name, native)
		s.add(scoreboard.Heading{Title: "Normal / " + goRand, Unit: unit}, name,
			scoreboard.Row{Ours: o.ours(path.String()), Theirs: o.Find(goRand, "PCG")})
	}
	return nil
}
