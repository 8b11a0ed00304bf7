package noise

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/machine"
)

// partnerOffset is how much further on in its stream a normal's partner lies.
const partnerOffset = 1 << 59

// A student turns a standard normal z into Student's t of ν degrees of freedom.
// With a second normal z′ as its partner,
//
//	t = z·√h(x),  x = (z² + z′²)/ν,  h(x) = (eˣ - 1)/x.
//
// This is Bailey's polar method, with the angle and radius that Box–Muller gave
// the two. It rejects nothing, and t tends to z as ν grows.
type student[T kernels.Float] struct {
	path    asm.Path
	opts    []kernels.Option
	inverse T   // 1/ν
	largest T   // x stops here, short of an overflow
	series  []T // of h, the highest power first
	atSeam  T   // h(seam), as the quotient gives it

	x, bounded, h []T
}

// Below seam, h comes from its series, since the quotient would cancel.
const seam = 0.5

func newStudent[T kernels.Float](freedom float64, size int, m machine.Machine) *student[T] {
	terms, largest := 14, T(700)
	if asm.SizeOf[T]() == 4 {
		terms, largest = 8, 80
	}
	s := &student[T]{
		path: m.Path, opts: m.Options(), inverse: T(min(1/freedom, 1e30)), largest: largest, series: make([]T, terms),
		x: asm.Aligned[T](size), bounded: asm.Aligned[T](size), h: asm.Aligned[T](size),
	}
	coefficient := 1.0
	for k := range terms {
		coefficient /= float64(k + 1)
		s.series[terms-1-k] = T(coefficient)
	}
	s.quotient(s.h[:1], []T{seam})
	s.atSeam = s.h[0]
	return s
}

// with sets dst to op of a and a constant.
func (s *student[T]) with(op vecmath.Op, dst, a []T, constant T) {
	vecmath.Map(s.path, op, dst, a, []T{constant}, nil)
}

func (s *student[T]) quotient(h, x []T) {
	vecmath.Exp(s.path, h, x)
	s.with(vecmath.Sub, h, h, 1)
	vecmath.Map(s.path, vecmath.Div, h, h, x, nil)
}

// widen transforms the stream's normals z, which begin at offset.
func (s *student[T]) widen(z []T, stream kernels.Stream, offset uint64) {
	x, bounded, h := s.x, s.bounded, s.h
	kernels.Normal(x, stream, partnerOffset+offset, s.opts...)
	vecmath.Map(s.path, vecmath.Mul, x, x, x, nil)
	vecmath.Map(s.path, vecmath.MulAdd, x, z, z, x)
	s.with(vecmath.Mul, x, x, s.inverse)

	// Without a branch, h(x) = h(max(x, seam)) - h(seam) + h(min(x, seam)).
	s.with(vecmath.AtLeast, bounded, x, seam)
	s.with(vecmath.AtMost, bounded, bounded, s.largest)
	s.quotient(h, bounded)
	s.with(vecmath.Sub, h, h, s.atSeam)
	s.with(vecmath.AtMost, bounded, x, seam)
	sum := x
	vecmath.Map(s.path, vecmath.Copy, sum, s.series[:1], nil, nil)
	for k := 1; k < len(s.series); k++ {
		vecmath.Map(s.path, vecmath.MulAdd, sum, sum, bounded, s.series[k:k+1])
	}
	vecmath.Map(s.path, vecmath.Add, h, h, sum, nil)

	vecmath.Map(s.path, vecmath.Sqrt, h, h, nil, nil)
	vecmath.Map(s.path, vecmath.Mul, z, z, h, nil)
}
