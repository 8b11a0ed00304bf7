package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	. "github.com/basin/basin/gen/simd"
)

// This is matmul.Int8Kernel.Multiply, on the tiles of product_formats.go. x86 without VNNI
// multiplies int16s, which hold any integer of A. The others multiply A's low bytes, and then
// for each row the few words of high bytes that it has.

func int8Kernel(t Target, dot bool) {
	switch {
	case dot:
		byteKernel(t, loadForLanes(t), func(sum, a, b, _ Vec) { t.AddByteDot(sum, a, b) })
	case t.IsNEON():
		byteKernel(t, t.Broadcast, t.AddPairDot)
	default:
		pool := t.Vectors()
		evenBytes := t.NewConstants(&pool).Operand(t.Bits(0x00ff00ff))
		formatKernel(t, func(w wordTile) { int16Tile(w, evenBytes) }, scaleSums)
	}
}

// A wordDot adds to each word of sum the products of its integers in a and b. It may clobber spare.
type wordDot func(sum, a, b, spare Vec)

func byteKernel(t Target, loadA func(Vec, Mem), dot wordDot) {
	formatKernel(t, func(w wordTile) {
		w.startSums()
		Repeat(w.depth, func() {
			w.loadB(nil)
			w.addProducts(0, loadA, func(sum, a, b Vec) { dot(sum, a, b, w.spare) })
			w.advance(1)
		})
	}, func(at tile, sums [][]Vec, pool Pool) {
		addHighs(at, sums, loadA, dot, pool)
		scaleSums(at, sums, pool)
	})
}

func int16Tile(w wordTile, evenBytes Op) {
	t := w.t
	w.startSums()
	Repeat(w.depth, func() {
		for parity, widen := range []func(b Vec){func(b Vec) { t.And(b, b, evenBytes) }, t.OddBytes} {
			w.loadB(widen)
			w.addProducts(parity, t.Broadcast, func(sum, a, b Vec) { t.AddPairDot(sum, a, b, w.spare) })
		}
		w.advance(2)
	})
}

func (at tile) firstRun() int8Run {
	address, _ := at.rowOf(at.block, "A", at.row)
	return runAt(address)
}

func (w wordTile) startSums() {
	start := runAt(GP64()).At("start").Disp
	for i, row := range w.sums {
		if w.t.IsNEON() {
			w.t.Zero(row...)
			continue
		}
		w.t.Broadcast(row[0], w.a.row(i).Offset(start))
		for _, sum := range row[1:] {
			w.t.Move(sum, row[0])
		}
	}
}

// addHighs is sum += 256·(high bytes · B). It comes second, so that B's rows are in the cache.
func addHighs(at tile, sums [][]Vec, loadA func(Vec, Mem), dot wordDot, pool Pool) {
	t, run := at.t, at.firstRun()
	highSums, a, spare := pool.TakeN(len(sums[0])), pool.Take(), pool.Take()
	b := Scratch[1]
	if !t.IsNEON() {
		b = pool.Take()
	}
	wordStride := t.ByteStride(at.block.At("BStride"))
	UpTo(Word(at.rows), len(sums), func(i int) {
		left, words := Word(run.At("highs")), GP64()
		IfNonzero(left, func() {
			t.Zero(highSums...)
			Repeat(left, func() {
				MOVBQZX(run.element("places", left, 1).Offset(-1), words)
				loadA(a, run.element("high", words, t.Size))
				IMULQ(wordStride, words)
				ADDQ(at.b, words)
				for j, sum := range highSums {
					t.Load(b, Mem{Base: words, Disp: j * t.VectorBytes})
					dot(sum, a, b, spare)
				}
			})
			for j, sum := range highSums {
				t.ShiftLeft(sum, sum, 8)
				t.AddInt(sums[i][j], sums[i][j], sum)
			}
		})
		run.next()
	})
}

// scaleSums is sum = float32(sum) · (its run's scale · its column's).
func scaleSums(at tile, sums [][]Vec, pool Pool) {
	t, run := at.t, at.firstRun()
	ofCols, ofRun, scale := pool.TakeN(len(sums[0])), pool.Take(), pool.Take()
	t.LoadAll(ofCols, t.Index(LoadArg("scales"), Word(at.col)))
	UpTo(Word(at.rows), len(sums), func(i int) {
		t.Broadcast(ofRun, run.At("scale"))
		for j, sum := range sums[i] {
			t.FromInt32(sum, sum)
			t.Mul(scale, ofRun, ofCols[j])
			t.Mul(sum, sum, scale)
		}
		run.next()
	})
}
