package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// A halfSquare is a square of AVX-512's half vectors. It is loaded and transposed two to a
// register, in five eighths of the instructions that two strips would take.
type halfSquare struct {
	strip         // of whole vectors: register i has rows i and i+side
	extra  []Vec  // for the other columns
	orders [2]Vec // of the last exchange
}

func newHalfSquare(half Target, pool *Pool) halfSquare {
	t := half
	t.VectorBytes *= 2
	take := func(n int) []Vec {
		vectors := pool.TakeN(n)
		for i, v := range vectors {
			vectors[i] = t.View(v)
		}
		return vectors
	}
	side := half.Lanes() / 2
	s := halfSquare{strip{t, take(side), take(1)[0]}, take(side), [2]Vec(take(2))}
	for parity, order := range s.orders {
		t.Load(order, Words(s.order(parity)))
	}
	return s
}

// order picks two columns, a quad apart, from two registers. Each quad of those has two
// adjacent columns of half a side of rows, and parity says which.
func (s halfSquare) order(parity int) []uint32 {
	var words []uint32
	side, wordsEach := s.side(), s.t.Size/4
	for lane := range s.t.Lanes() {
		later, row := lane/(2*side), lane%(2*side)
		register, quad := row%side/(side/2), row/side*2+later
		element := register*s.t.Lanes() + quad*side + row%(side/2)*2 + parity
		for word := range wordsEach {
			words = append(words, uint32(element*wordsEach+word))
		}
	}
	return words
}

// each emits a loop over the whole squares in left columns, and moves at past them.
func (s halfSquare) each(at, left reg.Register, row func(i int) Mem, use func(columns []Vec, free Vec)) {
	InSteps(left, 2*len(s.v), func() {
		s.loadAll(s.t.AllLanes(), row)
		use(s.transpose())
		ADDQ(U8(s.t.VectorBytes/2), at)
	})
}

// transpose returns the columns, and a register that is then free.
func (s halfSquare) transpose() (columns []Vec, free Vec) {
	t, v, spare := s.t, slices.Clone(s.v), s.spare
	pairs := len(v) / 2
	for i := 0; t.Single() && i < len(v); i += 2 {
		t.LowHalves(spare, v[i], v[i+1])
		t.HighHalves(v[i+1], v[i], v[i+1])
		v[i], spare = spare, v[i]
	}
	columns = make([]Vec, 2*len(v))
	for pair := range pairs {
		a, b := v[pair], v[pair+pairs]
		both, later := []Vec{s.extra[2*pair], a}, []Vec{s.extra[2*pair+1], b}
		t.Move(both[0], a)
		for parity, order := range s.orders {
			VPERMT2PS(b, order, both[parity])
			VEXTRACTF64X4(U8(1), both[parity], t.Half(later[parity]))
			columns[2*pair+parity], columns[2*pair+parity+len(v)] = t.Half(both[parity]), t.Half(later[parity])
		}
	}
	return columns, t.Half(spare)
}
