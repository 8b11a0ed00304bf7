package arm64

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// x86's general registers become R0 to R15. R18 is the system's, and R27 to R30 are Go's.
const (
	temporary, secondTemporary = "R16", "R17"
	literalBase                = "R26"
)

// sumRegisters keep sums of a base and an index, since arm64 cannot add an offset too.
var sumRegisters = []string{"R19", "R20", "R21", "R22", "R23", "R24", "R25"}

// firstLocal is where locals start: past the link register, at a multiple of 16.
const firstLocal = 16

// A lowering rewrites one function.
type lowering struct {
	left []ir.Node // what is still to be read
	out  []ir.Node
	// readers is the instructions that read the flags which each one sets.
	readers map[*ir.Instruction][]*ir.Instruction
	sums    []indexedSum
	labels  int
	err     error
}

// Lower replaces the instructions of a function, whose registers have been allocated,
// by arm64's. It fails on any instruction, or use of the flags, that it does not know.
func Lower(f *ir.Function) error {
	readers, err := flagReaders(f.Nodes)
	if err != nil {
		return err
	}
	l := lowering{left: f.Nodes, readers: readers}
	l.loadLiteralBase(f)
	for len(l.left) > 0 && l.err == nil {
		node := l.left[0]
		l.left = l.left[1:]
		switch node := node.(type) {
		case *ir.Instruction:
			l.instruction(node)
			l.forgetSumsOf(node.OutputRegisters()...)
		case ir.Label:
			l.out, l.sums = append(l.out, node), nil
		default:
			l.out = append(l.out, node)
		}
	}
	f.Nodes, f.ISA = l.out, nil
	if f.LocalSize > 0 {
		f.LocalSize += firstLocal - 8
	}
	return l.err
}

func (l *lowering) instruction(i *ir.Instruction) {
	if strings.HasPrefix(i.Opcode, opWord) {
		l.vector(i)
	} else {
		l.scalar(i)
	}
}

func (l *lowering) unknown(i *ir.Instruction) {
	var operands []string
	for _, operand := range i.Operands {
		operands = append(operands, operand.Asm())
	}
	l.err = fmt.Errorf("arm64 has no lowering of %s %s", i.Opcode, strings.Join(operands, ", "))
}

// text is an operand in the syntax of Go's arm64 assembler.
type text string

func (t text) Asm() string { return string(t) }

func (l *lowering) emit(opcode string, operands ...string) {
	i := &ir.Instruction{Opcode: opcode}
	for _, operand := range operands {
		i.Operands = append(i.Operands, text(operand))
	}
	l.out = append(l.out, i)
}

// next is the instruction that follows at once, or one with no opcode.
func (l *lowering) next() *ir.Instruction {
	if len(l.left) > 0 {
		if i, ok := l.left[0].(*ir.Instruction); ok {
			return i
		}
	}
	return &ir.Instruction{}
}

// skip drops the next instruction, which another has absorbed.
func (l *lowering) skip() {
	l.forgetSumsOf(l.next().OutputRegisters()...)
	l.left = l.left[1:]
}

func index(r reg.Register) int { return int(reg.ToPhysical(r).PhysicalIndex()) }

func general(r reg.Register) string { return fmt.Sprintf("R%d", index(r)) }

func immediate(n int64) string { return fmt.Sprintf("$%d", n) }

// valueOf is an immediate as x86 extends it.
func valueOf(op Op) (value int64, ok bool) {
	switch c := op.(type) {
	case U8:
		return int64(c), true
	case I8:
		return int64(c), true
	case U32:
		return int64(int32(c)), true
	case I32:
		return int64(c), true
	case U64:
		return int64(c), true
	}
	return 0, false
}

func (l *lowering) loadLiteralBase(f *ir.Function) {
	for _, i := range f.Instructions() {
		for _, operand := range i.Operands {
			if m, ok := operand.(Mem); ok && m.Symbol.Static {
				l.emit("MOVD", "$"+m.Symbol.String()+"(SB)", literalBase)
				return
			}
		}
	}
}

// An indexedSum is a register that holds base + index·scale.
type indexedSum struct {
	base, index int
	scale       uint8
	register    string
}

func (l *lowering) forgetSumsOf(changed ...reg.Register) {
	for _, r := range changed {
		l.sums = slices.DeleteFunc(l.sums, func(s indexedSum) bool { return s.base == index(r) || s.index == index(r) })
	}
}

func (l *lowering) findSum(m Mem) int {
	return slices.IndexFunc(l.sums, func(s indexedSum) bool {
		return s.base == index(m.Base) && s.index == index(m.Index) && s.scale == m.Scale
	})
}

// sum is the register that holds m without its offset. The oldest sum makes way.
func (l *lowering) sum(m Mem) string {
	if at := l.findSum(m); at >= 0 {
		return l.sums[at].register
	}
	if len(l.sums) == len(sumRegisters) {
		l.sums = l.sums[1:]
	}
	free := sumRegisters[slices.IndexFunc(sumRegisters, func(r string) bool {
		return !slices.ContainsFunc(l.sums, func(s indexedSum) bool { return s.register == r })
	})]
	l.emit("ADD", scaledIndex(m), general(m.Base), free)
	l.sums = append(l.sums, indexedSum{index(m.Base), index(m.Index), m.Scale, free})
	return free
}

func scaledIndex(m Mem) string {
	return general(m.Index) + map[uint8]string{2: "<<1", 4: "<<2", 8: "<<3"}[m.Scale]
}

func isParameter(m Mem) bool { return m.Base == reg.FramePointer }

// split is m as a register and an offset. Only a parameter takes the temporary.
func (l *lowering) split(m Mem) (base string, offset int) {
	switch {
	case m.Index != nil:
		return l.sum(m), m.Disp
	case isParameter(m):
		l.emit("MOVD", "$"+m.Asm(), temporary)
		return temporary, 0
	case m.Base == reg.StackPointer:
		return "RSP", firstLocal + m.Disp
	case m.Symbol.Static:
		return literalBase, m.Disp
	}
	return general(m.Base), m.Disp
}

// memory is m as an operand. The assembler mends an offset that is out of range.
func (l *lowering) memory(m Mem) string {
	if isParameter(m) {
		return m.Asm()
	}
	base, offset := l.split(m)
	return fmt.Sprintf("%d(%s)", offset, base)
}

// pointer is a register that holds the address m: dst, unless another does already.
func (l *lowering) pointer(m Mem, dst string) string {
	base, offset := l.split(m)
	if offset == 0 {
		return base
	}
	l.emit("ADD", immediate(int64(offset)), base, dst)
	return dst
}

// setPointer puts the address m in dst.
func (l *lowering) setPointer(m Mem, dst string) {
	if m.Index != nil && m.Disp == 0 {
		l.emit("ADD", scaledIndex(m), general(m.Base), dst)
	} else if held := l.pointer(m, dst); held != dst {
		l.emit("MOVD", held, dst)
	}
}
