package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "rng", Name: "normal", Kernels: []Kernel{
		{Name: "normal", Params: "dst *T, blocks int, run *philoxRun, add bool, scale T", Body: normalKernel},
		{Name: "boxMuller", Params: "radius, angle *T, n int", Body: boxMullerKernel},
	}})
}

// normalKernel takes Philox blocks through the Box–Muller transform without
// leaving the registers.
func normalKernel(t Target) {
	add := GP64()
	MOVBQZX(Arg("add"), add)
	eachBlockVector(t, func(s *blockSequence, dst Mem) (first, second Vec) {
		first, second = ByElement(t, s.fourNormals, s.twoNormals)()
		scale := s.besides(first, second)[0]
		s.Step(func() {
			IfNonzero(add, func() {
				t.Broadcast(scale, Arg("scale"))
				t.MulAdd(first, scale, dst)
				t.MulAdd(second, scale, dst.Offset(t.VectorBytes))
			})
		})
		return first, second
	})
}

// fourNormals takes radii from x0 and x2, and angles from x1 and x3. A block's
// normals are the two cosines and then the two sines.
func (s *blockSequence) fourNormals() (first, second Vec) {
	cos, sin := s.transform(s.rounds.words32(s))
	first = s.besides(cos, sin)[0]
	s.Step(func() { s.t.EvenWords(first, cos, sin) })
	s.Step(func() { s.t.OddWords(sin, cos, sin) })
	return first, sin
}

// twoNormals takes the radius from x0 and x1, and the angle from x2 and x3.
func (s *blockSequence) twoNormals() (first, second Vec) {
	return s.inBlockOrder(s.transform(s.rounds.words64(s)))
}

func (s *blockSequence) transform(radius, angle Vec) (cos, sin Vec) {
	free := s.besides(radius, angle)
	boxMuller{&s.Sequence, s.t, s.constants, radius, angle, free[0], free[1], free[2]}.transform()
	return radius, angle
}

// boxMullerKernel transforms words that the caller chose, in place.
func boxMullerKernel(t Target) {
	pool := t.Vectors()
	v, forMask := pool.TakeN(5), pool
	pool.Take()
	var code Sequence
	boxMuller{&code, t, t.NewConstants(&pool), v[0], v[1], v[2], v[3], v[4]}.transform()

	radius, angle := LoadArg("radius"), LoadArg("angle")
	t.EachVector(LoadArg("n"), &forMask, func(s Slot) {
		s.Load(v[0], s.In(radius))
		s.Load(v[1], s.In(angle))
		code.Emit()
		s.Store(s.In(radius), v[0])
		s.Store(s.In(angle), v[1])
	})
}
