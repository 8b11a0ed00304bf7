package simd

import (
	"go/constant"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/basin/basin/asm"
)

// A literalPool is the read-only data of one file of assembly. Its symbol is the
// file's own: in a plugin, Go reaches any other through a table, and drops the
// broadcast from an operand that it rewrites for that.
type literalPool struct {
	data   *ir.Global
	places map[Constant]Mem
	window *Mem
}

// literals is that of the file being emitted.
var literals *literalPool

func newLiteralPool() *literalPool {
	data := ir.NewStaticGlobal("literals")
	data.Attributes = attr.RODATA | attr.NOPTR
	return &literalPool{data: data, places: map[Constant]Mem{}}
}

// add appends copies of each value, and returns where they start.
func (p *literalPool) add(copies int, values ...Constant) Mem {
	if p.data.Size%values[0].Bytes() != 0 {
		p.data.Append(U32(0))
	}
	start := p.data.Base().Offset(p.data.Size)
	for _, value := range values {
		for range copies {
			p.data.Append(value)
		}
	}
	return start
}

func isLiteral(m Mem) bool { return m.Symbol == literals.data.Symbol }

// Bits is the address of an element with these bits.
func (t Target) Bits(bits uint64) Mem {
	value := ByElement[Constant](t, U32(bits), U64(bits))
	if _, ok := literals.places[value]; !ok {
		copies := 1
		if t.IsNEON() {
			copies = asm.Paths[asm.NEON].VectorBytes / t.Size // a plain load is its cheapest broadcast
		}
		literals.places[value] = literals.add(copies, value)
	}
	return literals.places[value]
}

// Number is the address of x, rounded to the element type.
func (t Target) Number(x float64) Mem {
	return t.Bits(ByElement(t, uint64(math.Float32bits(float32(x))), math.Float64bits(x)))
}

// SignBit is the address of -0.
func (t Target) SignBit() Mem { return t.Bits(1 << (8*t.Size - 1)) }

// Words is the address of an array of 32-bit integers.
func Words(words []uint32) Mem {
	values := make([]Constant, len(words))
	for i, word := range words {
		values[i] = U32(word)
	}
	return literals.add(1, values...)
}

// exactNumber rounds a Go constant once, as the compiler does.
func (t Target) exactNumber(value constant.Value) Mem {
	single, _ := constant.Float32Val(value)
	double, _ := constant.Float64Val(value)
	return t.Number(ByElement(t, float64(single), double))
}

// onesThenZeros is 32 bytes of each. AVX2 slides a window over them for its masks.
func onesThenZeros() Mem {
	if literals.window == nil {
		window := literals.add(4, U64(math.MaxUint64), U64(0))
		literals.window = &window
	}
	return *literals.window
}
