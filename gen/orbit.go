package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "orbit", Name: "orbit", Kernels: []Kernel{
		{Name: "moments", Params: "cross, square *T, terms *Terms[T]", Body: momentsKernel},
		{Name: "addSquaredGaps", Params: "sum *T, terms *Terms[T]", Body: addSquaredGapsKernel},
		{Name: "addLeastGaps", Params: "sum, fits *T, terms *Terms[T], gain, lo, hi T", Body: addLeastGapsKernel},
		{Name: "rebalance", Params: "scale, inverse, moments *T, n int, lo, hi T", Body: rebalanceKernel},
	}})
}

// eachTerm emits a loop over the terms of an orbit.Terms, for a slot of points. It loads
// so many of the operands, which body may clobber.
func eachTerm(t Target, terms Struct, s Slot, pool Pool, operands int, body func(a, m, f, g Vec)) {
	names, v := []string{"A", "M", "F", "G"}[:operands], pool.TakeN(4)
	loop := func(sharedM bool) func() {
		return func() {
			var at []reg.Register
			for _, name := range names {
				at = append(at, Word(terms.At(name)))
			}
			Repeat(Word(terms.At("Count")), func() {
				for k, name := range names {
					if sharedM && name == "M" {
						t.Broadcast(v[k], Mem{Base: at[k]})
					} else {
						s.Load(v[k], s.In(at[k]))
					}
					LEAQ(t.Index(at[k], Word(terms.At(name+"Step"))), at[k])
				}
				body(v[0], v[1], v[2], v[3])
			})
		}
	}
	IfElse(terms.At("SharedM"), loop(true), loop(false))
}

func momentsKernel(t Target) {
	pool, terms := t.Vectors(), StructArg("terms")
	cross, square := pool.Take(), pool.Take()
	crosses, squares := LoadArg("cross"), LoadArg("square")
	t.EachVector(Word(terms.At("N")), &pool, func(s Slot) {
		t.Zero(cross)
		t.Zero(square)
		eachTerm(t, terms, s, pool, 4, func(a, m, f, g Vec) {
			t.Mul(m, m, f)
			t.Mul(g, g, m)
			t.AddProduct(cross, g, a)
			t.AddProduct(square, g, m)
		})
		s.Store(s.In(crosses), cross)
		s.Store(s.In(squares), square)
	})
}

func addSquaredGapsKernel(t Target) {
	pool, terms := t.Vectors(), StructArg("terms")
	sum, sums := pool.Take(), LoadArg("sum")
	t.EachVector(Word(terms.At("N")), &pool, func(s Slot) {
		s.Load(sum, s.In(sums))
		eachTerm(t, terms, s, pool, 4, func(a, m, f, g Vec) {
			t.Mul(f, f, g)
			t.SubProduct(a, m, f)
			t.AddProduct(sum, a, a)
		})
		s.Store(s.In(sums), sum)
	})
}

func addLeastGapsKernel(t Target) {
	pool, terms := t.Vectors(), StructArg("terms")
	lo, hi, tiny := pool.TakeBroadcast(Arg("lo")), pool.TakeBroadcast(Arg("hi")), pool.TakeBroadcast(t.Named("orbit.Tiny"))
	gain, scale, square, sum := pool.TakeBroadcast(Arg("gain")), pool.Take(), pool.Take(), pool.Take()
	sums, fits := LoadArg("sum"), LoadArg("fits")
	t.EachVector(Word(terms.At("N")), &pool, func(s Slot) {
		t.Zero(scale, square)
		eachTerm(t, terms, s, pool, 2, func(a, m, _, _ Vec) {
			t.AddProduct(scale, m, a)
			t.AddProduct(square, m, m)
		})
		t.Max(square, tiny, square)
		t.Div(scale, scale, square)
		t.Mul(scale, scale, gain)
		t.Max(scale, lo, scale)
		t.Min(scale, hi, scale)
		s.Store(s.In(fits), scale)
		s.Load(sum, s.In(sums))
		eachTerm(t, terms, s, pool, 2, func(a, m, _, _ Vec) {
			t.SubProduct(a, m, scale)
			t.AddProduct(sum, a, a)
		})
		s.Store(s.In(sums), sum)
	})
}

// rebalanceKernel follows orbit.Rebalance's portable code line by line.
func rebalanceKernel(t Target) {
	pool := t.Vectors()
	flattest, two := pool.TakeBroadcast(t.Named("orbit.flattest")), pool.TakeBroadcast(t.Number(2))
	minusOne, one := pool.TakeBroadcast(t.Number(-1)), pool.TakeBroadcast(t.Number(1))
	lo, hi := pool.TakeBroadcast(Arg("lo")), pool.TakeBroadcast(Arg("hi"))
	scale, inverse, pull, in, push, out := pool.Take(), pool.Take(), pool.Take(), pool.Take(), pool.Take(), pool.Take()

	scales, inverses, n := LoadArg("scale"), LoadArg("inverse"), LoadArg("n")
	moments := []reg.Register{LoadArg("moments"), GP64(), GP64(), GP64()}
	for k := range 3 {
		LEAQ(t.Index(moments[k], n), moments[k+1])
	}
	side := func(cross, square, factor Vec) {
		t.Mul(square, square, factor)
		t.Sub(cross, cross, square)
		t.Mul(cross, cross, factor)
		t.Mul(square, square, factor)
	}
	t.EachVector(n, &pool, func(s Slot) {
		s.Load(scale, s.In(scales))
		s.Load(inverse, s.In(inverses))
		for k, v := range []Vec{pull, in, push, out} {
			s.Load(v, s.In(moments[k]))
		}
		side(pull, in, scale)
		side(push, out, inverse)

		curvature, move, spare := in, pull, out
		t.Add(curvature, in, out)
		t.Add(spare, pull, push)
		t.Min(spare, flattest, spare)
		t.Sub(curvature, curvature, spare)
		t.Sub(move, pull, push)
		t.Div(move, move, curvature)
		t.Max(move, minusOne, move)
		t.Min(move, one, move)

		t.Sub(spare, two, move)
		t.Add(move, move, two)
		t.Div(move, move, spare)
		t.Mul(scale, scale, move)
		t.AtLeast(scale, lo, scale)
		t.AtMost(scale, hi, scale)
		t.Div(inverse, one, scale)
		s.Store(s.In(scales), scale)
		s.Store(s.In(inverses), inverse)
	})
}
