package asm

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// TestPathsThatRun reports the paths. With BASIN_EXPECT_ISA set, the fastest must
// be that one.
func TestPathsThatRun(t *testing.T) {
	_, reason := Supported()
	t.Logf("paths on %s: %v (%s)", runtime.GOARCH, Paths(), reason)
	if want := os.Getenv("BASIN_EXPECT_ISA"); want != "" {
		if Best().String() != want {
			t.Errorf("the best path is %v, want %s", Best(), want)
		}
		return
	}

	// A path that the kernel says this machine has must not go untested.
	info, err := os.ReadFile("/proc/cpuinfo")
	if err != nil || !hasAssembly {
		t.Skip("nothing to compare with")
	}
	flags := strings.Fields(string(info))
	has := func(names ...string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(flags, name) })
	}
	want := Generic
	if has("avx2", "fma") {
		want = AVX2
		if has("avx512f", "avx512cd", "avx512dq", "avx512vl", "avx512bw") {
			want = AVX512
		}
	}
	if supported != want {
		t.Errorf("the supported path is %v, but /proc/cpuinfo allows %v", supported, want)
	}
}

func TestEnvironmentOnlyLowersThePath(t *testing.T) {
	for name, want := range map[string]Path{"generic": Generic, "avx2": AVX2, "avx512": AVX2, "": AVX2, "neon": AVX2} {
		if got := capped(AVX2, name); got != want {
			t.Errorf("%s=%s gives %v on an AVX2 machine, want %v", CapVariable, name, got, want)
		}
	}
}

func TestPeakCountsItsOperations(t *testing.T) {
	for _, p := range Paths() {
		want := 2 * 12 * 20_000 * [...]int{Generic: 1, AVX2: 4, AVX512: 8}[p]
		if got := PeakFMA[float64](p, 20_000); got != want {
			t.Errorf("%v counts %d operations, want %d", p, got, want)
		}
	}
}
