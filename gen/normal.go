package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	register("normal",
		kernel{name: "normal", params: "dst *T, blocks int, run *philoxRun, add bool, scale T", body: normalKernel},
		kernel{name: "boxMuller", params: "radius, angle *T, n int", body: boxMullerKernel},
	)
}

// normalKernel takes Philox blocks through the Box–Muller transform without
// leaving the registers.
func normalKernel(t target) {
	add := Load(Param("add"), GP8())
	t.eachBlockVector(func(s *blockStrand, dst Mem) (first, second vec) {
		first, second = byElement(t, s.fourNormals, s.twoNormals)()
		spare := s.x[1]
		s.step(func() {
			TESTB(add, add)
			unless(JZ, func() {
				t.broadcast(spare, address(Param("scale")))
				t.mulAdd(first, spare, dst)
				t.mulAdd(second, spare, dst.Offset(t.bytes))
			})
		})
		return first, second
	})
}

// fourNormals takes radii from x0 and x2, and angles from x1 and x3. A block's
// normals are the two cosines and then the two sines.
func (s *blockStrand) fourNormals() (first, second vec) {
	radius, angle := s.words32()
	boxMuller{&s.strand, s.t, s.constants, radius, angle, s.x[0], s.x[1], s.x[3]}.transform()
	s.step(func() { VSHUFPS(evenLanes, angle, radius, s.x[3]) })
	s.step(func() { VSHUFPS(oddLanes, angle, radius, angle) })
	return s.x[3], angle
}

// twoNormals takes the radius from x0 and x1, and the angle from x2 and x3.
func (s *blockStrand) twoNormals() (first, second vec) {
	radius, angle := s.words64()
	boxMuller{&s.strand, s.t, s.constants, radius, angle, s.x[1], s.x[3], s.spare}.transform()
	return s.inBlockOrder(radius, angle)
}

// boxMullerKernel transforms words that the caller chose, in place.
func boxMullerKernel(t target) {
	pool := t.vectors()
	v, forMask := pool.takeN(5), pool
	pool.take()
	var code strand
	boxMuller{&code, t, t.newConstants(&pool), v[0], v[1], v[2], v[3], v[4]}.transform()

	radius, angle := Load(Param("radius"), GP64()), Load(Param("angle"), GP64())
	t.eachVector(Load(Param("n"), GP64()), &forMask, func(i reg.Register, s span) {
		s.load(v[0], t.index(radius, i))
		s.load(v[1], t.index(angle, i))
		code.emit()
		s.store(t.index(radius, i), v[0])
		s.store(t.index(angle, i), v[1])
	})
}
