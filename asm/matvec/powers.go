package matvec

import (
	"math"
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// A Power is the exponent, from 1 to [MaxPower], in a sum of |x|ᵖ. Such sums are in float64.
type Power int

const (
	// MaxPower is the highest exponent.
	MaxPower Power = 4
	// Largest stands for the largest |x| in place of a sum. No x may be NaN.
	Largest = MaxPower + 1
)

func (power Power) take(total, x float64) float64 {
	switch power {
	case 1:
		return total + math.Abs(x)
	case 2:
		return math.FMA(x, x, total)
	case 3:
		return math.FMA(x*x, math.Abs(x), total)
	case 4:
		return math.FMA(x*x, x*x, total)
	}
	return max(total, math.Abs(x))
}

// Combine joins two totals.
func (power Power) Combine(a, b float64) float64 {
	if power == Largest {
		return max(a, b)
	}
	return a + b
}

// RowPowers combines t[i] with the total of row i, which is summed as a dot product is.
func RowPowers[T asm.Float](p asm.Path, t []float64, a asm.Matrix[T], power Power) {
	const group = 4 // rows that the kernel needs to hide its latency
	if a.Cols < 2*panelCols || a.Rows%group == 0 {
		rowPowers(p, t, a, power)
		return
	}
	// The panels of each row that is left over stand in for rows.
	grouped, whole := a, a.Cols/panelCols*panelCols
	grouped.Rows -= a.Rows % group
	rowPowers(p, t, grouped, power)
	for i := grouped.Rows; i < a.Rows; i++ {
		row := a.Data[i*a.Stride:][:a.Cols]
		for j := 0; j < whole; j += group * panelCols {
			var totals [group]float64
			count := min(group, (whole-j)/panelCols)
			panels := asm.Matrix[T]{Rows: count, Cols: panelCols, Data: row[j:], Stride: panelCols}
			rowPowers(p, totals[:], panels, power)
			for _, total := range totals[:count] {
				t[i] = power.Combine(t[i], total)
			}
		}
		rowPowers(p, t[i:], asm.Matrix[T]{Rows: 1, Cols: a.Cols - whole, Data: row[whole:]}, power)
	}
}

func rowPowers[T asm.Float](p asm.Path, t []float64, a asm.Matrix[T], power Power) {
	asm.NoteMatrixRead(a)
	asm.NoteWrite(t[:a.Rows])
	height := rowsPerCall(a.Cols)
	for j := 0; j < a.Cols; j += panelCols {
		cols := min(panelCols, a.Cols-j)
		for i := 0; i < a.Rows; i += height {
			rows, corner := min(height, a.Rows-i), a.Data[i*a.Stride+j:]
			if p == asm.Generic {
				rowPowersGeneric(corner, cols, a.Stride, t[i:i+rows], power)
			} else {
				rowPowersSIMD(p, &corner[0], rows, cols, a.Stride, &t[i], int(power))
			}
		}
	}
}

func rowPowersGeneric[T asm.Float](a []T, cols, stride int, t []float64, power Power) {
	for i := range t {
		var totals [partialSize / 8]float64
		for j, x := range a[i*stride:][:cols] {
			totals[j%len(totals)] = power.take(totals[j%len(totals)], float64(x))
		}
		if power == Largest {
			t[i] = max(t[i], slices.Max(totals[:]))
		} else {
			t[i] += fold(totals[:])
		}
	}
}

// ColumnPowers takes each entry of column j into t[j], from the first row to the last. t must
// reach on to a multiple of 8 elements, and those beyond the columns may change.
func ColumnPowers[T asm.Float](p asm.Path, t []float64, a asm.Matrix[T], power Power) {
	const line = asm.LineBytes / 8
	asm.NoteMatrixRead(a)
	asm.NoteWrite(t[:(a.Cols+line-1)/line*line])
	height := rowsPerCall(a.Cols)
	for j := 0; j < a.Cols; j += panelCols {
		cols := min(panelCols, a.Cols-j)
		for i := 0; i < a.Rows; i += height {
			rows, corner := min(height, a.Rows-i), a.Data[i*a.Stride+j:]
			if p == asm.Generic {
				columnPowersGeneric(corner, rows, a.Stride, t[j:j+cols], power)
			} else {
				columnPowersSIMD(p, &corner[0], rows, cols, a.Stride, &t[j], int(power))
			}
		}
	}
}

func columnPowersGeneric[T asm.Float](a []T, rows, stride int, t []float64, power Power) {
	for i := range rows {
		for j, x := range a[i*stride:][:len(t)] {
			t[j] = power.take(t[j], float64(x))
		}
	}
}

// leastRatio stands for a ratio of 0, which has no logarithm.
const leastRatio = 0x1p-1022

// RaiseRatios sets each x to |x/largest| to a positive power, by [scalar.Exp] and
// [scalar.Log]. largest is a normal number, and no x is larger. So nothing overflows, and
// the error is smallest where the result is near 1.
func RaiseRatios(p asm.Path, x []float64, largest, exponent float64) {
	inverse := 1 / largest
	if largest*inverse < 1 { // its own ratio must be 1, whatever the power
		inverse = math.Nextafter(inverse, math.Inf(1))
	}
	if p == asm.Generic {
		for i := range x {
			x[i] = scalar.Exp(scalar.Log(max(min(math.Abs(x[i])*inverse, 1), leastRatio)) * exponent)
		}
		return
	}
	const cached = 2048
	for part := range slices.Chunk(x, cached) {
		raiseRatiosSIMD(p, &part[0], len(part), inverse, exponent)
	}
}
