package lanenet

import (
	"math"
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// genericRow is a row of a tile in the portable code.
func genericRow[T asm.Float](rows *T, i int) []T {
	size := asm.Lanes[T](asm.Generic) * TileSize(asm.Generic)
	return unsafe.Slice(asm.Advance(rows, i*size), size)
}

func genericVector[T asm.Float](vectors *T, i int) []T {
	return unsafe.Slice(asm.Advance(vectors, i*asm.Lanes[T](asm.Generic)), asm.Lanes[T](asm.Generic))
}

func (n *Net[T]) backpropagateGeneric(tiles, importances *T, count int) {
	if n.rule.Fresh {
		clear(n.chains)
	}
	n.extendGeneric(tiles, importances, count)
	if n.rule.Final {
		for i, chain := range n.chains {
			n.chains[i] = scalar.FMA(n.rule.Share, chain, 0)
		}
	}
}

func (n *Net[T]) extendGeneric(tiles, importances *T, count int) {
	for i := range count {
		tile := asm.Advance(tiles, i*n.rule.TileBytes/asm.SizeOf[T]())
		layer := n.first
		for ; layer.Above != nil; layer = layer.Above {
			layer.forward(tile)
			layer.activate(Activation(n.rule.Activation))
		}
		layer.forward(tile)
		n.rule.slopes(layer, asm.Advance(tile, n.rule.TargetsAt/asm.SizeOf[T]()))
		if importances != nil {
			layer.scale(genericRow(importances, i))
		}
		if n.rule.Factored {
			n.first.sumGated(tile, genericRow(layer.Out, 0))
			continue
		}
		layer.accumulate(tile)
		for layer = layer.Below; layer != nil; layer = layer.Below {
			layer.backward(Activation(n.rule.Activation))
			layer.accumulate(tile)
		}
	}
}

func (l *layer[T]) input(tile *T, k int) []T {
	if l.In == nil {
		return genericRow(tile, k)
	}
	return genericRow(l.In, k)
}

// addLaneProducts adds to a row the product of another and one vector.
func addLaneProducts[T asm.Float](sums, vector, row []T) {
	for e, x := range row {
		sums[e] = scalar.FMA(vector[e&(len(vector)-1)], x, sums[e])
	}
}

func (l *layer[T]) forward(tile *T) {
	for j := range l.Units {
		z := genericRow(l.Out, j)
		clear(z)
		for k := range l.Inputs {
			addLaneProducts(z, genericVector(l.Weights, j*l.Inputs+k), l.input(tile, k))
		}
	}
}

func (l *layer[T]) activate(a Activation) {
	for j := range l.Units {
		row := genericRow(l.Out, j)
		for e, z := range row {
			switch a {
			case ReLU:
				row[e] = scalar.AtLeast(T(math.Copysign(0, -1)), z)
			case Tanh:
				row[e] = scalar.Tanh(z)
			}
		}
	}
}

// mostRowElements bounds a row of a tile in the portable code.
const mostRowElements = 32

// slopes replaces the last layer's outputs by the loss's slopes.
func (r *netRule[T]) slopes(top *layer[T], targets *T) {
	var first, second [mostRowElements]T
	switch Loss(r.Loss) {
	case Squared:
		top.residuals(targets, first[:])
	case Bounded:
		bell := first[:]
		top.residuals(targets, bell)
		for e, square := range bell {
			bell[e] = scalar.ExpScaled(scalar.AtMost(r.Limit, square), r.Decay)
		}
		top.scale(bell)
	case CrossEntropy:
		classes := genericRow(targets, 0)
		logits := asm.Matrix[T]{Rows: top.Units, Cols: len(classes), Stride: len(classes)}
		logits.Data = unsafe.Slice(top.Out, logits.Rows*logits.Cols)
		Softmax(asm.Generic, logits, classes, first[:], second[:])
	case Hinge:
		for j := range top.Units {
			f := genericRow(top.Out, j)
			for e, y := range genericRow(targets, j) {
				shortfall := scalar.FMA(-y, f[e], 1)
				f[e] = scalar.FMA(shortfall, 0, scalar.Gated(-y, shortfall))
			}
		}
	}
}

// residuals subtracts the targets, and adds each example's squares to its sum.
func (l *layer[T]) residuals(targets *T, sums []T) {
	for j := range l.Units {
		r := genericRow(l.Out, j)
		for e, y := range genericRow(targets, j) {
			r[e] -= y
			sums[e] = scalar.FMA(r[e], r[e], sums[e])
		}
	}
}

func (l *layer[T]) scale(factors []T) {
	for j := range l.Units {
		row := genericRow(l.Out, j)
		for e := range row {
			row[e] *= factors[e]
		}
	}
}

func (l *layer[T]) backward(a Activation) {
	var sums [mostRowElements]T
	for k := range l.Units {
		row := genericRow(l.Out, k)
		clear(sums[:])
		for j := range l.Above.Units {
			addLaneProducts(sums[:], genericVector(l.Above.Weights, j*l.Above.Inputs+k), genericRow(l.Above.Out, j))
		}
		for e, value := range row {
			switch a {
			case ReLU:
				row[e] = scalar.Gated(sums[e], value)
			case Tanh:
				row[e] = scalar.TanhSlope(sums[e], value)
			case Linear:
				row[e] = sums[e]
			}
		}
	}
}

func (l *layer[T]) accumulate(tile *T) {
	for j := range l.Units {
		delta := genericRow(l.Out, j)
		for k := range l.Inputs {
			chain := genericVector(l.Chains, j*l.Inputs+k)
			for e, x := range l.input(tile, k) {
				lane := e & (len(chain) - 1)
				chain[lane] = scalar.FMA(delta[e], x, chain[lane])
			}
		}
	}
}
