package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// A rowWalker addresses evenly spaced rows. x86 has few registers, and takes one base
// for every five rows, which lie 0 to 4 strides from it. NEON has one for each,
// and one offset that moves them all.
type rowWalker struct {
	bases           []reg.Register
	rowsPerBase     int
	stride, stride3 reg.Register
	offset          reg.Register
}

func walkRows(t Target, first, stride reg.Register, rows int) rowWalker {
	w := rowWalker{bases: []reg.Register{first}, rowsPerBase: 5, stride: stride, stride3: GP64()}
	if t.IsNEON() {
		w.rowsPerBase, w.offset = 1, ZeroWord()
	} else if rows > 3 {
		LEAQ(Mem{Base: stride, Index: stride, Scale: 2}, w.stride3)
	}
	for i := w.rowsPerBase; i < rows; i += w.rowsPerBase {
		base := GP64()
		if t.IsNEON() {
			LEAQ(Mem{Base: w.bases[i-1], Index: stride, Scale: 1}, base)
		} else {
			LEAQ(w.row(i-1), base)
			ADDQ(stride, base)
		}
		w.bases = append(w.bases, base)
	}
	return w
}

func (w rowWalker) row(i int) Mem {
	base := w.bases[i/w.rowsPerBase]
	switch i %= w.rowsPerBase; i {
	case 0:
		if w.offset != nil {
			return Mem{Base: base, Index: w.offset, Scale: 1}
		}
		return Mem{Base: base}
	case 3:
		return Mem{Base: base, Index: w.stride3, Scale: 1}
	default:
		return Mem{Base: base, Index: w.stride, Scale: uint8(i)}
	}
}

func (w rowWalker) advance(bytes Op) {
	if w.offset != nil {
		ADDQ(bytes, w.offset)
		return
	}
	for _, base := range w.bases {
		ADDQ(bytes, base)
	}
}
