package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A rowWalker addresses evenly spaced rows with few registers: one base for
// every five rows, which lie 0 to 4 strides from it.
type rowWalker struct {
	bases           []reg.Register
	stride, stride3 reg.Register
}

const rowsPerBase = 5

func walkRows(first, stride reg.Register, rows int) rowWalker {
	w := rowWalker{bases: []reg.Register{first}, stride: stride, stride3: GP64()}
	if rows > 3 {
		LEAQ(Mem{Base: stride, Index: stride, Scale: 2}, w.stride3)
	}
	for i := rowsPerBase; i < rows; i += rowsPerBase {
		base := GP64()
		LEAQ(w.row(i-1), base)
		ADDQ(stride, base)
		w.bases = append(w.bases, base)
	}
	return w
}

func (w rowWalker) row(i int) Mem {
	base := w.bases[i/rowsPerBase]
	switch i %= rowsPerBase; i {
	case 0:
		return Mem{Base: base}
	case 3:
		return Mem{Base: base, Index: w.stride3, Scale: 1}
	default:
		return Mem{Base: base, Index: w.stride, Scale: uint8(i)}
	}
}

func (w rowWalker) advance(bytes Op) {
	for _, base := range w.bases {
		ADDQ(bytes, base)
	}
}
