package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "matvec", Name: "outer", Kernels: []Kernel{
		{Name: "addOuter", Params: "a *T, rows, cols, stride int, x *T, xStride int, y *T, alpha T", Body: addOuterKernel},
	}})
}

// heldVectors is the longest y that stays in registers. A factorization's panels are
// that narrow, and a loop along each of their rows would cost more than its work.
const heldVectors = 8

// addOuterKernel is A += alpha·x·yᵀ, for rows of at least a vector. A row's last vector
// overlaps the one before, and is read before that is written. A masked store would be
// slow on some CPUs, and would hold up the next row's loads on others.
func addOuterKernel(t Target) {
	pool := t.Vectors()
	alpha, weight, sum, lastSum, lastY := pool.TakeBroadcast(Arg("alpha")), pool.Take(), pool.Take(), pool.Take(), pool.Take()
	a, x, y, last := LoadArg("a"), LoadArg("x"), LoadArg("y"), LoadArg("cols")
	stride, xStride := t.ByteStride(Arg("stride")), t.ByteStride(Arg("xStride"))
	SUBQ(U8(t.Lanes()), last)
	t.Load(lastY, t.Index(y, last))
	eachRow := func(beforeLast func()) {
		Repeat(LoadArg("rows"), func() {
			t.Broadcast(weight, Mem{Base: x})
			t.Mul(weight, weight, alpha)
			t.Load(lastSum, t.Index(a, last))
			t.AddProduct(lastSum, weight, lastY)
			beforeLast()
			t.Store(t.Index(a, last), lastSum)
			ADDQ(stride, a)
			ADDQ(xStride, x)
		})
	}
	update := func(at Mem, y Op) {
		t.Load(sum, at)
		t.AddProduct(sum, weight, y)
		t.Store(at, sum)
	}
	short := func(vectors int) {
		pool := pool
		held := pool.TakeN(vectors - 1)
		t.LoadAll(held, Mem{Base: y})
		eachRow(func() {
			for j, v := range held {
				update(Mem{Base: a, Disp: j * t.VectorBytes}, v)
			}
		})
	}
	long := func() {
		eachRow(func() {
			j, top := ZeroWord(), NewLabel("vector")
			Place(top)
			update(t.Index(a, j), t.Index(y, j))
			ADDQ(U8(t.Lanes()), j)
			CMPQ(j, last)
			JLT(top)
		})
	}
	vectors := vectorsIn(t, Arg("cols"))
	CMPQ(vectors, U8(heldVectors))
	Either(JGT, long, func() { EachCase(vectors, heldVectors, short) })
}
