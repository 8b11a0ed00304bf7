package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	register("orbit",
		kernel{name: "moments", params: "cross, square *T, terms *Terms[T]", body: momentsKernel},
		kernel{name: "addSquaredGaps", params: "sum *T, terms *Terms[T]", body: addSquaredGapsKernel},
		kernel{name: "rebalance", params: "scale, inverse, moments *T, n int, lo, hi T", body: rebalanceKernel},
	)
}

// eachTerm emits a loop over the terms of an asm.Terms, for the span of points
// from index i. body may clobber the operands.
func (t target) eachTerm(terms record, i reg.Register, s span, pool vectorPool, body func(a, m, f, g vec)) {
	names, v := []string{"A", "M", "F", "G"}, pool.takeN(4)
	loop := func(sharedM bool) func() {
		return func() {
			var at []reg.Register
			for _, name := range names {
				at = append(at, word(terms.at(name)))
			}
			repeat(word(terms.at("Count")), func() {
				for k, name := range names {
					if sharedM && name == "M" {
						t.broadcast(v[k], Mem{Base: at[k]})
					} else {
						s.load(v[k], t.index(at[k], i))
					}
					LEAQ(t.index(at[k], word(terms.at(name+"Step"))), at[k])
				}
				body(v[0], v[1], v[2], v[3])
			})
		}
	}
	CMPB(terms.at("SharedM"), U8(0))
	either(JNE, loop(true), loop(false))
}

func momentsKernel(t target) {
	pool, terms := t.vectors(), argumentRecord("terms")
	cross, square := pool.take(), pool.take()
	crosses, squares := Load(Param("cross"), GP64()), Load(Param("square"), GP64())
	t.eachVector(word(terms.at("N")), &pool, func(i reg.Register, s span) {
		t.zero(cross)
		t.zero(square)
		t.eachTerm(terms, i, s, pool, func(a, m, f, g vec) {
			t.mul(m, m, f)
			t.mul(g, g, m)
			t.addProduct(cross, g, a)
			t.addProduct(square, g, m)
		})
		s.store(t.index(crosses, i), cross)
		s.store(t.index(squares, i), square)
	})
}

func addSquaredGapsKernel(t target) {
	pool, terms := t.vectors(), argumentRecord("terms")
	sum, sums := pool.take(), Load(Param("sum"), GP64())
	t.eachVector(word(terms.at("N")), &pool, func(i reg.Register, s span) {
		s.load(sum, t.index(sums, i))
		t.eachTerm(terms, i, s, pool, func(a, m, f, g vec) {
			t.mul(f, f, g)
			t.subProduct(a, m, f)
			t.addProduct(sum, a, a)
		})
		s.store(t.index(sums, i), sum)
	})
}

// rebalanceKernel follows asm.Rebalance's portable code line by line.
func rebalanceKernel(t target) {
	pool, constants := t.vectors(), t.table("rebalance")
	constant := func(at Mem) vec {
		v := pool.take()
		t.broadcast(v, at)
		return v
	}
	flattest, two := constant(constants.at("flattest")), constant(constants.at("two"))
	minusOne, one := constant(constants.at("minusOne")), constant(constants.at("one"))
	lo, hi := constant(address(Param("lo"))), constant(address(Param("hi")))
	scale, inverse, pull, in, push, out := pool.take(), pool.take(), pool.take(), pool.take(), pool.take(), pool.take()

	scales, inverses, n := Load(Param("scale"), GP64()), Load(Param("inverse"), GP64()), Load(Param("n"), GP64())
	moments := []reg.Register{Load(Param("moments"), GP64()), GP64(), GP64(), GP64()}
	for k := range 3 {
		LEAQ(t.index(moments[k], n), moments[k+1])
	}
	side := func(cross, square, factor vec) {
		t.mul(square, square, factor)
		t.sub(cross, cross, square)
		t.mul(cross, cross, factor)
		t.mul(square, square, factor)
	}
	t.eachVector(n, &pool, func(i reg.Register, s span) {
		s.load(scale, t.index(scales, i))
		s.load(inverse, t.index(inverses, i))
		for k, v := range []vec{pull, in, push, out} {
			s.load(v, t.index(moments[k], i))
		}
		side(pull, in, scale)
		side(push, out, inverse)

		curvature, move, spare := in, pull, out
		t.add(curvature, in, out)
		t.add(spare, pull, push)
		t.atMost(spare, flattest, spare)
		t.sub(curvature, curvature, spare)
		t.sub(move, pull, push)
		t.div(move, move, curvature)
		t.atLeast(move, minusOne, move)
		t.atMost(move, one, move)

		t.sub(spare, two, move)
		t.add(move, move, two)
		t.div(move, move, spare)
		t.mul(scale, scale, move)
		t.atLeast(scale, lo, scale)
		t.atMost(scale, hi, scale)
		t.div(inverse, one, scale)
		s.store(t.index(scales, i), scale)
		s.store(t.index(inverses, i), inverse)
	})
}
