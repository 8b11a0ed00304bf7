package vecmath

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// AdamSettings are those of PyTorch's AdamW.
type AdamSettings struct{ Rate, Beta1, Beta2, Epsilon, Decay float64 }

// AdamFactors are what one step of [Adam] needs of the settings.
type AdamFactors[T asm.Float] struct {
	Beta1, Rest1, Beta2, Rest2 T // a Rest is 1 - Beta
	Unbias2, Epsilon           T // 1/√(1 - Beta2^step)
	Keep, Rate                 T // 1 - Rate·Decay, and Rate/(1 - Beta1^step)

	// Where a gradient is 0, a subnormal moment changes nothing but itself, if the weight is at least
	// heavy. idleBelow is the least number above 0, or 0 if the settings do not make that sure.
	idleBelow, heavy T
}

// NewAdamFactors is for a step counted from 1.
func NewAdamFactors[T asm.Float](s AdamSettings, step int) AdamFactors[T] {
	f := AdamFactors[T]{
		Beta1: T(s.Beta1), Rest1: T(1 - s.Beta1), Beta2: T(s.Beta2), Rest2: T(1 - s.Beta2),
		Unbias2: T(1 / math.Sqrt(1-wholePower(s.Beta2, step))), Epsilon: T(s.Epsilon),
		Keep: T(1 - float64(s.Rate*s.Decay)), Rate: T(s.Rate / (1 - wholePower(s.Beta1, step))),
	}
	ulp, least, margin := 0x1p-1074, 0x1p-1022, 0x1p57 // a term that is smaller by the margin is rounded away
	if asm.SizeOf[T]() == 4 {
		ulp, least, margin = 0x1p-149, 0x1p-126, 0x1p28
	}
	if f.Beta1 > 0 && math.Sqrt(least)*margin*float64(f.Unbias2) < float64(f.Epsilon) {
		f.idleBelow, f.heavy = T(ulp), T(max(math.Abs(float64(f.Rate))/float64(f.Epsilon)*margin, 1)*least)
	}
	return f
}

// wholePower is xⁿ by squaring, or 0 once that is too small to subtract from 1.
func wholePower(x float64, n int) float64 {
	power := 1.0
	for ; n > 0; n, x = n/2, x*x {
		if x < 0x1p-60 {
			return 0
		}
		if n%2 == 1 {
			power = float64(power * x)
		}
	}
	return power
}

// Adam is one step of AdamW, for each element:
//
//	m = FMA(Beta1, m, Rest1·grad)
//	v = FMA(Beta2, v, (Rest2·grad)·grad)
//	w = FMA(-Rate, m/FMA(√v, Unbias2, Epsilon), Keep·w)
func Adam[T asm.Float](p asm.Path, w, m, v, grad []T, f *AdamFactors[T]) {
	m, v, grad = m[:len(w)], v[:len(w)], grad[:len(w)]
	asm.NoteRead(grad)
	asm.NoteWrite(w)
	asm.NoteWrite(m)
	asm.NoteWrite(v)
	if p == asm.Generic {
		adamGeneric(w, m, v, grad, f)
		return
	}
	for i := 0; i < len(w); i += asm.ElementsPerCall {
		adamSIMD(p, &w[i], &m[i], &v[i], &grad[i], min(len(w)-i, asm.ElementsPerCall), f)
	}
}

func adamGeneric[T asm.Float](w, m, v, grad []T, f *AdamFactors[T]) {
	for i, g := range grad {
		m[i] = scalar.FMA(f.Beta1, m[i], f.Rest1*g)
		v[i] = scalar.FMA(f.Beta2, v[i], f.Rest2*g*g)
		size := scalar.FMA(T(math.Sqrt(float64(v[i]))), f.Unbias2, f.Epsilon)
		w[i] = scalar.FMA(-f.Rate, m[i]/size, f.Keep*w[i])
	}
}
