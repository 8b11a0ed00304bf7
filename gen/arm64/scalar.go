package arm64

import (
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// arithmetic is x86's "dst op= src", without and with the flags.
var arithmetic = map[string][2]string{
	"ADDQ": {"ADD", "ADDS"}, "SUBQ": {"SUB", "SUBS"}, "ANDQ": {"AND", "ANDS"}, "ORQ": {"ORR"},
	"IMULQ": {"MUL"}, "SHLQ": {"LSL"}, "SHRQ": {"LSR"},
}

func (l *lowering) scalar(i *ir.Instruction) {
	o := i.Operands
	if name, reads := condition(i); reads {
		l.conditional(i, conditions[name])
		return
	}
	switch _, isArithmetic := arithmetic[i.Opcode]; {
	case isArithmetic && len(o) == 2:
		l.update(i, i.Opcode, o[0], o[1])
	case i.Opcode == "DECQ":
		l.update(i, "SUBQ", U8(1), o[0])
	case i.Opcode == "CMPQ" || i.Opcode == "TESTQ" || i.Opcode == "CMPB" && IsMem(o[0]):
		l.compare(i)
	default:
		l.move(i)
	}
}

// move lowers what neither sets nor reads the flags.
func (l *lowering) move(i *ir.Instruction) {
	switch o := i.Operands; {
	case i.Opcode == "RET":
		l.emit("RET")
	case i.Opcode == "JMP":
		l.emit("B", o[0].Asm())
	case i.Opcode == "MOVQ" && IsMem(o[1]):
		l.emit("MOVD", l.register(o[0], secondTemporary), l.memory(o[1].(Mem)))
	case i.Opcode == "MOVQ" && IsR64(o[1]):
		l.emit("MOVD", l.operand(o[0]), l.operand(o[1]))
	case i.Opcode == "MOVBQZX":
		l.emit("MOVBU", l.operand(o[0]), l.operand(o[1]))
	case i.Opcode == "XORL" && o[0] == o[1]:
		l.emit("MOVD", "ZR", l.operand(o[1]))
	case i.Opcode == "LEAQ":
		l.setPointer(o[0].(Mem), l.operand(o[1]))
	case i.Opcode == "PREFETCHT0":
		l.emit("PRFM", "("+l.pointer(o[0].(Mem), temporary)+")", "PLDL1KEEP")
	case i.Opcode == "PREFETCHT1":
		l.emit("PRFM", "("+l.pointer(o[0].(Mem), temporary)+")", "PLDL2KEEP")
	default:
		l.unknown(i)
	}
}

func (l *lowering) operand(op Op) string {
	if n, ok := valueOf(op); ok {
		return immediate(n)
	}
	if m, ok := op.(Mem); ok {
		return l.memory(m)
	}
	return general(op.(reg.Register))
}

// register holds op's value: it is op, or spare loaded from it.
func (l *lowering) register(op Op, spare string) string {
	if IsRegister(op) {
		return l.operand(op)
	}
	l.emit("MOVD", l.operand(op), spare)
	return spare
}

// source is op as a register or an immediate.
func (l *lowering) source(op Op) string {
	if IsMem(op) {
		return l.register(op, secondTemporary)
	}
	return l.operand(op)
}

func (l *lowering) update(i *ir.Instruction, opcode string, src, dst Op) {
	forms, flagged := arithmetic[opcode], len(l.readers[i]) > 0
	from, to := l.source(src), l.register(dst, temporary)
	switch {
	case !flagged:
		l.emit(forms[0], from, to)
	case forms[1] != "":
		l.emit(forms[1], from, to)
	default:
		l.emit(forms[0], from, to)
		l.emit("TST", to, to)
	}
	if m, ok := dst.(Mem); ok {
		l.emit("MOVD", to, l.memory(m))
	}
}

func (l *lowering) compare(i *ir.Instruction) {
	a, b := i.Operands[0], i.Operands[1]
	left := temporary
	if i.Opcode == "CMPB" {
		l.emit("MOVB", l.operand(a), left)
	} else {
		left = l.register(a, temporary)
	}
	n, isNumber := valueOf(b)
	withZero := i.Opcode == "TESTQ" && a == b || i.Opcode != "TESTQ" && isNumber && n == 0
	if withZero && l.branchOnZero(i, left) {
		return
	}
	if i.Opcode == "TESTQ" {
		l.emit("TST", l.source(b), left)
	} else {
		l.emit("CMP", l.source(b), left)
	}
}

// branchOnZero joins a comparison with 0 to the branch that follows, if it can.
func (l *lowering) branchOnZero(comparison *ir.Instruction, value string) bool {
	branch := l.next()
	name, _ := condition(branch)
	opcode := map[string]string{"EQ": "CBZ", "NE": "CBNZ"}[conditions[name]]
	if !branch.IsConditional || opcode == "" || len(l.readers[comparison]) != 1 {
		return false
	}
	l.emit(opcode, value, branch.Operands[0].Asm())
	l.skip()
	return true
}

func (l *lowering) conditional(i *ir.Instruction, when string) {
	if i.IsConditional {
		l.emit("B"+when, i.Operands[0].Asm())
		return
	}
	dst := l.operand(i.Operands[1])
	l.emit("CSEL", when, l.register(i.Operands[0], temporary), dst, dst)
}
