package reference

import (
	"slices"
	"testing"

	"github.com/basin/basin/benchtrack/internal/results"
)

func TestEachBenchmarkMeetsItsOwnLimit(t *testing.T) {
	set, err := results.Read(`
BenchmarkPeak/type=float32/isa=avx512 1 1 ns/op 200 GFLOP/s
BenchmarkPeak/type=float32/isa=avx2 1 1 ns/op 100 GFLOP/s
BenchmarkPeak/type=float64/isa=avx2 1 1 ns/op 50 GFLOP/s
BenchmarkCopy/type=float32/n=8 1 1 ns/op 80000 MB/s
BenchmarkStep/type=float64/isa=avx2 1 2000 ns/op 45 GFLOP/s 3000 steps/s
BenchmarkNormal/type=float32/isa=avx2/n=8 1 4 ns/op 8000 MB/s 0.5 ns/sample
BenchmarkWide/type=float32/isa=avx2/threads=2 1 4 ns/op 150 GFLOP/s
BenchmarkOther 1 4 ns/op
`, "test")
	if err != nil {
		t.Fatal(err)
	}
	want := [][]string{
		{"Step/type=float64/isa=avx2", "2.000µs", "45 GFLOP/s, 3.000k steps/s", "50 GFLOP/s (Peak)", "90%"},
		{"Normal/type=float32/isa=avx2/n=8", "4.000ns", "8.000GB/s, 0.5000ns/sample", "80.00GB/s (Copy)", "10%"},
		{"Wide/type=float32/isa=avx2/threads=2", "4.000ns", "150 GFLOP/s", "200 GFLOP/s (Peak)", "75%"},
		{"Other", "4.000ns", "", "", ""},
	}
	if got := (Names{"Peak", "Copy"}).Table(set)[1:]; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %q, want %q", got, want)
	}
}
