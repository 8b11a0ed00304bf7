package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/basin/basin/asm"
	. "github.com/basin/basin/gen/simd"
)

// An entryPower is a matvec.Power, with the registers that it works in.
type entryPower struct {
	Target
	exponent      int
	entry, square Vec
}

// forEachPower gives each value of the parameter power a loop of its own, in float64.
func forEachPower(body func(rows rowLoop, p entryPower)) func(Target) {
	return func(t Target) {
		pool, wide := t.Vectors(), t.Of(Float64)
		entry, square := pool.Take(), pool.Take()
		rows := newRowLoop(wide, t, &pool)
		EachCase(LoadArg("power"), Integer("matvec.Largest"), func(exponent int) {
			body(rows, entryPower{wide, exponent, entry, square})
		})
	}
}

// take is matvec.Power.take, for a column of row r.
func (p entryPower) take(total Vec, g rowGroup, r int, j column) {
	j.mask.LoadWidened(p.entry, g.entry(r, j))
	switch p.exponent {
	case 1:
		p.Abs(p.entry, p.entry)
		p.Add(total, total, p.entry)
	case 2:
		p.AddProduct(total, p.entry, p.entry)
	case 3:
		p.Mul(p.square, p.entry, p.entry)
		p.Abs(p.entry, p.entry)
		p.AddProduct(total, p.square, p.entry)
	case 4:
		p.Mul(p.square, p.entry, p.entry)
		p.AddProduct(total, p.square, p.square)
	default:
		p.Abs(p.entry, p.entry)
		p.Max(total, total, p.entry)
	}
}

func rowPowersKernel(rows rowLoop, p entryPower) {
	rows.eachGroup(func(g rowGroup) {
		if p.exponent == Integer("matvec.Largest") {
			g.takeLargest(p)
			return
		}
		g.addToT(g.sumRows(func(sums []Vec, j column) {
			for r, sum := range sums {
				p.take(sum, g, r, j)
			}
		}), nil, p.entry)
	})
}

func (g rowGroup) takeLargest(p entryPower) {
	var rows []Partials
	for r := range g.rows {
		rows = append(rows, g.NewPartials(asm.LineBytes, Target.Max, p.entry, &g.pool))
		rows[r].Start(g.Number(0))
	}
	g.eachColumn(func(j column) {
		for r, row := range rows {
			row.Update(j.part, g.AllLanes(), func(largest Vec) { p.take(largest, g, r, j) })
		}
	})
	for r, row := range rows {
		row.FoldInto(g.t.Offset(r * g.Size))
	}
}

// columnPowersKernel reads and writes t in whole cache lines.
func columnPowersKernel(rows rowLoop, p entryPower) {
	totals := LoadArg("t")
	rows.eachGroup(func(g rowGroup) {
		total := g.pool.Take()
		g.eachColumn(func(j column) {
			g.Load(total, j.in(g.Target, totals))
			for r := range g.rows {
				p.take(total, g, r, j)
			}
			g.Store(j.in(g.Target, totals), total)
		})
	})
}

// raiseRatiosKernel takes the logarithms in one loop and their exponentials in another. Each is a
// long chain of steps, and alone leaves registers for enough vectors to hide its latency.
func raiseRatiosKernel(t Target) {
	t = t.Of(Float64)
	mapWidely(t, func(m maths, x Value) Value {
		ratio := m.Min(m.Literal(1), m.Mul(m.Abs(x), m.Constant(Arg("inverse"))))
		return m.log(m.Max(m.Constant(t.Named("matvec.leastRatio")), ratio))
	})
	mapWidely(t, func(m maths, log Value) Value { return m.exp(m.Mul(log, m.Constant(Arg("exponent")))) })
}

// mapWidely applies f to the n elements of x, with as many vectors under way as fit.
func mapWidely(t Target, f func(m maths, x Value) Value) {
	pool, m, x, left := t.Vectors(), maths{t.NewExpression()}, LoadArg("x"), LoadArg("n")
	sweep := m.NewSweep()
	sweep.Write(x, f(m, sweep.Read(x)))
	vectors := m.Width(pool.Left())
	sweep.Slot = Slot{Mask: t.AllLanes(), Offset: ZeroWord()}
	InSteps(left, vectors*t.Lanes(), func() {
		m.Emit(vectors, pool)
		ADDQ(U32(vectors*t.VectorBytes), x)
	})
	t.EachVector(left, &pool, func(s Slot) {
		sweep.Slot = s
		m.Emit(1, pool)
	})
}

// log is scalar.Log, for a finite x.
func (m maths) log(x Value) Value {
	fraction, exponent := m.frexp(x)
	s := m.Div(m.Sub(fraction, m.Literal(1)), m.Add(fraction, m.Literal(1)))
	var series []Mem
	for odd := 1.0; odd <= 21; odd += 2 {
		series = append(series, m.Number(2/odd))
	}
	return m.FMA(exponent, m.Literal(math.Ln2), m.Mul(s, m.Polynomial(series, m.Mul(s, s))))
}
