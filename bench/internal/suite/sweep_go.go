package suite

import (
	"fmt"
	"math/rand/v2"

	"github.com/viterin/vek/vek32"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
)

// A goCall is so short that its peer is a Go library. Each side fills out, piece by piece.
type goCall[T kernels.Float] struct {
	name, library string
	pieces        []int
	ours, theirs  func(piece []T, offset int)
}

func drawCalls[T kernels.Float]() []goCall[T] {
	stream, random, few := kernels.Stream{Seed: 1}, rand.New(rand.NewPCG(1, 2)), []int{1, 16}
	addNormal := func(z []T, at int) { kernels.AddNormal(z, 2, stream, uint64(at)) }
	source := rand.New(kernels.NewSource(stream))
	uniform := func(random *rand.Rand) func(z []T, _ int) {
		return func(z []T, _ int) {
			for i := range z {
				z[i] = T(random.Float64())
			}
		}
	}
	return []goCall[T]{
		{"Normal", goRand, few, func(z []T, at int) { kernels.Normal(z, stream, uint64(at)) }, func(z []T, _ int) {
			for i := range z {
				z[i] = T(random.NormFloat64())
			}
		}},
		{"AddNormal", goRand, few, addNormal, func(z []T, _ int) {
			for i := range z {
				z[i] += 2 * T(random.NormFloat64())
			}
		}},
		{"Uniform", goRand, few, func(z []T, at int) { kernels.Uniform(z, stream, uint64(at)) }, uniform(random)},
		{"NewSource+Source.Uint64", goRand, []int{goValues}, uniform(source), uniform(random)},
	}
}

const goValues = 4096

func dotCall() []goCall[float32] {
	x, y := operand.Random[float32](1, 2*goValues, 1).Data, operand.Random[float32](1, goValues, 2).Data
	return []goCall[float32]{{
		"Dot", "vek", []int{384, goValues},
		func(z []float32, at int) { z[0] = kernels.Dot(x[at:][:len(z)], y[:len(z)]) },
		func(z []float32, at int) { z[0] = vek32.Dot(x[at:][:len(z)], y[:len(z)]) },
	}}
}

func goCases[T kernels.Float](calls []goCall[T]) (cases []Case) {
	for _, c := range calls {
		for _, n := range c.pieces {
			name := fmt.Sprintf("%s/%s/%d", c.name, operand.Precision[T](), n)
			cases = append(cases, Case{"sweep/go/" + name, func(s *session) error { return c.run(s, name, n) }})
		}
	}
	return cases
}

func (c goCall[T]) run(s *session, name string, n int) error {
	entry := func(library string, out []T, fill func([]T, int), verify func() error) contest.Entry {
		return contest.Local(library, "", float64(goValues/n), func() { clear(out) }, func() {
			for at := 0; at+n <= len(out); at += n {
				fill(out[at:at+n], at)
			}
		}, verify)
	}
	got, want := operand.Slice[T](goValues), operand.Slice[T](goValues)
	f := field{entries: []contest.Entry{
		entry(c.library, want, c.theirs, func() error { return nil }),
		entry(basin, got, c.ours, func() error { return sameDistribution(got, want) }),
	}}
	h := sweepHeading("short calls / Go libraries")
	h.Unit = scoreboard.Time("ns", 1e-9)
	return s.addContest(f, h, name)
}
