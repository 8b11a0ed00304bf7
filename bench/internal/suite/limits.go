package suite

import (
	"fmt"
	"runtime"

	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/internal/option"
	"github.com/basin/basin/kernels"
)

// The cases of this file compare basin with the machine and with itself.

func peakCases[T kernels.Float]() []Case {
	var cases []Case
	for _, path := range vectorPaths() {
		for _, n := range []int{256, 512, 1024, 2048} {
			name := fmt.Sprintf("peak/%s/%v/%d", operand.Precision[T](), path, n)
			cases = append(cases, Case{name, func(s *session) error { return runPeak[T](s, path, n) }})
		}
	}
	return cases
}

// peakEntry is a loop of FMAs on registers.
func peakEntry[T kernels.Float](isa kernels.ISA) contest.Entry {
	path, _ := option.Resolve([]kernels.Option{kernels.MaxISA(isa)})
	const rounds = 4096
	call := func() int { return matmul.PeakFMA[T](path, rounds) }
	return contest.Unchecked("FMA loop", "", float64(call()), func() { call() })
}

func runPeak[T kernels.Float](s *session, path kernels.ISA, n int) error {
	l := operand.NewLayer[T](operand.Cube(n))
	ours := layerTask(l).local(basin, "", func() { kernels.LinearReLU(l.Y, l.X, l.W, l.Bias, oneThread, kernels.MaxISA(path)) })
	o, err := s.run(field{entries: []contest.Entry{ours, peakEntry[T](path)}})
	if err != nil {
		return err
	}
	heading := scoreboard.Heading{Title: fmt.Sprintf("%s LinearReLU / FMA peak, %v", operand.Precision[T](), path), Unit: gigaflops}
	s.add(heading, l.String(), scoreboard.Row{Ours: o.ours(""), Theirs: o.Find("FMA loop", "")})
	return nil
}

func transposeCases[T kernels.Float]() []Case {
	return []Case{{"transposes/" + operand.Precision[T](), runTransposes[T]}}
}

func runTransposes[T kernels.Float](s *session) error {
	l := operand.NewLayer[T](operand.Cube(512))
	t := plainProductTask(l)
	type side struct {
		name   string
		op     kernels.Transpose
		matrix kernels.Matrix[T]
	}
	var f field
	for _, a := range []side{{"N", kernels.NoTrans, l.X}, {"T", kernels.Trans, transposed(l.X)}} {
		for _, b := range []side{{"N", kernels.NoTrans, transposed(l.W)}, {"T", kernels.Trans, l.W}} {
			call := func() { kernels.Gemm(a.op, b.op, 1, a.matrix, b.matrix, 0, l.Y, oneThread) }
			f.entries = append(f.entries, t.local(basin, a.name+b.name, call))
		}
	}
	o, err := s.run(f)
	if err != nil {
		return err
	}
	heading := scoreboard.Heading{Title: "Gemm at 512³ / its fastest transpose case", Unit: gigaflops}
	for _, r := range o.Results {
		s.add(heading, operand.Precision[T]()+" "+r.Form, scoreboard.Row{Ours: r, Theirs: o.Fastest()})
	}
	return nil
}

func threadCases[T kernels.Float]() []Case {
	if runtime.GOMAXPROCS(0) < 2 {
		return nil
	}
	var cases []Case
	for _, shape := range append([]operand.Shape{operand.Cube(96), operand.Cube(192)}, fixedShapes...) {
		name := fmt.Sprintf("threads/%s/%v", operand.Precision[T](), shape)
		cases = append(cases, Case{name, func(s *session) error { return runThreads[T](s, shape) }})
	}
	return cases
}

func runThreads[T kernels.Float](s *session, shape operand.Shape) error {
	l := operand.NewLayer[T](shape)
	t := layerTask(l)
	heading := scoreboard.Heading{Title: operand.Precision[T]() + " LinearReLU, two threads / one", Unit: gigaflops}
	return s.compareThreads(heading, shape.String(), func(form string, threads int) contest.Entry {
		return t.local(basin, form, func() { kernels.LinearReLU(l.Y, l.X, l.W, l.Bias, kernels.Threads(threads)) })
	})
}

// compareThreads adds the row of two threads against one.
func (s *session) compareThreads(h scoreboard.Heading, name string, entry func(form string, threads int) contest.Entry) error {
	const one, two = "on one thread", "on two threads"
	o, err := s.runOnAllCores(field{entries: []contest.Entry{entry(one, 1), entry(two, 2)}})
	if err == nil {
		s.add(h, name, scoreboard.Row{Ours: o.ours(two), Theirs: o.ours(one)})
	}
	return err
}
