package simd

import (
	"cmp"
	"slices"

	. "github.com/mmcloughlin/avo/operand"
)

// An Expression records arithmetic on values, as a formula has it, and finds the
// registers itself. It is emitted for several vectors at once, step by step, so that
// their latencies overlap and each constant is loaded once for all.
type Expression struct {
	Target
	steps []*node
}

// A Value is a vector that an expression has computed, or a constant.
type Value = *node

type node struct {
	// A value is a constant in memory, a register that never changes, or a step.
	constant *Mem
	register Vec
	emit     func(vector int, dst Vec, args []Vec)

	args []Value
	kind stepKind
}

type stepKind int

const (
	plain    stepKind = iota // dst may be one of the arguments
	apart                    // it may not
	fused                    // dst += args[0]·args[1], with args[2] in dst
	negFused                 // the same with -=
	effect                   // there is no result
)

// NewExpression is an empty expression.
func (t Target) NewExpression() *Expression { return &Expression{Target: t} }

func (e *Expression) step(kind stepKind, emit func(vector int, dst Vec, args []Vec), args ...Value) Value {
	v := &node{emit: emit, args: args, kind: kind}
	e.steps = append(e.steps, v)
	return v
}

// Constant is the element at an address, in every lane.
func (e *Expression) Constant(at Mem) Value { return &node{constant: &at} }

// Held is a register that the caller keeps.
func (e *Expression) Held(v Vec) Value { return &node{register: v} }

// Input is what load puts in a register, for each of the vectors.
func (e *Expression) Input(load func(vector int, dst Vec)) Value {
	return e.step(plain, func(vector int, dst Vec, _ []Vec) { load(vector, dst) })
}

// Output hands values to use, which must not change them.
func (e *Expression) Output(use func(vector int, values []Vec), values ...Value) {
	e.step(effect, func(vector int, _ Vec, args []Vec) { use(vector, args) }, values...)
}

// prune drops the steps that lead to no output.
func (e *Expression) prune() {
	needed := map[Value]bool{}
	for _, s := range slices.Backward(e.steps) {
		if needed[s] = needed[s] || s.kind == effect; needed[s] {
			for _, arg := range s.args {
				needed[arg] = true
			}
		}
	}
	e.steps = slices.DeleteFunc(e.steps, func(s Value) bool { return !needed[s] })
}

// Width is how many vectors can be under way at once in so many registers.
func (e *Expression) Width(registers int) int {
	e.prune()
	live, peak, constants := 0, 0, 0
	for i, s := range e.steps {
		if s.kind != effect {
			live++
		}
		live -= len(e.dying(i))
		peak = max(peak, live)
		constants = max(constants, len(s.sharedConstants(e.Target)))
	}
	// One more, for a result that is written before its arguments are free.
	return (registers - constants - 1) / peak
}

// dying is the computed values that step i is the last to read.
func (e *Expression) dying(i int) (values []Value) {
	for _, arg := range e.steps[i].args {
		readLater := slices.ContainsFunc(e.steps[i+1:], func(s Value) bool { return slices.Contains(s.args, arg) })
		if arg.emit != nil && !readLater && !slices.Contains(values, arg) {
			values = append(values, arg)
		}
	}
	return values
}

// sharedConstants is those that get a register during the step. NEON's FMA overwrites
// its addend, so there each vector loads that for itself.
func (s *node) sharedConstants(t Target) (values []Value) {
	for i, arg := range s.args {
		overwritten := s.isFMA() && i == 2 && t.IsNEON()
		if arg.constant != nil && !overwritten && !slices.Contains(values, arg) {
			values = append(values, arg)
		}
	}
	return values
}

func (s *node) isFMA() bool { return s.kind == fused || s.kind == negFused }

// An emission is the state of [Expression.Emit].
type emission struct {
	*Expression
	pool Pool
	free []Vec
	// homes is, for each vector, where the live values are.
	homes []map[Value]Vec
}

// Emit emits the expression for so many vectors, on registers from the pool.
func (e *Expression) Emit(vectors int, pool Pool) {
	e.prune()
	m := emission{Expression: e, pool: pool}
	for range vectors {
		m.homes = append(m.homes, map[Value]Vec{})
	}
	for i, s := range e.steps {
		constants := map[Value]Vec{}
		for _, c := range s.sharedConstants(e.Target) {
			constants[c] = m.take()
			e.Broadcast(constants[c], *c.constant)
		}
		for vector := range vectors {
			m.emitStep(s, vector, constants, e.dying(i))
		}
		for _, c := range s.sharedConstants(e.Target) {
			m.free = append(m.free, constants[c])
		}
	}
}

func (m *emission) take() Vec {
	if len(m.free) == 0 {
		return m.pool.Take()
	}
	v := m.free[len(m.free)-1]
	m.free = m.free[:len(m.free)-1]
	return v
}

func (m *emission) emitStep(s Value, vector int, constants map[Value]Vec, dying []Value) {
	home := m.homes[vector]
	args := make([]Vec, len(s.args))
	for i, arg := range s.args {
		args[i] = cmp.Or(arg.register, constants[arg], home[arg])
	}
	switch {
	case s.isFMA():
		home[s] = m.emitFMA(s, args, dying)
	case s.kind == effect:
		s.emit(vector, nil, args)
	case s.kind == plain && len(dying) > 0:
		home[s] = home[dying[0]]
		s.emit(vector, home[s], args)
	default:
		home[s] = m.take()
		s.emit(vector, home[s], args)
	}
	for _, v := range dying {
		if home[v] != home[s] {
			m.free = append(m.free, home[v])
		}
	}
}

// emitFMA overwrites an argument that is dying, if the target has a form for that.
func (m *emission) emitFMA(s Value, args []Vec, dying []Value) Vec {
	dst := args[2]
	if !slices.Contains(dying, s.args[2]) {
		for i := range 2 {
			if s.kind == fused && !m.IsNEON() && slices.Contains(dying, s.args[i]) {
				m.MulAdd(args[i], args[1-i], args[2])
				return args[i]
			}
		}
		if dst = m.take(); args[2] == nil {
			m.Broadcast(dst, *s.args[2].constant)
		} else {
			m.Move(dst, args[2])
		}
	}
	s.emit(0, dst, args)
	return dst
}
