package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

func init() {
	register(File{Package: "lanenet", Name: "softmax", Kernels: []Kernel{
		{Name: "softmax", Params: "logits *T, stride, rows int, classes, peaks, totals *T, vectors int", Body: softmaxKernel},
	}})
}

// outputRows is a row for each of a network's outputs, with a column for each example.
type outputRows struct {
	Target
	first, count, stride Op // the stride is in bytes
}

// each emits a loop over the rows. at addresses vector e of one.
func (o outputRows) each(body func(at func(e int) Mem)) {
	row := Word(o.first)
	Repeat(Word(o.count), func() {
		body(func(e int) Mem { return Mem{Base: row, Disp: e * o.VectorBytes} })
		ADDQ(o.stride, row)
	})
}

// scale multiplies the e'th vector of every row by factors[e].
func (o outputRows) scale(factors []Vec, spare Vec) {
	o.each(func(at func(int) Mem) {
		for e, factor := range factors {
			o.Mul(spare, factor, at(e))
			o.Store(at(e), spare)
		}
	})
}

// outputRows is those of the last layer, where the walk must be.
func (w laneWalk) outputRows() outputRows {
	return outputRows{w.Target, w.layer.At("Out"), w.layer.At("Units"), U32(w.row())}
}

// targets points to the tile's first row of them.
func (w laneWalk) targets() reg.Register {
	y := Word(w.rule.At("TargetsAt"))
	ADDQ(w.tile, y)
	return y
}

// withImportances runs body on the tile's importances, if there are any, and moves on to the next tile's.
func (w laneWalk) withImportances(body func(first Mem)) {
	importances := LoadArg("importances")
	IfNonzero(importances, func() {
		body(Mem{Base: importances})
		ADDQ(U32(w.row()), Arg("importances"))
	})
}

// withTargets emits body for the tile's rows of them.
func (w laneWalk) withTargets(body func(y cells)) {
	eitherCells(w.Target, w.targets(), w.rule.At("Shared"), body)
}

// loneResiduals turns a network's one output into its residuals or, under the hinge, its slopes.
func (w laneWalk) loneResiduals(b unitBlock) {
	w.withTargets(func(y cells) {
		CMPQ(w.rule.At("Loss"), U8(Integer("lanenet.Hinge")))
		Either(JEQ, func() { w.hingeSlopes(b, y) }, func() {
			spare := b.pool.Take()
			b.each(func(r Vec, _, e int) { w.Sub(r, r, y.operand(0, e, spare)) })
		})
	})
}

// hingeSlopes replaces one output, whose targets are y's first row, by the hinge's slopes.
func (w laneWalk) hingeSlopes(b unitBlock, y cells) {
	one, zero := b.pool.TakeBroadcast(w.Number(1)), b.pool.Take()
	shortfall, negated, spare := b.pool.Take(), b.pool.Take(), b.pool.Take()
	w.Zero(zero)
	b.each(func(f Vec, _, e int) {
		w.Sub(negated, zero, y.operand(0, e, spare))
		w.Move(shortfall, one)
		w.AddProduct(shortfall, negated, f)
		w.WhereSignClear(f, negated, shortfall, zero)
		w.AddProduct(f, shortfall, zero)
	})
}

// loneSlopes turns those residuals into deltas, and stores them at out too.
func (w laneWalk) loneSlopes(b unitBlock, out reg.Register) {
	choose(w.rule.At("Loss"), []constantCase{{"Bounded", func() {
		for r := range slices.Chunk(b.units[0], w.LaneTile/2) {
			pool := b.pool
			squares := pool.TakeN(len(r))
			for e, square := range squares {
				w.Mul(square, r[e], r[e])
			}
			for e, bell := range w.bells(squares, pool) {
				w.Mul(r[e], r[e], bell)
			}
		}
	}}})
	w.withImportances(func(first Mem) {
		b.each(func(delta Vec, _, e int) { w.Mul(delta, delta, first.Offset(e*w.VectorBytes)) })
	})
	b.each(func(delta Vec, _, e int) { w.Store(w.cell(out, 0, e), delta) })
}

// bells returns 2^(Decay·square) for each of the squares, which it clobbers.
func (w laneWalk) bells(squares []Vec, pool Pool) []Vec {
	bells, whole := pool.TakeN(len(squares)), pool.TakeN(len(squares))
	decay, spare := pool.TakeBroadcast(w.rule.At("Decay")), pool.TakeBroadcast(w.rule.At("Limit"))
	for _, square := range squares {
		w.Min(square, spare, square)
	}
	expScaled(w.Target, bells, squares, whole, decay, spare)
	return bells
}

