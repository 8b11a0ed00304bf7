package arm64

import (
	"fmt"

	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
)

const vectorBytes = 16

// An access is a load or a store of a vector.
type access struct {
	opcode        string
	at            Mem
	vector, bytes int
}

func accessOf(i *ir.Instruction) access {
	return access{i.Opcode, i.Operands[0].(Mem), int(i.Operands[1].(U8)), int(i.Operands[2].(U8))}
}

func (l *lowering) vector(i *ir.Instruction) {
	switch i.Opcode {
	case opWord:
		l.word(uint32(i.Operands[0].(U32)))
	case opLowWord:
		l.emit("VMOV", fmt.Sprintf("V%d.D[0]", i.Operands[0]), l.operand(i.Operands[1]))
	case opBroadcast:
		a := accessOf(i)
		l.emit("VLD1R", "("+l.pointer(a.at, temporary)+")", fmt.Sprintf("[V%d.%s%d]", a.vector, a.sizeLetter(), vectorBytes/a.bytes))
	case opLoadFirst, opStoreFirst:
		l.laneByLane(accessOf(i), i.Operands[3])
	default:
		l.loadOrStore(accessOf(i))
	}
}

// word prints what an independent decoder makes of it alongside.
func (l *lowering) word(bits uint32) {
	meaning, err := disassemble(bits)
	if err != nil {
		l.err = err
	}
	l.emit("WORD", fmt.Sprintf("$0x%08x // %s", bits, meaning))
}

func (a access) sizeLetter() string { return map[int]string{4: "S", 8: "D", 16: "Q"}[a.bytes] }

// transfer emits a load or a store, whose operands differ only in their order.
func (l *lowering) transfer(a access, load, store, memory, registers string) {
	if a.opcode == opLoad || a.opcode == opLoadFirst {
		l.emit(load, memory, registers)
	} else {
		l.emit(store, registers, memory)
	}
}

// loadOrStore takes in the access of the next vector, and then an advance of the
// pointer, where these follow at once.
func (l *lowering) loadOrStore(a access) {
	load, store, registers := "FMOV"+a.sizeLetter(), "FMOV"+a.sizeLetter(), fmt.Sprintf("F%d", a.vector)
	switch indexed := a.at.Index != nil && a.at.Scale == 1 && a.at.Disp == 0; {
	case l.nextPairsWith(a):
		second := accessOf(l.next()).vector
		load, store, registers = "FLDPQ", "FSTPQ", fmt.Sprintf("(F%d, F%d)", a.vector, second)
		l.skip()
		if second == a.vector+1 && l.transferList(a) {
			return
		}
	case indexed && a.bytes < vectorBytes:
		l.transfer(a, load, store, fmt.Sprintf("(%s)(%s)", general(a.at.Base), general(a.at.Index)), registers)
		return
	case indexed:
		op := map[string]Opcode{opLoad: loadIndexed, opStore: storeIndexed}[a.opcode]
		l.word(op.encode(0, 0, a.vector, index(a.at.Base), index(a.at.Index)))
		return
	}
	const reach = 240
	if step, ok := valueOf(l.nextAdvance(a)); ok && 0 < step && step <= reach && step%int64(a.bytes) == 0 {
		l.transfer(a, load+".P", store+".P", fmt.Sprintf("%d(%s)", step, general(a.at.Base)), registers)
		l.skip()
		return
	}
	l.transfer(a, load, store, l.memory(a.at), registers)
}

func (l *lowering) nextPairsWith(a access) bool {
	const reach = 1008 - firstLocal
	if l.next().Opcode != a.opcode || a.bytes != vectorBytes || a.at.Disp%vectorBytes != 0 || a.at.Disp < 0 || a.at.Disp > reach {
		return false
	}
	b := accessOf(l.next())
	return b.at == a.at.Offset(vectorBytes) && b.bytes == a.bytes && b.vector != a.vector
}

// nextAdvance is what the next instruction adds to the access's pointer, or nil.
func (l *lowering) nextAdvance(a access) Op {
	add := l.next()
	if add.Opcode != "ADDQ" || len(l.readers[add]) > 0 || a.at != (Mem{Base: a.at.Base}) || add.Operands[1] != a.at.Base {
		return nil
	}
	return add.Operands[0]
}

// transferList moves two consecutive registers and advances the pointer, if that comes
// next. Unlike a pair, a list can advance it by a register.
func (l *lowering) transferList(a access) bool {
	step := l.nextAdvance(a)
	var memory string
	switch n, _ := valueOf(step); {
	case n == 2*vectorBytes:
		memory = fmt.Sprintf("%d(%s)", n, general(a.at.Base))
	case IsRegister(step):
		memory = fmt.Sprintf("(%s)(%s)", general(a.at.Base), l.operand(step))
	default:
		return false
	}
	l.transfer(a, "VLD1.P", "VST1.P", memory, fmt.Sprintf("[V%d.B16, V%d.B16]", a.vector, a.vector+1))
	l.skip()
	return true
}

// laneByLane leaves the flags alone, as a masked move does.
func (l *lowering) laneByLane(a access, count Op) {
	l.labels++
	done := fmt.Sprintf("lanes_done_%d", l.labels)
	left := l.register(count, secondTemporary)
	l.setPointer(a.at, temporary)
	for lane := range vectorBytes / a.bytes {
		if lane > 0 {
			l.emit("SUB", "$1", left)
		}
		l.emit("CBZ", left, done)
		l.transfer(a, "VLD1.P", "VST1.P", fmt.Sprintf("%d(%s)", a.bytes, temporary), fmt.Sprintf("V%d.%s[%d]", a.vector, a.sizeLetter(), lane))
	}
	l.out = append(l.out, ir.Label(done))
}
