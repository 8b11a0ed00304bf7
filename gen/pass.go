package main

import (
	"math"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "vecmath", Name: "pass", Kernels: []Kernel{
		{Name: "pass", Params: "f int, over *pass[T], states *rowState[T]", Body: passKernel},
	}})
}

// passKernel has a loop over rows and columns for each of passFormulas.
func passKernel(t Target) {
	formulas := map[int]func(p *pass){}
	for name, record := range passFormulas {
		formulas[Integer("vecmath."+name)] = record
	}
	EachCase(LoadArg("f"), len(formulas), func(f int) {
		p := newPass(t)
		formulas[f](p)
		if p.columnSums == nil {
			p.emitLoops()
		} else {
			p.emitColumnLoops()
		}
	})
}

// A pass is a formula as it is recorded: what it reads of vecmath's pass and
// rowState, and what it computes for each element.
type pass struct {
	maths
	sweep    *Sweep
	pool     Pool
	spare    Vec
	args     Struct
	operands []passOperand
	// state is the address of the row's, or nil if the formula has no use for it.
	state reg.Register

	beforeRow, afterRow []func()
	partials            []Partials
	columnSums          []columnSum
}

// A columnSum holds a vector of the one row of an operand, which may be nil.
type columnSum struct {
	name string
	sum  Vec
}

type passOperand struct {
	name string
	row  reg.Register
}

func newPass(t Target) *pass {
	p := &pass{maths: maths{t.NewExpression()}, pool: t.Vectors(), args: StructArg("over")}
	p.sweep, p.spare = p.NewSweep(), p.pool.Take()
	return p
}

// row is the address of an operand's current row.
func (p *pass) row(name string) reg.Register {
	if i := slices.IndexFunc(p.operands, func(o passOperand) bool { return o.name == name }); i >= 0 {
		return p.operands[i].row
	}
	p.operands = append(p.operands, passOperand{name, Word(p.first(name))})
	return p.row(name)
}

func (p *pass) first(name string) Mem { return p.args.Inner(name).At("first") }

func (p *pass) read(name string) Value { return p.sweep.Read(p.row(name)) }

// readOr is absent for an operand that is nil.
func (p *pass) readOr(name string, absent Mem) Value {
	row := p.row(name)
	return p.Input(func(vector int, dst Vec) {
		TESTQ(row, row)
		Either(JNE, func() { p.sweep.Load(dst, p.sweep.At(row, vector)) }, func() { p.Broadcast(dst, absent) })
	})
}

func (p *pass) write(v Value) { p.sweep.Write(p.row("out"), v) }

func (p *pass) stateField(name string) Mem {
	if p.state == nil {
		p.state = LoadArg("states")
	}
	return StructLike("states", p.state).At(name)
}

// held is a constant that keeps a register, for a loop too short to hide its broadcast.
func (p *pass) held(at Mem) Value { return p.Held(p.pool.TakeBroadcast(at)) }

// ofRow is a field of the row's state.
func (p *pass) ofRow(name string) Value {
	v, at := p.pool.Take(), p.stateField(name)
	p.beforeRow = append(p.beforeRow, func() { p.Broadcast(v, at) })
	return p.Held(v)
}

// reduceInto folds what update makes of values, along the row, into a field of its state.
func (p *pass) reduceInto(name string, combine func(t Target, dst, a Vec, b Op), start float64,
	update func(partial Vec, values []Vec), values ...Value,
) {
	partials, at := p.NewPartials(Integer("vecmath.rowPartialBytes"), combine, p.spare, &p.pool), p.stateField(name)
	p.partials = append(p.partials, partials)
	p.beforeRow = append(p.beforeRow, func() { partials.Start(p.Number(start)) })
	p.afterRow = append(p.afterRow, func() { partials.FoldInto(at) })
	p.Output(func(vector int, values []Vec) {
		partials.Update(vector, p.sweep.Mask, func(partial Vec) { update(partial, values) })
	}, values...)
}

func (p *pass) sum(v Value) {
	p.reduceInto("total", Target.Add, 0, func(sum Vec, v []Vec) { p.Target.Add(sum, sum, v[0]) }, v)
}

func (p *pass) sumProducts(name string, a, b Value) {
	p.reduceInto(name, Target.Add, 0, func(sum Vec, v []Vec) { p.AddProduct(sum, v[0], v[1]) }, a, b)
}

func (p *pass) largest(v Value) {
	p.reduceInto("total", Target.Max, math.Inf(-1), func(most Vec, v []Vec) { p.Target.Max(most, most, v[0]) }, v)
}

// sumDown lets update add values to an operand, row after row.
func (p *pass) sumDown(name string, update func(sum Vec, values []Vec), values ...Value) {
	sum := p.pool.Take()
	p.columnSums = append(p.columnSums, columnSum{name, sum})
	p.Output(func(_ int, values []Vec) { update(sum, values) }, values...)
}

func (p *pass) emitLoops() {
	tail := p.TailOf(p.args.At("cols"), &p.pool)
	p.eachRow(func() { p.sweep.Loop(p.args.At("cols"), tail, p.pool, p.partials...) })
}

// emitColumnLoops keeps the column sums in registers, since a masked load waits long for a store.
func (p *pass) emitColumnLoops() {
	p.EachVector(Word(p.args.At("cols")), &p.pool, func(s Slot) {
		p.sweep.Slot = s
		for _, o := range p.operands {
			MOVQ(p.first(o.name), o.row)
		}
		MOVQ(Arg("states"), p.state)
		eachSum := func(move func(sum Vec, at Mem)) {
			for _, c := range p.columnSums {
				row := Word(p.first(c.name))
				IfNonzero(row, func() { move(c.sum, s.In(row)) })
			}
		}
		eachSum(s.Load)
		p.eachRow(func() { p.Emit(1, p.pool) })
		eachSum(func(sum Vec, at Mem) { s.Store(at, sum) })
	})
}

func (p *pass) eachRow(body func()) {
	Repeat(Word(p.args.At("rows")), func() {
		Sequence(p.beforeRow).Emit()
		body()
		Sequence(p.afterRow).Emit()
		for _, o := range p.operands {
			ADDQ(p.args.Inner(o.name).At("strideBytes"), o.row)
		}
		if p.state != nil {
			ADDQ(U8(Integer("vecmath.rowStateFields")*p.Size), p.state)
		}
	})
}
