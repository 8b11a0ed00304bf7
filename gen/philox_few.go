package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/basin/basin/asm"
	. "github.com/basin/basin/gen/simd"
)

// These kernels draw a few values. A block fills a quad, so the rounds need no table of keys,
// and a call has few instructions: the CPU overlaps it with the next.

func init() {
	const draws = "dst *T, n, skip int, seed, id, block uint64"
	register(File{
		Package: "rng", Name: "few",
		On: func(t asm.Traits) bool { return t.VectorBytes > QuadBytes }, // x86's
		Kernels: []Kernel{
			{Name: "fewNormals", Params: draws + ", add bool, scale T", Body: fewNormalsKernel},
			{Name: "fewUniforms", Params: draws, Body: fewUniformsKernel},
		},
	})
}

// The orders of a quad's words after VPSHUFD.
const reversed, swappedPairs = U8(0x1b), U8(0xb1)

// fewNormalsKernel has its radii and angles in the even lanes.
func fewNormalsKernel(t Target) {
	pool := t.Vectors()
	v := pool.TakeN(5)
	radius, angle, philox := v[0], v[1], newQuadRounds(t, &pool)
	var transform Sequence
	boxMuller{&transform, t, t.NewConstants(&pool), radius, angle, v[2], v[3], v[4]}.transform()

	eachDraw(t, v[0], func(values Mem) {
		philox.next(radius, v[2], v[3])
		if t.Single() {
			t.Of(Float64).ShiftRight(angle, radius, 32)
		} else {
			VPSHUFD(reversed, radius, angle)
			VPSHUFD(swappedPairs, radius, radius)
		}
		transform.Emit()
		ByElement(t, t.EvenWords, t.LowHalves)(radius, radius, angle)
		t.Store(values, radius)
	}, func(t Target, z Vec, load func(old Vec)) {
		If(Arg("add"), func() {
			load(t.View(v[1]))
			t.Broadcast(v[2], Arg("scale"))
			t.MulAdd(z, t.View(v[2]), t.View(v[1]))
		})
	})
}

// fewUniformsKernel puts each half of a word into the mantissa of a float64, and adds these exactly.
// A 64-bit lane has the word's high half in its low one.
func fewUniformsKernel(t Target) {
	wide := t.Of(Float64)
	pool := wide.Vectors()
	x, low, spare, philox := pool.Take(), pool.Take(), pool.Take(), newQuadRounds(t, &pool)
	const highUnit, lowUnit = 0x1p20, 0x1p-1 // whose ulps are 2⁻³² and 2⁻⁵³

	eachDraw(t.Narrowed(wide.Lanes()*t.Size), x, func(values Mem) {
		philox.next(x, low, spare)
		wide.ShiftRight(low, x, 64-21)
		wide.And(x, x, wide.EveryLane(wide.Bits(ByElement[uint64](t, 0xffffff00, 0xffffffff)), spare))
		wide.Or(x, x, wide.EveryLane(wide.Number(highUnit), spare))
		wide.Sub(x, x, wide.EveryLane(wide.Number(highUnit+ByElement(t, 0, lowUnit)), spare))
		if !t.Single() {
			wide.Or(low, low, wide.EveryLane(wide.Number(lowUnit), spare))
			wide.Add(x, x, low)
		}
		t.AllLanes().StoreNarrowed(values, x)
	}, func(Target, Vec, func(Vec)) {})
}

// eachDraw emits the loop that fills dst. draw stores the next vector of values, and finish may
// combine some of them, in z, with those that load reads from dst.
func eachDraw(t Target, z Vec, draw func(values Mem), finish func(t Target, z Vec, load func(old Vec))) {
	values, dst := AlignedLocal(t.VectorBytes, t.VectorBytes), Mem{Base: LoadArg("dst")}
	left, lane := LoadArg("n"), LoadArg("skip")
	next, singly, done := NewLabel("next"), NewLabel("singly"), NewLabel("done")
	move := func(t Target, count int, load func(Vec, Mem), store func(Mem, Vec)) {
		load(t.View(z), t.Index(values, lane))
		finish(t, t.View(z), func(old Vec) { load(old, dst) })
		store(dst, t.View(z))
		ADDQ(U8(count*t.Size), dst.Base)
		SUBQ(U8(count), left)
		JEQ(done)
	}
	Place(next)
	draw(Mem{Base: values})
	TESTQ(lane, lane)
	JNE(singly)
	CMPQ(left, U8(t.Lanes()))
	JLT(singly)
	move(t, t.Lanes(), t.Load, t.Store)
	JMP(next)

	Place(singly)
	move(t.Narrowed(QuadBytes), 1, t.LoadElement, t.StoreElement)
	INCQ(lane)
	ANDQ(U8(t.Lanes()-1), lane)
	JNE(singly)
	JMP(next)
	Place(done)
}

// quadRounds holds, in each quad, the words x0 to x3 of a counter, and constants beside x0 and x2.
type quadRounds struct {
	t                                     Target
	counters, multipliers, keys, keySteps Vec
}

// inQuads is a vector that has x0 and x2 in each quad. x0 rises by step from one to the next.
func inQuads(t Target, x0, step, x2 int) Mem {
	var words []uint32
	for quad := range t.VectorBytes / QuadBytes {
		words = append(words, uint32(x0+quad*step), 0, uint32(x2), 0)
	}
	return Words(words)
}

func newQuadRounds(t Target, pool *Pool) quadRounds {
	t = t.Of(Float64)
	r := quadRounds{t, pool.Take(), pool.Take(), pool.Take(), pool.Take()}
	t.Broadcast(r.counters, Arg("block"))
	t.Broadcast(r.keys, Arg("id"))
	t.LowHalves(r.counters, r.counters, r.keys)
	t.AddInt(r.counters, r.counters, inQuads(t, 0, 1, 0))
	t.Broadcast(r.keys, Arg("seed"))
	VPMOVZXDQ(t.Half(r.keys), r.keys)
	t.Load(r.multipliers, inQuads(t, Integer("rng.philoxM0"), 0, Integer("rng.philoxM1")))
	t.Load(r.keySteps, inQuads(t, Integer("rng.philoxW0"), 0, Integer("rng.philoxW1")))
	return r
}

// next sets x to the next blocks.
func (r quadRounds) next(x, products, nextKeys Vec) {
	t, from, keys := r.t, r.counters, r.keys
	for round := range Integer("rng.philoxRounds") {
		if round > 0 {
			t.Of(Float32).AddInt(nextKeys, keys, r.keySteps)
			from, keys = x, nextKeys
		}
		VPMULUDQ(r.multipliers, from, products)
		VPSHUFD(reversed, products, products)
		t.ShiftRight(x, from, 32)
		t.XorBoth(x, products, keys)
	}
	t.AddInt(r.counters, r.counters, inQuads(t, t.VectorBytes/QuadBytes, 0, 0))
}
