package main

import (
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/basin/basin/asm"
	. "github.com/basin/basin/gen/simd"
)

// These are the products with bfloat16 and int8 weights. B keeps the shape of float32's
// panels, with several terms of a column in each 32-bit word.

func init() {
	const block, int8s = "block *Block[float32]", ", runs *Int8Run, scales *float32"
	register(File{Package: "matmul", Name: "formats", Kernels: []Kernel{
		{Name: "multiplyBFloat16", Params: block, Body: func(t Target) { formatKernel(t, bfloat16Tile, nil) }},
		{Name: "multiplyInt8", Params: block + int8s, Body: func(t Target) { int8Kernel(t, false) }},
	}})
	register(File{Package: "matmul", Name: "int8dot", On: offersByteDot, Kernels: []Kernel{
		{Name: "multiplyInt8Dot", Params: block + int8s, Body: func(t Target) { int8Kernel(t, true) }},
	}})
}

func offersByteDot(p asm.Traits) bool { return p.ByteDot }

// formatTileRows is the height of the widest tile on every path. Taller narrow ones
// would only add code.
const formatTileRows = 6

// formatKernel is multiplyKernel with a format's own sums. toFloats may be nil.
func formatKernel(t Target, sum func(w wordTile), toFloats func(at tile, sums [][]Vec, pool Pool)) {
	at := newTile(t)
	at.eachColumnTile(len(t.TileRows)*t.Lanes(), func(Mem) {
		nextPanel := t.ByteStride(at.block.At("PanelStride"))
		ADDQ(at.b, nextPanel)
		ahead := Local(nextPanel)
		EachCase(vectorsIn(t, at.cols), len(t.TileRows), func(width int) {
			at.eachRowTile(func(left reg.Register) { limitHeight(left, formatTileRows) }, func() {
				pool := t.Vectors()
				sums := pool.TakeRows(formatTileRows, width)
				EachCase(Word(at.rows), formatTileRows, func(height int) {
					Comment(fmt.Sprintf("A tile of %d rows by %d vectors.", height, width))
					w := startWordTile(at, sums[:height], ahead, pool)
					sum(w)
					MOVQ(w.ahead, ahead)
				})
				if toFloats != nil {
					toFloats(at, sums, pool)
				}
				newEpilogue(at, sums).emitUnscaled(pool)
			})
		})
	})
}

// A wordTile is a tile's sums on their way down a panel of words.
type wordTile struct {
	tile
	sums [][]Vec
	a    rowWalker
	// ahead runs through the next panel, which four tiles fetch between them.
	words, wordStride, ahead, depth reg.Register
	bRow                            []Vec
	aWord, spare                    Vec
}

func startWordTile(at tile, sums [][]Vec, ahead Mem, pool Pool) wordTile {
	t := at.t
	a, aStride := at.rowOf(at.block, "A", at.row)
	return wordTile{
		tile: at, sums: sums, a: walkRows(t, a, aStride, len(sums)),
		words: Word(at.b), wordStride: t.ByteStride(at.block.At("BStride")), ahead: Word(ahead), depth: Word(at.block.At("Depth")),
		bRow: pool.TakeN(len(sums[0])), aWord: pool.Take(), spare: pool.Take(),
	}
}

// loadB reads the next row of B, and lets widen, if any, pick a part of each word.
func (w wordTile) loadB(widen func(b Vec)) {
	w.t.LoadAll(w.bRow, Mem{Base: w.words})
	for _, b := range w.bRow {
		if widen != nil {
			widen(b)
		}
	}
}

// addProducts multiplies the row of B by the given word of each row of A.
func (w wordTile) addProducts(word int, loadA func(Vec, Mem), add func(sum, a, b Vec)) {
	for i, row := range w.sums {
		loadA(w.aWord, w.a.row(i).Offset(word*w.t.Size))
		for j, sum := range row {
			add(sum, w.aWord, w.bRow[j])
		}
	}
}

// advance moves past a row of B, and so many words of A.
func (w wordTile) advance(wordsOfA int) {
	PREFETCHT1(Mem{Base: w.ahead})
	ADDQ(U8(w.t.PanelBytes/4), w.ahead)
	ADDQ(w.wordStride, w.words)
	w.a.advance(U8(wordsOfA * w.t.Size))
}

// loadForLanes is the cheapest load for an instruction that NEON has by lane.
func loadForLanes(t Target) func(Vec, Mem) {
	if t.IsNEON() {
		return t.LoadElement
	}
	return t.Broadcast
}

func bfloat16Tile(w wordTile) {
	t, upperHalf := w.t, w.spare
	addTerm := func(term int, widen func(b Vec)) {
		w.loadB(widen)
		w.addProducts(term, loadForLanes(t), func(sum, a, b Vec) {
			if t.IsNEON() {
				t.AddLaneProduct(sum, b, a, 0)
			} else {
				t.AddProduct(sum, a, b)
			}
		})
	}
	t.Zero(slices.Concat(w.sums...)...)
	t.Broadcast(upperHalf, t.Bits(0xffff0000))
	// An odd depth leaves in the middle: A has nothing for the last upper halves.
	top, done := NewLabel("pair"), NewLabel("summed")
	Place(top)
	addTerm(0, func(b Vec) { t.ShiftLeft(b, b, 16) })
	SUBQ(U8(2), w.depth)
	JLT(done)
	addTerm(1, func(b Vec) { t.And(b, b, upperHalf) })
	w.advance(2)
	TESTQ(w.depth, w.depth)
	JNE(top)
	Place(done)
}

// emitUnscaled is the epilogue of a layer's chain: the addend, the floor and the store.
func (e epilogue) emitUnscaled(pool Pool) {
	t := e.t
	t.WholeOrRagged(e.cols, len(e.sums[0]), pool, func(last Mask, pool Pool) {
		addend, floor := pool.Take(), pool.TakeBroadcast(e.settings.At("Floor"))
		e.eachVector(e.settings, "Addend", last, func(sum Vec, at Mem, m Mask) {
			m.Add(sum, at, addend)
			t.AtLeast(sum, floor, sum)
		})
		e.eachVector(e.block, "C", last, func(sum Vec, at Mem, m Mask) { m.Store(at, sum) })
	})
}
