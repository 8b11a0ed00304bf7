package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/basin/basin/asm"
	. "github.com/basin/basin/gen/simd"
)

// These kernels are those of product_skinny.go for a whole layer. They take a tile through
// all its chains in one call, and keep its totals on the stack: with few sums, a call and an
// epilogue for each chain would take a third of the time.
//
// A sum's chains could run side by side, in two sets of registers or in the halves of one.
// Neither is faster with five sums or more: each FMA needs a broadcast, and the loads are
// then the limit.

func init() {
	const params = "y, x, w *asm.Matrix[T], bias *T, floor T"
	register(File{Package: "matmul", Name: "skinny", On: func(p asm.Traits) bool { return p.Layer }, Kernels: []Kernel{
		{Name: "fewRowsLayer", Params: params, Body: fewRowsLayer},
		{Name: "fewColsLayer", Params: params, Body: fewColsLayer},
	}})
}

// fewRowsLayer is matmul.FewRowsLayer. Its sums are rows of y.
func fewRowsLayer(t Target) {
	l := newSkinnyLayer(t, weights, inputs)
	l.eachTile(func(t Target, sums []Vec, pool Pool) {
		used := func(pool *Pool) Mask { return t.FirstLanes(Word(l.lanes), reg.K1, pool) }
		l.sumChains(t, sums, pool, func(count reg.Register, pool Pool) {
			bias := pool.Take()
			used(&pool).Load(bias, t.Index(LoadArg("bias"), Word(l.first)))
			UpTo(count, len(sums), func(i int) { t.Add(sums[i], sums[i], bias) })
		})
		y, stride := matrixArg(t, "y")
		LEAQ(t.Index(y, Word(l.first)), y)
		t.WholeOrRagged(l.lanes, 1, pool, func(cols Mask, _ Pool) { storeRows(sums, Word(l.count), cols, y, stride) })
	}, func() {})
}

// fewColsLayer is matmul.FewColsLayer. Its sums are columns of y.
func fewColsLayer(t Target) {
	l := newSkinnyLayer(t, inputs, weights)
	l.eachTile(func(t Target, sums []Vec, pool Pool) {
		sums = sums[:l.Lanes()-1]
		l.sumChains(t, sums, pool, func(count reg.Register, pool Pool) {
			at, bias := LoadArg("bias"), pool.Take()
			UpTo(count, len(sums), func(j int) {
				t.Broadcast(bias, Mem{Base: at, Disp: j * t.Size})
				t.Add(sums[j], sums[j], bias)
			})
		})
		l.storeTotals(t, sums)
	}, func() { wholeOrHalf(t, l.count, l.storeColumns) })
}

// storeColumns turns the totals into rows of y, which fit in t's vectors.
func (l skinnyLayer) storeColumns(t Target) {
	y, stride := matrixArg(t, "y")
	skipRows(y, stride, l.first)
	pool, top := t.Vectors(), NewLabel("rows")
	cols := t.FirstLanes(Word(l.count), reg.K1, &pool)
	s, left, totals := newStrip(t, &pool), Word(l.lanes), Word(l.totals)
	Place(top)
	s.loadAll(t.AllLanes(), func(j int) Mem { return Mem{Base: totals, Disp: j * l.VectorBytes} })
	rows, _ := s.transpose()
	storeRows(rows, left, cols, y, stride)
	ADDQ(U8(len(rows)*t.Size), totals)
	SUBQ(U8(len(rows)), left)
	JGT(top)
}

// storeRows stores at most count rows, and moves y past them.
func storeRows(rows []Vec, count reg.Register, cols Mask, y, stride reg.Register) {
	UpTo(count, len(rows), func(i int) {
		cols.Store(Mem{Base: y}, rows[i])
		ADDQ(stride, y)
	})
}

// An operand is an argument, which has as many rows as one of y's sizes says.
type operand struct{ name, size string }

var inputs, weights = operand{"x", "Rows"}, operand{"w", "Cols"}

func (o operand) rows() Mem { return StructArg("y").At(o.size) }

