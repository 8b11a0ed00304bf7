package stats

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/output"
)

func (e Estimate) String() string {
	switch {
	case math.IsNaN(e.Value):
		return "undefined"
	case math.IsNaN(e.Low):
		return Rounded(e.Value) + " (no interval)"
	}
	digits := 3
	for digits < 6 && e.Low < e.High && RoundedTo(digits, e.Low) == RoundedTo(digits, e.High) {
		digits++
	}
	return fmt.Sprintf("%s (%s to %s)", RoundedTo(digits, e.Value), RoundedTo(digits, e.Low), RoundedTo(digits, e.High))
}

// Brief returns the value alone, for a summary table whose CSV has the limits.
func (e Estimate) Brief() string {
	if math.IsNaN(e.Value) {
		return ""
	}
	return Rounded(e.Value)
}

// Percent returns a share for a sentence. Only none and all are 0% and 100%.
func (e Estimate) Percent() string {
	switch whole := math.Round(100 * e.Value); {
	case whole == 0 && e.Value > 0:
		return "under 1%"
	case whole == 100 && e.Value < 1:
		return "over 99%"
	default:
		return fmt.Sprint(whole, "%")
	}
}

// Rounded formats a number for a sentence: three digits, or all those of a whole number.
func Rounded(v float64) string { return RoundedTo(3, v) }

// Extent formats the range of some numbers for a sentence.
func Extent(values []float64) string {
	return strings.Join(slices.Compact([]string{Rounded(slices.Min(values)), Rounded(slices.Max(values))}), " to ")
}

// RoundedTo is Rounded with another number of digits.
func RoundedTo(digits int, v float64) string {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return "undefined"
	case size >= 999.5 && size < 1e9:
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	respell := strings.NewReplacer("e-0", "e-", "e+0", "e", "e+", "e", "+Inf", "∞", "-Inf", "-∞")
	return respell.Replace(strconv.FormatFloat(v, 'g', digits, 64))
}

// Cells returns the value and its limits for a table, where only a finite number is defined.
func (e Estimate) Cells() []string {
	values := []float64{e.Value, e.Low, e.High}
	for i, v := range values {
		if math.IsInf(v, 0) {
			values[i] = math.NaN()
		}
	}
	return output.Numbers(values...)
}

// At places the estimate in a figure.
func (e Estimate) At(x float64) figure.Point {
	return figure.Point{X: x, Y: e.Value, Low: e.Low, High: e.High}
}
