package sgd

import (
	"math"

	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

// A loss is a [Loss] averaged over Gaussian noise in the labels, if any. With v
// the noise's variance plus 1, the bounded loss of k outputs becomes
// 1 - v^(-k/2)·exp(-|r|²/2v). Its slope is gain·r·2^(decay·|r|²).
type loss struct {
	kind  Loss
	decay float64 // 0 unless bounded
	gain  float64
	// The loss is offset + scale·term. A term is the exponential, |r|² or the
	// cross-entropy.
	offset, scale float64
}

func newLoss(n Network, noise float64) loss {
	variance, halfOutputs := float64(noise*noise), float64(n.outputs())/2
	switch n.Loss {
	case Bounded:
		v := 1 + variance
		height := power(v, -halfOutputs)
		return loss{kind: Bounded, decay: -math.Log2E / 2 / v, gain: height / v, offset: 1, scale: -height}
	case Squared:
		return loss{kind: Squared, gain: 1, offset: halfOutputs * variance, scale: 0.5}
	default:
		return loss{kind: CrossEntropy, gain: 1, scale: 1}
	}
}

// mean is the mean loss of n examples whose terms add up to sum.
func (l loss) mean(sum float64, n int) float64 { return math.FMA(l.scale, sum/float64(n), l.offset) }

// score replaces the block's outputs by the slopes of their losses, less the
// gain. If sum is not nil it adds the losses' terms to it, in order.
func (d *dense[T]) score(y kernels.Matrix[T], sum *float64) {
	if d.loss.kind == CrossEntropy {
		d.scoreClasses(y, sum)
		return
	}
	out, term := d.top(), d.spare.Row(0)[:d.n]
	clear(term)
	for j := range out.Rows {
		r := out.Row(j)
		vecmath.Map(d.path, vecmath.Sub, r, r, d.targetRow(y, j), nil)
		vecmath.Map(d.path, vecmath.MulAdd, term, r, r, term)
	}
	if d.loss.kind == Bounded {
		decay := T(d.loss.decay)
		vecmath.Map(d.path, vecmath.Bell, term, term, []T{decay}, []T{scalar.BellLimit(decay)})
		d.scaleSlopes(term)
	}
	if sum != nil {
		total := *sum
		for _, x := range term {
			total += float64(x)
		}
		*sum = total
	}
}

// targetRow is column j of y, as a row.
func (d *dense[T]) targetRow(y kernels.Matrix[T], j int) []T {
	if y.Stride == 1 {
		return y.Data[:d.n]
	}
	row := d.spare.Row(1)[:d.n]
	for i := range row {
		row[i] = y.Data[i*y.Stride+j]
	}
	return row
}

// scaleSlopes multiplies each example's slopes by its factor.
func (d *dense[T]) scaleSlopes(factors []T) {
	out := d.top()
	for j := range out.Rows {
		vecmath.Map(d.path, vecmath.Mul, out.Row(j), out.Row(j), factors, nil)
	}
}

// scoreClasses subtracts the largest logit first, so that nothing overflows.
func (d *dense[T]) scoreClasses(y kernels.Matrix[T], sum *float64) {
	out, peak, total := d.top(), d.spare.Row(0)[:d.n], d.spare.Row(1)[:d.n]
	ofClass := func(i int) *T { return &out.Data[int(y.Data[i*y.Stride])*out.Stride+i] }
	copy(peak, out.Row(0))
	for j := 1; j < out.Rows; j++ {
		vecmath.Map(d.path, vecmath.AtLeast, peak, peak, out.Row(j), nil)
	}
	logits := d.spare.Row(2)[:d.n]
	for i := range logits {
		logits[i] = *ofClass(i)
	}
	clear(total)
	for j := range out.Rows {
		row := out.Row(j)
		vecmath.Map(d.path, vecmath.Sub, row, row, peak, nil)
		vecmath.Exp(d.path, row, row)
		vecmath.Map(d.path, vecmath.Add, total, total, row, nil)
	}
	for j := range out.Rows {
		vecmath.Map(d.path, vecmath.Div, out.Row(j), out.Row(j), total, nil)
	}
	for i, logit := range logits {
		*ofClass(i)--
		if sum != nil {
			*sum += scalar.Log(float64(total[i])) + float64(peak[i]-logit)
		}
	}
}