// A skinnyLayer has a row of the tall matrix in each lane, and a vector of sums for each
// row of the skinny one.
type skinnyLayer struct {
	Target
	tall, skinny operand
	first, lanes Mem // the tile's rows of the tall matrix
	count        Mem // of the skinny one's rows
	totals       Mem // the address of a vector for each
	// readers has one for each width of vector, in bytes.
	readers map[int]columnReader
}

func newSkinnyLayer(t Target, tall, skinny operand) skinnyLayer {
	readers := map[int]columnReader{t.VectorBytes: newColumnReader(t)}
	if half := t.Narrowed(t.VectorBytes / 2); t.HalfVectors {
		readers[half.VectorBytes] = newColumnReader(half)
	}
	return skinnyLayer{
		Target: t, tall: tall, skinny: skinny, first: AllocLocal(8), lanes: AllocLocal(8), readers: readers,
		count:  Local(Word(skinny.rows())),
		totals: Local(AlignedLocal(t.FewRows*t.VectorBytes, t.VectorBytes)),
	}
}

// eachTile runs sum, on vectors no wider than the tile needs, and then finish.
func (l skinnyLayer) eachTile(sum func(t Target, sums []Vec, pool Pool), finish func()) {
	top, first := NewLabel("tile"), ZeroWord()
	Place(top)
	lanes := Word(l.tall.rows())
	SUBQ(first, lanes)
	CapAt(lanes, Word(U32(l.Lanes())))
	MOVQ(first, l.first)
	MOVQ(lanes, l.lanes)
	wholeOrHalf(l.Target, l.lanes, func(t Target) {
		pool := l.Vectors().Narrowed(t.VectorBytes)
		sums := pool.TakeN(l.FewRows)
		sum(t, sums, pool)
	})
	finish()
	MOVQ(l.first, first)
	ADDQ(U8(l.Lanes()), first)
	CMPQ(first, l.tall.rows())
	JLT(top)
}

// sumChains leaves max(floor, total) in sums. addBias folds in the first chains.
func (l skinnyLayer) sumChains(t Target, sums []Vec, pool Pool, addBias func(count reg.Register, pool Pool)) {
	tall, tallStride := matrixArg(t, l.tall.name)
	skipRows(tall, tallStride, l.first)
	reader := l.readers[t.VectorBytes]
	reader.setRows(l.lanes, tallStride)
	skinny, skinnyStride := matrixArg(t, l.skinny.name)

	chain, terms := Integer("matmul.Chain"), Local(Word(StructArg("x").At("Cols")))
	top, done, left := NewLabel("chain"), NewLabel("summed"), Local(Word(terms))
	Place(top)
	t.Zero(sums...)
	depth := Word(U32(chain))
	CapAt(depth, Word(left))
	sumFew(reader, tall, depth, skinny, skinnyStride, l.count, sums, pool, func(int) {})
	m := skinnyMatrix{t, skinny, skinnyStride, Word(l.count), sums}
	reader.eachStrip(tall, depth, pool, m.addTerms)
	CMPQ(Word(left), terms)
	Either(JEQ, func() { addBias(m.count, pool) }, func() {
		l.eachTotal(sums, func(sum Vec, total Mem) { t.Add(sum, sum, total) })
	})
	SUBQ(U32(chain), left)
	JLE(done)
	l.storeTotals(t, sums)
	JMP(top)
	Place(done)
	floor := pool.TakeBroadcast(Arg("floor"))
	UpTo(Word(l.count), len(sums), func(i int) { t.AtLeast(sums[i], floor, sums[i]) })
}

func (l skinnyLayer) storeTotals(t Target, sums []Vec) {
	l.eachTotal(sums, func(sum Vec, total Mem) { t.Store(total, sum) })
}

func (l skinnyLayer) eachTotal(sums []Vec, body func(sum Vec, total Mem)) {
	totals := Word(l.totals)
	UpTo(Word(l.count), len(sums), func(i int) { body(sums[i], Mem{Base: totals, Disp: i * l.VectorBytes}) })
}
