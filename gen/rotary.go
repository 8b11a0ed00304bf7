package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "vecmath", Name: "rotary", Kernels: []Kernel{
		{Name: "sinCos", Params: "sin, cos *T, frequencies *float64, n int, position float64", Body: sinCosKernel},
		{Name: "rotate", Params: "y, x, sin, cos *T, half, n, rows, yStride, xStride int", Body: rotateKernel},
	}})
}

func (m maths) sinCos(x Value) (sin, cos Value) {
	rounder := m.field("precise", "rounder")
	whole := m.FMA(x, m.field("circle", "inversePi"), rounder)
	n, sign := m.Sub(whole, rounder), m.ShiftLeft(whole, 63)
	r := m.NegFMA(n, m.field("circle", "piRest"), m.NegFMA(n, m.field("circle", "pi"), x))
	square := m.Mul(r, r)
	sin, cos = m.Mul(r, m.poly("circle", "sin", square)), m.poly("circle", "cos", square)
	return m.Binary(m.Xor, sin, sign), m.Binary(m.Xor, cos, sign)
}

// sinCosKernel computes in float64, and rounds as it stores.
func sinCosKernel(t Target) {
	wide := t.Of(Float64)
	m, pool := maths{wide.NewExpression()}, wide.Vectors()
	position, narrowed := pool.TakeBroadcast(Arg("position")), pool.Take()
	left, j := LoadArg("n"), ZeroWord()
	frequencies, from, to := LoadArg("frequencies"), wide.AllLanes(), t.AllLanes()

	frequency := m.Input(func(_ int, dst Vec) { from.Load(dst, wide.Index(frequencies, j)) })
	store := func(array reg.Register, v Value) {
		m.Output(func(_ int, values []Vec) {
			wide.Move(narrowed, values[0])
			to.StoreNarrowed(t.Index(array, j), narrowed)
		}, v)
	}
	sin, cos := m.sinCos(m.Mul(frequency, m.Held(position)))
	store(LoadArg("sin"), sin)
	store(LoadArg("cos"), cos)

	InSteps(left, wide.Lanes(), func() {
		m.Emit(1, pool)
		ADDQ(U8(wide.Lanes()), j)
	})
	IfNonzero(left, func() {
		from, to = wide.FirstLanes(left, reg.K1, &pool), t.FirstLanes(left, reg.K2, &pool)
		m.Emit(1, pool)
	})
}

// rotateKernel takes each vector of sines and cosines through all the heads of its row.
func rotateKernel(t Target) {
	pool := t.Vectors()
	sin, cos, first, second, turned := pool.Take(), pool.Take(), pool.Take(), pool.Take(), pool.TakeN(2)
	halfBytes := t.ByteStride(Arg("half"))
	headBytes := Scaled(halfBytes, 2)
	t.EachVector(LoadArg("half"), &pool, func(s Slot) {
		x, y, angles := LoadArg("x"), LoadArg("y"), Word(s.Offset)
		Repeat(LoadArg("rows"), func() {
			s.Load(sin, Mem{Base: LoadArg("sin"), Index: angles, Scale: 1})
			s.Load(cos, Mem{Base: LoadArg("cos"), Index: angles, Scale: 1})
			at, left, head := Word(s.Offset), t.ByteStride(Arg("n")), NewLabel("head")
			Place(head)
			later := Word(at)
			ADDQ(halfBytes, later)
			s.Load(first, Mem{Base: x, Index: at, Scale: 1})
			s.Load(second, Mem{Base: x, Index: later, Scale: 1})
			t.Mul(turned[0], first, cos)
			t.Mul(turned[1], second, cos)
			t.SubProduct(turned[0], second, sin)
			t.AddProduct(turned[1], first, sin)
			s.Store(Mem{Base: y, Index: at, Scale: 1}, turned[0])
			s.Store(Mem{Base: y, Index: later, Scale: 1}, turned[1])
			ADDQ(headBytes, at)
			SUBQ(headBytes, left)
			JNE(head)
			ADDQ(t.ByteStride(Arg("xStride")), x)
			ADDQ(t.ByteStride(Arg("yStride")), y)
			ADDQ(halfBytes, angles)
		})
	})
}
