package asm

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// TestPathsThatRun reports the paths. With BASIN_EXPECT_ISA set, the fastest must
// be that one.
func TestPathsThatRun(t *testing.T) {
	t.Logf("paths on %s: %v (%s)", runtime.GOARCH, Usable(), reason)
	if want := os.Getenv("BASIN_EXPECT_ISA"); want != "" {
		if Best().String() != want {
			t.Errorf("the best path is %v, want %s", Best(), want)
		}
		return
	}

	// A path that the kernel says this machine has must not go untested.
	info, err := os.ReadFile("/proc/cpuinfo")
	if err != nil || !hasAssembly || strings.Contains(reason, "noasm") {
		t.Skip("nothing to compare with")
	}
	flags := strings.Fields(string(info))
	has := func(names ...string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(flags, name) })
	}
	want := Generic
	if runtime.GOARCH == "arm64" {
		want = NEON
	} else if has("avx2", "fma") {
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
		if got := cappedByName(AVX2, name); got != want {
			t.Errorf("%s=%s gives %v on an AVX2 machine, want %v", CapVariable, name, got, want)
		}
	}
}

func TestOnlyGenericCapsAnotherArchitecture(t *testing.T) {
	for name, want := range map[string]Path{"generic": Generic, "avx2": NEON, "avx512": NEON, "neon": NEON} {
		if got := cappedByName(NEON, name); got != want {
			t.Errorf("%s=%s gives %v on arm64, want %v", CapVariable, name, got, want)
		}
	}
}

func TestTheLastGODEBUGSettingCounts(t *testing.T) {
	for godebug, want := range map[string]bool{
		"": false, "cpu.avx2=off": true, "cpu.all=off": true, "gctrace=1,cpu.avx2=off": true,
		"cpu.avx=off": false, "cpu.avx2=0": false, "cpu.all=off,cpu.avx2=on": false, "cpu.avx2=on,cpu.all=off": true,
	} {
		if got := turnedOff(godebug, "avx2"); got != want {
			t.Errorf("GODEBUG=%s turns AVX2 off: %v, want %v", godebug, got, want)
		}
	}
}

func TestGODEBUGLowersThePath(t *testing.T) {
	if testing.Short() || best == Generic || best == NEON {
		t.Skip("needs a process of its own, and a path to lower")
	}
	for godebug, want := range map[string]Path{"cpu.avx512f=off": Capped(AVX2), "cpu.all=off": Generic} {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=PathsThatRun")
		child.Env = append(os.Environ(), "GODEBUG="+godebug, "BASIN_EXPECT_ISA="+want.String())
		if output, err := child.CombinedOutput(); err != nil {
			t.Errorf("GODEBUG=%s: %v\n%s", godebug, err, output)
		}
	}
}

func TestABuildTagIsNamedAndTheCPUNotBlamed(t *testing.T) {
	if testing.Short() || runtime.GOARCH != "amd64" {
		t.Skip("builds the package again")
	}
	for _, tag := range []string{"noasm", "purego"} {
		child := exec.CommandContext(t.Context(), "go", "test", "-v", "-run=PathsThatRun", "-tags", tag)
		output, err := child.CombinedOutput()
		if err != nil || !strings.Contains(string(output), "built with the "+tag+" tag") {
			t.Errorf("-tags %s: %v\n%s", tag, err, output)
		}
	}
}

func TestTraitsAgreeWithEachOther(t *testing.T) {
	for _, p := range Paths {
		if WidestPanelBytes%p.PanelBytes != 0 || p.PanelBytes%LineBytes != 0 || LineBytes%p.VectorBytes != 0 {
			t.Errorf("%s: another path could not read its panels", p.Name)
		}
		if p.TileRows != nil && len(p.TileRows)*p.VectorBytes != p.PanelBytes {
			t.Errorf("%s: its widest tile is not as wide as a panel", p.Name)
		}
	}
}
