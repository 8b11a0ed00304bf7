package main

import (
	"iter"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// A strip is what is transposed at once: a few columns of a vector's worth of rows.
// Shuffles stay within quads. So where a vector has several, each register is loaded
// with half a vector from two rows, which does the first exchange.
type strip struct {
	t     Target
	v     []Vec // one for each column
	spare Vec
}

// stripColumns is how many vectors a strip becomes.
func stripColumns(t Target) int { return max(t.Lanes()/2, QuadBytes/t.Size) }

func newStrip(t Target, pool *Pool) strip { return strip{t, pool.TakeN(stripColumns(t)), pool.Take()} }

// side is that of the squares that lie within quads.
func (s strip) side() int { return QuadBytes / s.t.Size }

// rowsIn is the two rows that register i takes.
func (s strip) rowsIn(i int) (low, high int) {
	low = i + i/s.side()*s.side()
	return low, low + s.side()
}

func (s strip) loadLow(i int, columns Mask, row Mem) {
	columns.LowerHalf().Load(s.t.Half(s.v[i]), row)
}

func (s strip) loadHigh(i int, columns Mask, row Mem) {
	upper := columns.LowerHalf().Operand(row, s.t.Half(s.spare))
	if s.t.VectorBytes == 4*QuadBytes {
		VINSERTF64X4(U8(1), upper, s.v[i], s.v[i])
	} else {
		VINSERTF128(U8(1), upper, s.v[i], s.v[i])
	}
}

// loadAll reads the rows from where row says that they are.
func (s strip) loadAll(columns Mask, row func(i int) Mem) {
	for i, v := range s.v {
		if s.t.VectorBytes == QuadBytes {
			columns.Load(v, row(i))
			continue
		}
		low, high := s.rowsIn(i)
		s.loadLow(i, columns, row(low))
		s.loadHigh(i, columns, row(high))
	}
}

// loadFirst reads at most count evenly spaced rows, and takes the others for zeros.
func (s strip) loadFirst(count reg.Register, columns Mask, first, stride reg.Register) {
	const group = 4
	rows := walkRows(s.t, Word(first), stride, group)
	loadRow := func(row int) {
		if row > 0 && row%group == 0 {
			LEAQ(rows.row(group), rows.bases[0])
		}
		if i, at := row/(2*s.side())*s.side()+row%s.side(), rows.row(row%group); row/s.side()%2 == 0 {
			s.loadLow(i, columns, at)
		} else {
			s.loadHigh(i, columns, at)
		}
	}
	CMPQ(count, U8(s.t.Lanes()))
	Either(JGE, func() {
		for row := range s.t.Lanes() {
			loadRow(row)
		}
	}, func() {
		s.t.Zero(s.v...)
		UpTo(count, s.t.Lanes()-1, loadRow)
	})
}

// transpose returns the columns, and the one register that is then free.
func (s strip) transpose() (columns []Vec, free Vec) {
	t, v, spare := s.t, slices.Clone(s.v), s.spare
	exchange := func(i, j int, first, second func(dst, a, b Vec)) {
		first(spare, v[i], v[j])
		second(v[j], v[i], v[j])
		v[i], spare = spare, v[i]
	}
	for i := 0; i < len(v); i += s.side() {
		exchange(i, i+1, t.LowHalves, t.HighHalves)
		if t.Single() {
			exchange(i+2, i+3, t.LowHalves, t.HighHalves)
			exchange(i, i+2, t.EvenWords, t.OddWords)
			exchange(i+1, i+3, t.EvenWords, t.OddWords)
			v[i+1], v[i+2] = v[i+2], v[i+1]
		}
	}
	if t.VectorBytes == 4*QuadBytes {
		for i := range s.side() {
			exchange(i, i+s.side(), evenQuads, oddQuads)
		}
	}
	return v, spare
}

// evenQuads and oddQuads take two quads of a, and then the same two of b.
func evenQuads(dst, a, b Vec) { VSHUFF32X4(U8(0x88), b, a, dst) }
func oddQuads(dst, a, b Vec)  { VSHUFF32X4(U8(0xdd), b, a, dst) }

// zeroSquare is room on the stack for transposeSquare. What else lies there may be subnormal, and so slow.
func zeroSquare(t Target) Mem {
	stored, pool := AllocLocal(t.Lanes()*t.VectorBytes), t.Vectors()
	zero := pool.Take()
	t.Zero(zero)
	for j := 1; j < t.Lanes(); j++ {
		t.Store(stored.Offset(j*t.VectorBytes), zero)
	}
	return stored
}

// transposeSquare transposes the first count of a square of registers, by way of the stack.
func transposeSquare(t Target, square []Vec, count reg.Register, stored Mem, pool Pool) {
	UpTo(count, len(square), func(j int) { t.Store(stored.Offset(j*t.VectorBytes), square[j]) })
	s := newStrip(t, &pool)
	for first := 0; first < len(square); first += len(s.v) {
		s.loadAll(t.AllLanes(), func(j int) Mem { return stored.Offset(j*t.VectorBytes + first*t.Size) })
		columns, _ := s.transpose()
		for i, column := range columns {
			t.Move(square[first+i], column)
		}
	}
}

// A columnReader reads up to a vector's worth of rows from left to right, and
// yields their columns as vectors.
type columnReader struct {
	t       Target
	offsets Mem // each lane's row, in bytes from the first
	rows    Mem // how many rows the offsets are for
	// zigzags reads the rows downwards and upwards by turns. Where more of them share a set of
	// L1 than it holds, those read last are still there, with the lines that they straddle.
	zigzags bool
}

func newColumnReader(t Target) columnReader {
	return columnReader{t: t, offsets: AllocLocal(8 * t.Lanes()), rows: Local(U32(0))}
}

// setRows makes the lanes past the last row repeat it, so that a ragged edge
// needs no code of its own. The stride never changes.
func (r columnReader) setRows(rows Op, stride reg.Register) {
	last := Word(rows)
	CMPQ(last, r.rows)
	Unless(JEQ, func() {
		MOVQ(last, r.rows)
		DECQ(last)
		IMULQ(stride, last)
		offset := ZeroWord()
		for lane := range r.t.Lanes() {
			capped := Word(offset)
			CapAt(capped, last)
			MOVQ(capped, r.offsets.Offset(8*lane))
			ADDQ(stride, offset)
		}
	})
}

// rowsFrom addresses each lane's row. The offsets of a few rows stay in registers.
func (r columnReader) rowsFrom(at reg.Register) func(i int) Mem {
	offset := func(i int) reg.Register { return Word(r.offsets.Offset(8 * i)) }
	if r.t.IsNEON() {
		var held []reg.Register
		for i := range r.t.Lanes() {
			held = append(held, offset(i))
		}
		offset = func(i int) reg.Register { return held[i] }
	}
	return func(i int) Mem { return Mem{Base: at, Index: offset(i), Scale: 1} }
}

// eachStrip emits a loop over depth columns from the address at, and uses at up.
// use gets each strip's columns, and a free register.
func (r columnReader) eachStrip(at reg.Register, depth Op, pool Pool, use func(columns []Vec, free Vec)) {
	t, left, row := r.t, Word(depth), r.rowsFrom(at)
	if r.isHalf() {
		square := newHalfSquare(t, &pool)
		square.each(at, left, row, use)
		lastColumns(square.strip, square.transpose, t.Lanes(), left, row, pool, use)
		return
	}
	s := newStrip(t, &pool)
	if r.zigzags {
		InSteps(left, 2*t.Lanes(), func() {
			r.twoStrips(at, s, slices.All, pool, use)
			r.twoStrips(at, s, slices.Backward, pool, use)
		})
	}
	if len(s.v) < t.Lanes() {
		InSteps(left, t.Lanes(), func() { r.twoStrips(at, s, slices.All, pool, use) })
	}
	InSteps(left, len(s.v), func() {
		s.loadAll(t.AllLanes(), row)
		use(s.transpose())
		ADDQ(U8(len(s.v)*t.Size), at)
	})
	lastColumns(s, s.transpose, len(s.v), left, row, pool, use)
}

// isHalf reports whether the vectors are halves of the path's.
func (r columnReader) isHalf() bool { return r.t.HalfVectors && r.t.VectorBytes < 4*QuadBytes }

// lastColumns reads what is left, which is fewer than a strip's width.
func lastColumns(s strip, transpose func() ([]Vec, Vec), width int, left reg.Register, row func(i int) Mem, pool Pool, use func(columns []Vec, free Vec)) {
	IfNonzero(left, func() {
		s.loadAll(s.t.FirstLanes(left, reg.K1, &pool), row)
		columns, free := transpose()
		EachCase(left, width-1, func(n int) { use(columns[:n], free) })
	})
}

// eachSquare is the first loop of eachStrip, which takes a vector's worth of columns at a
// time from left. use may take four general registers.
func (r columnReader) eachSquare(at, left reg.Register, pool Pool, use func(columns []Vec, free Vec)) {
	if !r.isHalf() {
		s := newStrip(r.t, &pool)
		InSteps(left, r.t.Lanes(), func() { r.twoStrips(at, s, slices.All, pool, use) })
		return
	}
	rows := []Mem{{Base: at}}
	for i := 1; i < r.t.Lanes(); i++ {
		rows = append(rows, Mem{Base: at, Index: Word(r.offsets.Offset(8 * i)), Scale: 1})
	}
	newHalfSquare(r.t, &pool).each(at, left, func(i int) Mem { return rows[i] }, use)
}

// twoStrips reads a whole vector of each row while its cache line is at hand:
// rows whose stride is a power of two evict each other. What the pool has no
// room for follows after the first strip.
func (r columnReader) twoStrips(at reg.Register, first strip, order func([]Vec) iter.Seq2[int, Vec], pool Pool, use func(columns []Vec, free Vec)) {
	t, row, half := r.t, r.rowsFrom(at), r.t.VectorBytes/2
	early := min(len(first.v), pool.Left())
	second := strip{t, append(pool.TakeN(early), first.v[early:]...), first.spare}
	load := func(s strip, i int, low, high Mem) {
		s.loadLow(i, t.AllLanes(), low)
		s.loadHigh(i, t.AllLanes(), high)
	}
	for i := range order(first.v) {
		lowRow, highRow := first.rowsIn(i)
		low, high := row(lowRow), row(highRow)
		load(first, i, low, high)
		if i < early {
			load(second, i, low.Offset(half), high.Offset(half))
		}
	}
	use(first.transpose())
	ADDQ(U8(half), at)
	for i := early; i < len(second.v); i++ {
		low, high := second.rowsIn(i)
		load(second, i, row(low), row(high))
	}
	use(second.transpose())
	ADDQ(U8(half), at)
}
