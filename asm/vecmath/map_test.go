package vecmath_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/asmtest"
)

// formulas has each op in float64, of dst's old value and the operands.
var formulas = map[vecmath.Op]func(d, a, b, c float64) float64{
	vecmath.Copy:          func(_, a, _, _ float64) float64 { return a },
	vecmath.Add:           func(_, a, b, _ float64) float64 { return a + b },
	vecmath.Sub:           func(_, a, b, _ float64) float64 { return a - b },
	vecmath.Mul:           func(_, a, b, _ float64) float64 { return a * b },
	vecmath.Div:           func(_, a, b, _ float64) float64 { return a / b },
	vecmath.Sqrt:          func(_, a, _, _ float64) float64 { return math.Sqrt(a) },
	vecmath.MulAdd:        func(_, a, b, c float64) float64 { return a*b + c },
	vecmath.AtLeast:       func(_, a, b, _ float64) float64 { return max(a, b) },
	vecmath.AtMost:        func(_, a, b, _ float64) float64 { return min(a, b) },
	vecmath.MaxAbs:        func(_, a, b, _ float64) float64 { return max(a, -a, b) },
	vecmath.AddSquaredGap: func(d, a, b, c float64) float64 { return d + (a-b*c)*(a-b*c) },
	vecmath.TanhSlope:     func(_, a, b, _ float64) float64 { return a * (1 - b*b) },
	vecmath.Gated:         func(_, a, b, _ float64) float64 { return a * (1 + math.Copysign(1, b)) / 2 },
}

func TestMap(t *testing.T) { asmtest.EachKernel(t, testMap[float32], testMap[float64]) }

func testMap[T asm.Float](t *testing.T, p asm.Path) {
	for i, n := range []int{1, 3, 8, 16, 37} {
		for scalars := range 8 {
			var in [3][]T
			for k := range in {
				length := n
				if scalars>>k&1 == 1 {
					length = 1
				}
				in[k] = asmtest.Guarded(t, asmtest.Edges[i%2], asmtest.Random[T](uint64(n+k), length))
			}
			old := asmtest.Random[T](99, n)
			got := asmtest.Guarded(t, asmtest.Edges[i%2], old)
			for op, formula := range formulas {
				what, portable := fmt.Sprintf("op %d, n %d, scalars %03b", op, n, scalars), slices.Clone(old)
				copy(got, old)
				vecmath.Map(p, op, got, in[0], in[1], in[2])
				vecmath.Map(asm.Generic, op, portable, in[0], in[1], in[2])
				asmtest.SameBits(t, what, got, portable)
				for j, x := range got {
					at := func(k int) float64 { return float64(in[k][j%len(in[k])]) }
					want := formula(float64(old[j]), at(0), at(1), at(2))
					if math.IsNaN(float64(x)) != math.IsNaN(want) || math.Abs(float64(x)-want) > 4*asmtest.Eps[T]()*max(1, math.Abs(want)) {
						t.Fatalf("%s: element %d is %v, want %v", what, j, x, want)
					}
				}
			}
		}
	}
}

func TestMapOfSpecialValues(t *testing.T) {
	asmtest.EachKernel(t, testMapOfSpecialValues[float32], testMapOfSpecialValues[float64])
}

func testMapOfSpecialValues[T asm.Float](t *testing.T, p asm.Path) {
	nan, inf, negativeZero := T(math.NaN()), T(math.Inf(1)), T(math.Copysign(0, -1))
	values := []T{nan, inf, -inf, 0, negativeZero, 1e30}
	got := make([]T, len(values))
	for _, op := range []vecmath.Op{vecmath.AtLeast, vecmath.AtMost, vecmath.MaxAbs} {
		for i := range values {
			want := make([]T, len(values))
			vecmath.Map(p, op, got, values, values[i:i+1], nil)
			vecmath.Map(asm.Generic, op, want, values, values[i:i+1], nil)
			asmtest.SameBits(t, fmt.Sprint("op ", op, " with ", values[i]), got, want)
		}
	}
}
