package suite

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
)

// The sweep times every exported call on shapes from the seed. sweep_calls.go has a row for
// each, and workers/torch_sweep.py has the peer's.

// A call is a row of the sweep.
type call[T kernels.Float] struct {
	name string // the exported names that it times, joined by +, and after a dot a variant
	do   func(o *operands[T])
}

// A family is calls that take the same shapes, and are checked alike.
type family[T kernels.Float] struct {
	title  string
	shapes shapes
	calls  []call[T]
	// tolerance is of the results' relative difference. The default is normAccuracy.
	tolerance float64
	// random results are compared by their distribution.
	random bool
	// before runs once. collect turns what a call has left into o.out. Neither is timed.
	before, collect func(o *operands[T])
}

// shapes draws the sizes of a family, the small ones first. x is M×K, and y is M×N.
type shapes func(random *rand.Rand) []operand.Shape

// logUniform is a whole number from low to high.
func logUniform(random *rand.Rand, low, high int) int {
	return int(float64(low) * math.Pow(float64(high+1)/float64(low), random.Float64()))
}

const longestSide, mostEntries = 40_000, 1_000_000

// matrices are a small one, and then a narrow, a short and a broad one.
func matrices(random *rand.Rand) []operand.Shape {
	other := func(side int) int { return min(logUniform(random, 50_000, mostEntries)/side, longestSide) }
	narrow, short, broad := logUniform(random, 3, 20), logUniform(random, 1, 8), logUniform(random, 21, 2000)
	var all []operand.Shape
	for _, sides := range [][2]int{
		{logUniform(random, 2, 32), logUniform(random, 3, 128)},
		{other(narrow), narrow}, {short, other(short)}, {other(broad), broad},
	} {
		all = append(all, operand.Shape{M: sides[0], N: sides[1], K: sides[1]})
	}
	return all
}

// vectors are for calls that see only the number of elements.
func vectors(random *rand.Rand) []operand.Shape {
	all := matrices(random)
	return []operand.Shape{all[0], all[1+random.IntN(3)]}
}

// products add a third side to the matrices, and deal the three at random.
func products(random *rand.Rand) []operand.Shape {
	all := matrices(random)
	for i, s := range all {
		third := min(mostEntries/max(s.M, s.K), max(s.M, s.K), 2e8/(s.M*s.K))
		sides := []int{s.M, s.K, logUniform(random, 1, third)}
		random.Shuffle(3, func(i, j int) { sides[i], sides[j] = sides[j], sides[i] })
		all[i] = operand.Shape{M: sides[0], N: sides[1], K: sides[2]}
	}
	return all
}

func sweepCases[T kernels.Float](families []family[T], seed uint64) (cases []Case) {
	random := rand.New(rand.NewPCG(seed, uint64(operand.Size[T]())))
	for _, f := range families {
		for _, c := range f.calls {
			for i, shape := range f.shapes(random) {
				// On a small input the peer's time is mostly Python's, and short turns measure it well enough.
				size := []string{"small", "large"}[min(i, 1)]
				name := fmt.Sprintf("%s/%s/%v", c.name, operand.Precision[T](), shape)
				h := sweepHeading(fmt.Sprintf("%s, %s / PyTorch, NumPy", f.title, size))
				run := func(s *session) error {
					defer func(usual contest.Schedule) { s.Schedule = usual }(s.Schedule)
					if i == 0 {
						s.Schedule.Sample /= 8
					}
					return f.run(s, c, shape, h, name)
				}
				cases = append(cases, Case{fmt.Sprintf("sweep/%s/%s/%s", f.title, size, name), run})
			}
		}
	}
	return cases
}

func sweepHeading(title string) scoreboard.Heading {
	return scoreboard.Heading{Title: "Sweep: " + title, Unit: microseconds, WorstFirst: true}
}

// run takes basin's result as the one that the peer's must agree with.
func (f family[T]) run(s *session, c call[T], shape operand.Shape, h scoreboard.Heading, name string) error {
	o := newOperands[T](shape, s.scratch)
	if f.before != nil {
		f.before(o)
	}
	var want []T
	t := task[T]{
		request:  fmt.Sprint("sweep ", c.name, " ", operand.Precision[T](), " ", shape.M, shape.N, shape.K),
		operands: map[string][]T{"start": o.start, "x": o.x.Data, "w": o.w.Data, "dy": o.dy.Data, "vectors": o.vectors},
		work:     1, result: o.out, heat: oneHeat,
		verify: func() error { return f.agree(o.out, want, o.start) },
	}
	ours := contest.Local(basin, "", 1, o.reset, func() { c.do(o) }, func() error {
		if f.collect != nil {
			f.collect(o)
		}
		want = slices.Clone(o.out)
		return o.err
	})
	if f.collect != nil { // such calls allocate, and so hand over to the garbage collector
		ours = unpinned(ours)
		touchHeap()
	}
	return t.compare(s, ours, h, name, pyTorch)
}

// touchHeap gives the heap the pages that it will grow into. The peer's allocator uses one block
// again and again, and so has no page faults either.
func touchHeap() {
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	runtime.KeepAlive(bytes.Repeat([]byte{1}, int(heap.NextGC)))
	runtime.GC()
}

// agree compares the elements that either side has changed.
func (f family[T]) agree(got, want, start []T) error {
	var theirs, ours []T
	for i, old := range start {
		if got[i] != old || want[i] != old {
			theirs, ours = append(theirs, got[i]), append(ours, want[i])
		}
	}
	if f.random {
		return sameDistribution(theirs, ours)
	}
	return withinRelative(theirs, ours, cmp.Or(f.tolerance, normAccuracy[T]()))
}

// sameDistribution compares the quantiles of an even sample of each.
func sameDistribution[T kernels.Float](got, want []T) error {
	const most = 1 << 14
	quantiles := func(values []T) (sample []T) {
		for i := 0; i < len(values); i += 1 + len(values)/most {
			sample = append(sample, values[i])
		}
		slices.Sort(sample)
		return sample
	}
	got, want = quantiles(got), quantiles(want)
	return withinRelative(got, want, 10/math.Sqrt(float64(len(want))))
}
