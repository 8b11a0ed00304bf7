//go:build quality

package kernels_test

import (
	"encoding/binary"
	"math"
	"os/exec"
	"strings"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/kernels"
)

func TestQualityTails(t *testing.T) {
	t.Run("float32", testTails[float32])
	t.Run("float64", testTails[float64])
}

func testTails[T kernels.Float](t *testing.T) {
	const n = 1 << 30
	z := make([]T, 1<<16)
	var between [10]int // by whole standard deviations
	for offset := 0; offset < n; offset += len(z) {
		kernels.Normal(z, stream, uint64(offset))
		for _, v := range z {
			if size := math.Abs(float64(v)); size >= 3 {
				between[int(size)]++
			}
		}
	}
	for limit, beyond := len(between)-1, 0; limit >= 3; limit-- {
		beyond += between[limit]
		checkTail(t, float64(limit), beyond, n)
		if limit <= 6 {
			t.Logf("beyond ±%d: %d, expected %.0f", limit, beyond, n*math.Erfc(float64(limit)/math.Sqrt2))
		}
	}
}

// cdfBytes maps a stream's normals back to uniform bytes. It takes half as many
// from each as the normal has, since the rest are lost to rounding.
type cdfBytes[T kernels.Float] struct{ next uint64 }

func (r *cdfBytes[T]) Read(p []byte) (int, error) {
	each := asm.SizeOf[T]() / 2
	z := make([]T, len(p)/each)
	kernels.Normal(z, stream, r.next)
	r.next += uint64(len(z))
	for i, v := range z {
		var word [4]byte
		binary.BigEndian.PutUint32(word[:], uint32(min(math.Erfc(-float64(v)/math.Sqrt2)*(1<<31), math.MaxUint32)))
		copy(p[i*each:], word[:each])
	}
	return len(z) * each, nil
}

func TestQualityDieharder(t *testing.T) {
	t.Run("float32", testDieharder[float32])
	t.Run("float64", testDieharder[float64])
}

// About one result in a hundred is WEAK by chance, so only FAILED fails.
func testDieharder[T kernels.Float](t *testing.T) {
	// Birthdays, OPERM5, 6×8 ranks, bitstream, counts of ones, parking lot,
	// spheres, runs, monobit, STS runs, STS serial and the DCT.
	for i, number := range []string{"0", "1", "3", "4", "8", "10", "12", "15", "100", "101", "102", "206"} {
		dieharder := exec.CommandContext(t.Context(), "dieharder", "-g", "200", "-d", number)
		dieharder.Stdin = &cdfBytes[T]{next: uint64(i) << 40}
		output, err := dieharder.CombinedOutput()
		if err != nil {
			t.Fatalf("dieharder (Debian's package of that name) did not run: %v\n%s", err, output)
		}
		count := func(verdict string) int { return strings.Count(string(output), verdict) }
		t.Logf("test %s: %d passed, %d weak, %d failed", number, count("PASSED"), count("WEAK"), count("FAILED"))
		if count("FAILED") > 0 || count("PASSED")+count("WEAK") == 0 {
			t.Errorf("%s", output)
		}
	}
}
