package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A slab is what is transposed at once: half a vector from each of a vector's
// worth of rows. Loading two rows into each register does the first exchange of
// the transposition, and shuffles do the others.
type slab struct {
	t     target
	v     []vec
	spare vec
}

// slabColumns is how many vectors a slab becomes.
func (t target) slabColumns() int { return t.lanes() / 2 }

// side is that of the squares that lie within 128 bits.
func (s slab) side() int { return 16 / s.t.size }

// rowsIn is the two rows that register i takes.
func (s slab) rowsIn(i int) (low, high int) {
	low = i + i/s.side()*s.side()
	return low, low + s.side()
}

func (s slab) load(i int, lanes span, low, high Mem) {
	lanes.load(s.t.half(s.v[i]), low)
	s.loadHigh(i, lanes, high)
}

func (s slab) loadHigh(i int, lanes span, high Mem) {
	var upper Op = high
	if lanes.mask != nil {
		lanes.load(s.t.half(s.spare), high)
		upper = s.t.half(s.spare)
	}
	if s.t.fullWidth() {
		VINSERTF64X4(U8(1), upper, s.v[i], s.v[i])
	} else {
		VINSERTF128(U8(1), upper, s.v[i], s.v[i])
	}
}

// loadAll reads the rows from where row says that they are.
func (s slab) loadAll(lanes span, row func(i int) Mem) {
	for i := range s.v {
		low, high := s.rowsIn(i)
		s.load(i, lanes, row(low), row(high))
	}
}

// loadFirst reads at most count evenly spaced rows, and takes the others for zeros.
func (s slab) loadFirst(count reg.Register, lanes span, first, stride reg.Register) {
	rows := walkRows(word(first), stride, rowsPerBase-1)
	loadRow := func(row int) {
		const group = rowsPerBase - 1
		if row > 0 && row%group == 0 {
			LEAQ(rows.row(group), rows.bases[0])
		}
		if i, at := row/(2*s.side())*s.side()+row%s.side(), rows.row(row%group); row/s.side()%2 == 0 {
			lanes.load(s.t.half(s.v[i]), at)
		} else {
			s.loadHigh(i, lanes, at)
		}
	}
	CMPQ(count, U8(s.t.lanes()))
	either(JGE, func() {
		for row := range s.t.lanes() {
			loadRow(row)
		}
	}, func() {
		s.t.zeroAll(s.v)
		upTo(count, s.t.lanes()-1, loadRow)
	})
}

// transpose returns the columns, and the one register that is then free.
func (s slab) transpose() (columns []vec, free vec) {
	t, v, spare := s.t, append([]vec(nil), s.v...), s.spare
	exchange := func(i, j int, shuffle func(...Op), first, second U8) {
		shuffle(first, v[j], v[i], spare)
		shuffle(second, v[j], v[i], v[j])
		v[i], spare = spare, v[i]
	}
	for i := 0; i < len(v); i += s.side() {
		if !t.single() {
			exchange(i, i+1, VSHUFPD, 0, U8(1<<t.lanes()-1))
			continue
		}
		exchange(i, i+1, VSHUFPS, lowLanes, highLanes)
		exchange(i+2, i+3, VSHUFPS, lowLanes, highLanes)
		exchange(i, i+2, VSHUFPS, evenLanes, oddLanes)
		exchange(i+1, i+3, VSHUFPS, evenLanes, oddLanes)
		v[i+1], v[i+2] = v[i+2], v[i+1]
	}
	if t.fullWidth() {
		for i := range s.side() {
			exchange(i, i+s.side(), VSHUFF32X4, evenLanes, oddLanes)
		}
	}
	return v, spare
}

// transposeSquare transposes a square of registers by way of the stack. Only the
// first count of them matter.
func (t target) transposeSquare(square []vec, count reg.Register, pool vectorPool) {
	stored := AllocLocal(len(square) * t.bytes)
	upTo(count, len(square), func(j int) { t.store(stored.Offset(j*t.bytes), square[j]) })
	s := slab{t, pool.takeN(t.slabColumns()), pool.take()}
	for half := range 2 {
		s.loadAll(t.whole(), func(j int) Mem { return stored.Offset(j*t.bytes + half*t.bytes/2) })
		columns, _ := s.transpose()
		for i, column := range columns {
			t.move(square[half*len(columns)+i], column)
		}
	}
}

// A columnReader reads up to a vector's worth of rows from left to right, and
// yields their columns as vectors.
type columnReader struct {
	t       target
	offsets Mem // each lane's row, in bytes from the first
	rows    Mem // how many rows the offsets are for
}

func (t target) newColumnReader() columnReader {
	r := columnReader{t: t, offsets: AllocLocal(8 * t.lanes()), rows: AllocLocal(8)}
	MOVQ(U32(0), r.rows)
	return r
}

// setRows makes the lanes past the last row repeat it, so that a ragged edge
// needs no code of its own. The stride never changes.
func (r columnReader) setRows(rows Op, stride reg.Register) {
	last := word(rows)
	CMPQ(last, r.rows)
	unless(JEQ, func() {
		MOVQ(last, r.rows)
		DECQ(last)
		IMULQ(stride, last)
		offset := word(U32(0))
		for lane := range r.t.lanes() {
			capped := word(offset)
			capAt(capped, last)
			MOVQ(capped, r.offsets.Offset(8*lane))
			ADDQ(stride, offset)
		}
	})
}

func (r columnReader) row(at reg.Register) func(i int) Mem {
	return func(i int) Mem { return Mem{Base: at, Index: word(r.offsets.Offset(8 * i)), Scale: 1} }
}

// eachSlab emits a loop over depth columns from the address at, and uses at up.
// use gets each slab's columns, and a free register.
func (r columnReader) eachSlab(at reg.Register, depth Op, pool vectorPool, use func(columns []vec, free vec)) {
	t, left, row := r.t, word(depth), r.row(at)
	first := slab{t, pool.takeN(t.slabColumns()), pool.take()}

	inSteps(left, t.lanes(), func() { r.twoSlabs(at, first, pool, use) })
	inSteps(left, t.slabColumns(), func() {
		first.loadAll(t.whole(), row)
		use(first.transpose())
		ADDQ(U8(t.bytes/2), at)
	})
	TESTQ(left, left)
	unless(JZ, func() {
		first.loadAll(t.firstLanes(left, reg.K1, &pool).lowerHalf(), row)
		columns, free := first.transpose()
		eachCase(left, t.slabColumns()-1, func(n int) { use(columns[:n], free) })
	})
}

// twoSlabs reads a whole vector of each row while its cache line is at hand:
// rows whose stride is a power of two evict each other. What the pool has no
// room for follows after the first slab.
func (r columnReader) twoSlabs(at reg.Register, first slab, pool vectorPool, use func(columns []vec, free vec)) {
	t, row := r.t, r.row(at)
	early := min(t.slabColumns(), t.registers-pool.used)
	second := slab{t, append(pool.takeN(early), first.v[early:]...), first.spare}
	for i := range first.v {
		lowRow, highRow := first.rowsIn(i)
		low, high := row(lowRow), row(highRow)
		first.load(i, t.whole(), low, high)
		if i < early {
			second.load(i, t.whole(), low.Offset(t.bytes/2), high.Offset(t.bytes/2))
		}
	}
	use(first.transpose())
	ADDQ(U8(t.bytes/2), at)
	for i := early; i < len(second.v); i++ {
		low, high := second.rowsIn(i)
		second.load(i, t.whole(), row(low), row(high))
	}
	use(second.transpose())
	ADDQ(U8(t.bytes/2), at)
}
