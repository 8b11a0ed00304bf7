package vecmath

import (
	"math"
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// A Formula is what a pass does with each element of its operands a, b, c and out, and
// with the state of its row. gen/pass_formulas.go has each in vectors.
type Formula int

// The formulas, in three groups that runGeneric tells apart by their order: functions,
// gradients, and those that use the state.
const (
	// out = f(a), for the f of that name in package scalar.
	ReLU Formula = iota + 1
	GELU
	GELUTanh
	SiLU
	Sigmoid
	PreciseTanh
	PreciseExp
	PreciseLog
	Tanh
	exp

	// out = f′(a)·b.
	ReLUGrad
	GELUGrad
	GELUTanhGrad
	SiLUGrad
	SigmoidGrad
	PreciseTanhGrad

	scaled    // out = a·scale
	addScaled // out += a·scale
	bell      // out = 2^(scale·min(a, shift))

	largest     // total = max(total, a). It may or may not pass over a NaN
	sumExp      // total += e^shifted(a)
	writeExp    // out = e^shifted(a), and total += out
	sumProducts // total += a·b
	softmaxGrad // out = shifted(a)·b

	sizes        // total = max(total, |a|), as largest takes it, and second += a²
	sum          // total += a
	sumSquares   // second += a²
	moments      // total += shifted(a), and second += shifted(a)²
	normalize    // out = normalized(a)·b + c. A nil b is 1, and a nil c -0
	addGainGrads // out += normalized(a)·b, and c += b. Each is one row, or nil
	normGradSums // total += b·c, and second += b·c·normalized(a). A nil c is 1
	normGrad     // out = (b·c - total - normalized(a)·second)·scale. A nil c is 1
)

const noPortableForm = "vecmath: a formula has no case in the switch of its group"

// portableRow is a row of a pass, for the portable path.
type portableRow[T asm.Float] struct {
	out, a, b, c []T
	*rowState[T]
}

// runGeneric has a loop of its own for each formula that costs less than choosing it for every element.
func (p *pass[T]) runGeneric(f Formula, states []rowState[T]) {
	for i := range p.rows {
		r := portableRow[T]{out: p.out.row(i, p.cols), a: p.a.row(i, p.cols), b: p.b.row(i, p.cols), c: p.c.row(i, p.cols)}
		if states != nil {
			r.rowState = &states[i]
		}
		switch {
		case f == ReLU:
			for j, x := range r.a {
				r.out[j] = scalar.AtLeast(0, x)
			}
		case f < ReLUGrad:
			for j, x := range r.a {
				r.out[j] = function(f, x)
			}
		case f < scaled:
			for j, x := range r.a {
				r.out[j] = gradient(f, x, r.b[j])
			}
		case f == scaled:
			for j, x := range r.a {
				r.out[j] = x * r.scale
			}
		case f == addScaled:
			for j, x := range r.a {
				r.out[j] = scalar.FMA(x, r.scale, r.out[j])
			}
		case f == normalize:
			for j, x := range r.a {
				r.out[j] = scalar.FMA(r.normalized(x), elementOr(r.b, j, 1), elementOr(r.c, j, T(math.Copysign(0, -1))))
			}
		case f == largest:
			for _, x := range r.a {
				r.total = scalar.AtLeast(x, r.total)
			}
		default:
			r.run(f)
		}
	}
}

func (o operand[T]) row(i, cols int) []T {
	if o.first == nil {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Add(unsafe.Pointer(o.first), i*o.strideBytes)), cols)
}

func function[T asm.Float](f Formula, x T) T {
	switch f {
	case GELU:
		return scalar.GELU(x)
	case GELUTanh:
		return scalar.GELUTanh(x)
	case SiLU:
		return scalar.SiLU(x)
	case Sigmoid:
		return scalar.Sigmoid(x)
	case PreciseTanh:
		return scalar.PreciseTanh(x)
	case PreciseExp:
		return scalar.PreciseExp(x)
	case PreciseLog:
		return scalar.PreciseLog(x)
	case Tanh:
		return scalar.Tanh(x)
	case exp:
		return scalar.Exp(x)
	}
	panic(noPortableForm)
}

func gradient[T asm.Float](f Formula, x, dy T) T {
	switch f {
	case ReLUGrad:
		if x > 0 {
			return dy
		}
		return 0
	case GELUGrad:
		return scalar.GELUSlope(x) * dy
	case GELUTanhGrad:
		return scalar.GELUTanhSlope(x) * dy
	case SiLUGrad:
		return scalar.SiLUSlope(x) * dy
	case SigmoidGrad:
		return scalar.SigmoidSlope(x) * dy
	case PreciseTanhGrad:
		return scalar.PreciseTanhSlope(x) * dy
	}
	panic(noPortableForm)
}

// run is for the other formulas that use the row's state.
func (r *portableRow[T]) run(f Formula) {
	var totals, seconds [rowPartialBytes / 4]T
	count := rowPartialBytes / asm.SizeOf[T]()
	for j := range r.a {
		r.element(f, j, &totals[j&(count-1)], &seconds[j&(count-1)])
	}
	if f != normGrad { // which reads them, so that even the sign of a zero must stay
		r.total += fold(totals[:count])
		r.second += fold(seconds[:count])
	}
}

func (r *portableRow[T]) element(f Formula, j int, total, second *T) {
	a := r.a[j]
	switch f {
	case bell:
		r.out[j] = scalar.ExpScaled(scalar.AtMost(r.shift, a), r.scale)
	case sumExp:
		*total += scalar.Rounded(scalar.Exp(a - r.shift))
	case writeExp:
		r.out[j] = scalar.Rounded(scalar.Exp(a - r.shift))
		*total += r.out[j]
	case sumProducts:
		*total = scalar.FMA(a, r.b[j], *total)
	case softmaxGrad:
		r.out[j] = (a - r.shift) * r.b[j]
	case sizes:
		r.total, *second = scalar.AtLeast(T(math.Abs(float64(a))), r.total), scalar.FMA(a, a, *second)
	case sum:
		*total += a
	case sumSquares:
		*second = scalar.FMA(a, a, *second)
	case moments:
		d := a - r.shift
		*total, *second = *total+d, scalar.FMA(d, d, *second)
	case addGainGrads:
		if r.out != nil {
			r.out[j] = scalar.FMA(r.normalized(a), r.b[j], r.out[j])
		}
		if r.c != nil {
			r.c[j] += r.b[j]
		}
	case normGradSums:
		g := r.gained(j)
		*total, *second = *total+g, scalar.FMA(g, r.normalized(a), *second)
	case normGrad:
		r.out[j] = scalar.FMA(-r.normalized(a), r.second, r.gained(j)-r.total) * r.scale
	default:
		panic(noPortableForm)
	}
}

func (s *rowState[T]) normalized(x T) T { return (x - s.shift - s.drift) * s.scale }

func (r *portableRow[T]) gained(j int) T { return scalar.Rounded(r.b[j] * elementOr(r.c, j, 1)) }

func elementOr[T asm.Float](row []T, j int, absent T) T {
	if row == nil {
		return absent
	}
	return row[j]
}

// fold adds partial sums up, in the order that [pass] gives.
func fold[T asm.Float](sums []T) T {
	count := len(sums)
	for ; count*asm.SizeOf[T]() > 16; count /= 2 {
		for l := range count / 2 {
			sums[l] += sums[l+count/2]
		}
	}
	for ; count > 1; count /= 2 {
		for l := range count / 2 {
			sums[l] = sums[2*l] + sums[2*l+1]
		}
	}
	return sums[0]
}
