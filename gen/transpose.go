package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A columnReader reads up to a vector's worth of rows from left to right, and
// yields their columns as vectors, half a square block at a time.
type columnReader struct {
	t       target
	at      reg.Register // the first row's next element
	offsets Mem          // each lane's row, in bytes from the first
	pool    vectorPool
}

// readColumns starts at src. Lanes past the last row repeat it, so that a
// ragged edge needs no code of its own.
func (t target) readColumns(src, stride, rows Op, pool vectorPool) columnReader {
	r := columnReader{t: t, at: word(src), offsets: AllocLocal(8 * t.lanes()), pool: pool}
	step, offset, last := t.byteStride(stride), GP64(), word(rows)
	DECQ(last)
	IMULQ(step, last)
	XORL(offset.As32(), offset.As32())
	for lane := range t.lanes() {
		clamped := word(offset)
		CMPQ(clamped, last)
		CMOVQGT(last, clamped)
		MOVQ(clamped, r.offsets.Offset(8*lane))
		ADDQ(step, offset)
	}
	return r
}

// blockColumns is how many columns are transposed at once.
func (t target) blockColumns() int { return t.lanes() / 2 }

// eachBlock emits a loop over depth columns. It passes whole blocks to block,
// and the remaining columns one by one to column, with their place in a block.
func (r columnReader) eachBlock(depth Op, block func(columns []vec), column func(k int, v vec)) {
	t, left := r.t, word(depth)
	inSteps(left, t.blockColumns(), func() {
		block(r.transposeBlock(t.whole(), r.pool))
		ADDQ(U8(t.bytes/2), r.at)
	})
	done := newLabel("columns_done")
	TESTQ(left, left)
	JZ(done)
	pool := r.pool
	ragged := t.firstLanes(left, reg.K1, &pool).lowerHalf()
	for k, v := range r.transposeBlock(ragged, pool)[:t.blockColumns()-1] {
		column(k, v)
		DECQ(left)
		JZ(done)
	}
	place(done)
}

// transposeBlock loads half a vector from each row and returns the columns.
// Loading two rows into one register does the first exchange; the others are
// shuffles.
func (r columnReader) transposeBlock(s span, pool vectorPool) []vec {
	t := r.t
	v, spare := pool.takeN(t.blockColumns()), pool.take()
	side := 16 / t.size // of the squares that lie within 128 bits
	for i := range v {
		low := i + i/side*side
		s.load(t.half(v[i]), r.lane(low))
		var high Op = r.lane(low + side)
		if s.mask != nil {
			s.load(t.half(spare), high.(Mem))
			high = t.half(spare)
		}
		if t.is512() {
			VINSERTF64X4(U8(1), high, v[i], v[i])
		} else {
			VINSERTF128(U8(1), high, v[i], v[i])
		}
	}

	// exchange replaces two registers by shuffles of both.
	exchange := func(i, j int, shuffle func(...Op), first, second U8) {
		shuffle(first, v[j], v[i], spare)
		shuffle(second, v[j], v[i], v[j])
		v[i], spare = spare, v[i]
	}
	for square := range slices.Chunk(indices(len(v)), side) {
		if !t.single() {
			exchange(square[0], square[1], VSHUFPD, 0, U8(1<<t.lanes()-1))
			continue
		}
		exchange(square[0], square[1], VSHUFPS, 0x44, 0xee)
		exchange(square[2], square[3], VSHUFPS, 0x44, 0xee)
		exchange(square[0], square[2], VSHUFPS, 0x88, 0xdd)
		exchange(square[1], square[3], VSHUFPS, 0x88, 0xdd)
		v[square[1]], v[square[2]] = v[square[2]], v[square[1]]
	}
	if t.is512() {
		for i := range side {
			exchange(i, i+side, VSHUFF32X4, 0x88, 0xdd)
		}
	}
	return v
}

// lane is the address of the next element in a lane's row.
func (r columnReader) lane(i int) Mem {
	return Mem{Base: r.at, Index: word(r.offsets.Offset(8 * i)), Scale: 1}
}

func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