// slopes replaces the last layer's outputs, which are several, by their deltas.
func (w laneWalk) slopes() {
	rows := w.outputRows()
	choose(w.rule.At("Loss"), []constantCase{
		{"CrossEntropy", func() { w.classSlopes(rows, w.targets()) }},
		{"Squared", func() { w.residuals(rows, nil, w.Vectors()) }},
		{"Bounded", func() {
			pool := w.Vectors()
			squares := pool.TakeN(w.LaneTile)
			w.residuals(rows, squares, pool)
			rows.scale(w.bells(squares, pool), squares[0])
		}},
		{"Hinge", func() {
			b := w.block(1, w.Vectors())
			w.eachOutput(rows, func(at func(int) Mem, y cells) {
				w.LoadAll(b.units[0], at(0))
				w.hingeSlopes(b, y)
				b.each(func(slope Vec, _, e int) { w.Store(at(e), slope) })
			})
		}},
	})
	w.withImportances(func(first Mem) {
		pool := w.Vectors()
		factors := pool.TakeN(w.LaneTile)
		w.LoadAll(factors, first)
		rows.scale(factors, pool.Take())
	})
}

// residuals subtracts the targets, and sums each example's squares unless those are nil.
func (w laneWalk) residuals(rows outputRows, squares []Vec, pool Pool) {
	r, spare := pool.Take(), pool.Take()
	w.Zero(squares...)
	w.eachOutput(rows, func(at func(int) Mem, y cells) {
		for e := range w.LaneTile {
			w.Load(r, at(e))
			w.Sub(r, r, y.operand(0, e, spare))
			w.Store(at(e), r)
			if squares != nil {
				w.AddProduct(squares[e], r, r)
			}
		}
	})
}

// eachOutput emits a loop over the rows of outputs, each with its row of targets.
func (w laneWalk) eachOutput(rows outputRows, body func(at func(e int) Mem, y cells)) {
	w.withTargets(func(y cells) {
		rows.each(func(at func(int) Mem) {
			body(at, y)
			ADDQ(U32(y.rowBytes()), y.base)
		})
	})
}

// classSlopes is lanenet.Softmax on a tile. The registers hold half of it at a time.
func (w laneWalk) classSlopes(rows outputRows, classes reg.Register) {
	half := w.LaneTile / 2
	for first := 0; first < w.LaneTile; first += half {
		part := Word(rows.first)
		ADDQ(U32(first*w.VectorBytes), part)
		pool, rows := w.Vectors(), outputRows{w.Target, part, rows.count, rows.stride}
		peaks, totals := pool.TakeN(half), pool.TakeN(half)
		rows.exponentiate(peaks, totals, pool)
		eitherCells(w.Target, classes, w.rule.At("Shared"), func(y cells) { y.load(peaks, 0, first) })
		rows.subtractClasses(totals, peaks, pool)
	}
}

// softmaxKernel is lanenet.Softmax, on a vector of columns at a time.
func softmaxKernel(t Target) {
	pool, logits := t.Vectors(), LoadArg("logits")
	peak, total := pool.TakeN(1), pool.TakeN(1)
	rows := outputRows{t, logits, Arg("rows"), t.ByteStride(Arg("stride"))}
	classes, peaks, totals := LoadArg("classes"), LoadArg("peaks"), LoadArg("totals")
	Repeat(LoadArg("vectors"), func() {
		rows.exponentiate(peak, total, pool)
		t.Store(Mem{Base: peaks}, peak[0])
		t.Store(Mem{Base: totals}, total[0])
		t.LoadAll(peak, Mem{Base: classes})
		rows.subtractClasses(total, peak, pool)
		for _, pointer := range []reg.Register{logits, classes, peaks, totals} {
			ADDQ(U8(t.VectorBytes), pointer)
		}
	})
}

// exponentiate finds each column's peak, replaces its logits by exp(logit - peak), and sums those.
func (o outputRows) exponentiate(peaks, totals []Vec, pool Pool) {
	n, constants := len(peaks), o.Table("scalar.exp")
	o.LoadAll(peaks, Mem{Base: Word(o.first)})
	o.each(func(at func(int) Mem) {
		for e, peak := range peaks {
			o.Max(peak, peak, at(e))
		}
	})

	x, power, whole, spare := pool.TakeN(n), pool.TakeN(n), pool.TakeN(n), pool.Take()
	log2e, lowest := pool.TakeBroadcast(constants.At("log2e")), pool.TakeBroadcast(constants.At("lowest"))
	o.Zero(totals...)
	o.each(func(at func(int) Mem) {
		o.LoadAll(x, at(0))
		for e, peak := range peaks {
			o.Sub(x[e], x[e], peak)
			o.Max(x[e], lowest, x[e])
		}
		expScaled(o.Target, power, x, whole, log2e, spare)
		for e, total := range totals {
			o.Add(total, total, power[e])
			o.Store(at(e), power[e])
		}
	})
}

// subtractClasses divides each column by its total, and takes 1 from the row that its class names.
func (o outputRows) subtractClasses(totals, classes []Vec, pool Pool) {
	one, row, p, spare := pool.TakeBroadcast(o.Number(1)), pool.Take(), pool.Take(), pool.Take()
	o.Zero(row)
	o.each(func(at func(int) Mem) {
		for e, total := range totals {
			o.Load(p, at(e))
			o.Div(p, p, total)
			o.SubWhereEqual(p, one, classes[e], row, spare)
			o.Store(at(e), p)
		}
		o.Add(row, row, one)
	})
}
