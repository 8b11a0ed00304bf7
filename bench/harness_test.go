package bench

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/bench/internal/cores"
	"github.com/basin/basin/internal/option"
	"github.com/basin/basin/kernels"
)

const flopsUnit = "GFLOP/s"

func TestMain(m *testing.M) {
	flag.Parse()
	if flag.Lookup("test.bench").Value.String() != "" {
		fmt.Printf("go: %s\nisa: %v\n", runtime.Version(), kernels.ActiveISA())
		fmt.Println("Unit GFLOP/s better=higher\nUnit steps/s better=higher\nUnit ns/sample better=lower")
	}
	os.Exit(m.Run())
}

// onPath is a benchmark that can run on any path.
type onPath func(b *testing.B, isa kernels.ISA)

// eachPrecision runs the two instances of a generic benchmark on every path.
func eachPrecision(b *testing.B, single, double onPath) {
	b.Run("type=float32", func(b *testing.B) { eachPath(b, single) })
	b.Run("type=float64", func(b *testing.B) { eachPath(b, double) })
}

// eachPath starts with the best path that the CPU and BASIN_ISA allow.
func eachPath(b *testing.B, run onPath) {
	for _, path := range slices.Backward(asm.Usable()) {
		b.Run("isa="+path.String(), func(b *testing.B) { run(b, kernels.ActiveISA(kernels.Option(option.MaxPath(path)))) })
	}
}

// pathOf is for the benchmarks of kernels that are not public.
func pathOf(isa kernels.ISA) asm.Path {
	path, _ := option.Resolve(serial(isa))
	return path
}

// serial returns the options of one thread on a path.
func serial(isa kernels.ISA) []kernels.Option {
	return []kernels.Option{kernels.MaxISA(isa), kernels.Threads(1)}
}

// measure times call on one core.
func measure(b *testing.B, call func()) {
	release, err := cores.Pin()
	if err != nil {
		b.Fatal(err)
	}
	defer release()
	measureUnpinned(b, call)
}

// needTwoThreads raises GOMAXPROCS for the rest of a benchmark.
func needTwoThreads(b *testing.B) {
	if runtime.NumCPU() < 2 {
		b.Skip("there is only one core")
	}
	before := runtime.GOMAXPROCS(2)
	b.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

func measureUnpinned(b *testing.B, call func()) {
	b.ReportAllocs()
	call() // fills the caches and the pools of scratch memory
	for b.Loop() {
		call()
	}
}

// reportRate reports an amount of work, done in each call, as so much a second.
func reportRate(b *testing.B, work float64, unit string) {
	b.ReportMetric(work*float64(b.N)/b.Elapsed().Seconds(), unit)
}

func measureFlops(b *testing.B, flops float64, call func()) {
	measure(b, call)
	reportRate(b, flops/1e9, flopsUnit)
}

// BenchmarkPeak is the machine's limit for arithmetic.
func BenchmarkPeak(b *testing.B) { eachPrecision(b, peak[float32], peak[float64]) }

func peak[T kernels.Float](b *testing.B, isa kernels.ISA) {
	const rounds = 4096
	path := pathOf(isa)
	flops := matmul.PeakFMA[T](path, rounds)
	measureFlops(b, float64(flops), func() { matmul.PeakFMA[T](path, rounds) })
}
