package matvec_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/internal/asmtest"
)

// powersOf is the totals of the rows and of the columns, each starting from 2.
func powersOf[T asm.Float](t *testing.T, p asm.Path, a asm.Matrix[T], power matvec.Power) (rows, cols []float64) {
	a.Data = asmtest.Guarded(t, asmtest.Back, a.Data)
	twos := func(n int) []float64 { return asmtest.Guarded(t, asmtest.Back, slices.Repeat([]float64{2}, n)) }
	rows, cols = twos(a.Rows), twos((a.Cols+7)/8*8)
	matvec.RowPowers(p, rows, a, power)
	matvec.ColumnPowers(p, cols, a, power)
	return rows, cols[:a.Cols]
}

func TestPowersAreExactOnIntegers(t *testing.T) {
	asmtest.EachKernel(t, testPowersExact[float32], testPowersExact[float64])
}

func testPowersExact[T asm.Float](t *testing.T, p asm.Path) {
	for _, shape := range append(matvecShapes(), [2]int{5, 8192}, [2]int{2, 20500}) {
		entries := asmtest.Random[T](1, shape[0]*shape[1])
		for i, x := range entries {
			entries[i] = T(math.Round(500 * float64(x)))
		}
		for power := matvec.Power(1); power <= matvec.Largest; power++ {
			wantRows, wantCols := slices.Repeat([]float64{2}, shape[0]), slices.Repeat([]float64{2}, shape[1])
			for k, x := range entries {
				size, i, j := math.Abs(float64(x)), k/shape[1], k%shape[1]
				if power == matvec.Largest {
					wantRows[i], wantCols[j] = max(wantRows[i], size), max(wantCols[j], size)
					continue
				}
				term := []float64{size, size * size, size * size * size, size * size * size * size}[power-1]
				wantRows[i], wantCols[j] = wantRows[i]+term, wantCols[j]+term
			}
			rows, cols := powersOf(t, p, gappedMatrix(shape[0], shape[1], entries), power)
			asmtest.SameBits(t, fmt.Sprint("the rows of ", shape, " to the power ", power), rows, wantRows)
			asmtest.SameBits(t, fmt.Sprint("the columns of ", shape, " to the power ", power), cols, wantCols)
		}
	}
}

func TestPowersKeepTheirBits(t *testing.T) {
	asmtest.EachKernel(t, testPowersGolden[float32], testPowersGolden[float64])
}

func testPowersGolden[T asm.Float](t *testing.T, p asm.Path) {
	var totals [][]float64
	for _, shape := range [][2]int{{3, 7}, {13, 203}, {5, 20500}} {
		// The first row is the last too, so a row that is left over must have a grouped one's bits.
		entries := asmtest.Random[T](1, shape[0]*shape[1])
		copy(entries, entries[len(entries)-shape[1]:])
		for power := matvec.Power(1); power <= matvec.Largest; power++ {
			rows, cols := powersOf(t, p, gappedMatrix(shape[0], shape[1], entries), power)
			asmtest.SameBits(t, "the last row", rows[len(rows)-1:], rows[:1])
			totals = append(totals, rows, cols)
		}
	}
	if got, want := asmtest.Hash(totals...), asmtest.ByElement[T]("2559fce6b425c677", "f08e221c81871aa9"); got != want {
		t.Errorf("the hash is %s, want %s", got, want)
	}
}

func TestRaiseRatios(t *testing.T) {
	const largest = 49 // whose product with its inverse is not 1
	x := append(asmtest.Random[float64](1, 2200), 0, 1e-320, 1e-30, -largest)
	for _, exponent := range []float64{1.0 / 16, 1.5, 7, 1e300} {
		want := slices.Clone(x)
		matvec.RaiseRatios(asm.Generic, want, largest, exponent)
		for i, got := range want {
			exact := math.Pow(math.Abs(x[i])/largest, exponent)
			if !(math.Abs(got-exact) <= 2e-14*exact+0x1p-63) || exact == 1 && got != 1 {
				t.Fatalf("(%g/%d)^%g is %g, want %g", x[i], largest, exponent, got, exact)
			}
		}
		asmtest.EachPath(t, func(t *testing.T, p asm.Path) {
			got := asmtest.Guarded(t, asmtest.Back, x[1:])
			matvec.RaiseRatios(p, got, largest, exponent)
			asmtest.SameBits(t, "the powers", got, want[1:])
		})
	}
}
