package mlp

import (
	"math"

	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

// A Loss scores the residual r of an example, or its class. Its slope is
// Gain·r·2^(Decay·|r|²), or that of the cross-entropy.
type Loss struct {
	Decay float64 // 0 unless bounded
	Gain  float64
	// The loss is offset + scale·term. A term is the exponential, |r|² or the
	// cross-entropy.
	offset, scale float64
	classes       bool
}

// Bounded is 1 - exp(-|r|²/2), averaged over Gaussian noise in k labels. With v
// the noise's variance plus 1, that makes 1 - v^(-k/2)·exp(-|r|²/2v).
func Bounded(k int, variance float64) Loss {
	v := 1 + variance
	height := scalar.Power(v, -float64(k)/2)
	return Loss{Decay: -math.Log2E / 2 / v, Gain: height / v, offset: 1, scale: -height}
}

// Squared is |r|²/2, averaged over noise in k labels.
func Squared(k int, variance float64) Loss {
	return Loss{Gain: 1, offset: float64(k) / 2 * variance, scale: 0.5}
}

// CrossEntropy is the softmax cross-entropy.
func CrossEntropy() Loss { return Loss{Gain: 1, scale: 1, classes: true} }

// Mean is the mean loss of n examples whose terms add up to sum.
func (l Loss) Mean(sum float64, n int) float64 { return math.FMA(l.scale, sum/float64(n), l.offset) }

// Score replaces the block's outputs by the slopes of their losses, less the
// gain. If sum is not nil it adds the losses' terms to it, in order.
func (p *Pass[T]) Score(y kernels.Matrix[T], sum *float64) {
	if p.loss.classes {
		p.scoreClasses(y, sum)
		return
	}
	out, term := p.Top(), p.spare.Row(0)[:p.n]
	clear(term)
	for j := range out.Rows {
		r := out.Row(j)
		vecmath.Map(p.Path, vecmath.Sub, r, r, p.targetRow(y, j), nil)
		vecmath.Map(p.Path, vecmath.MulAdd, term, r, r, term)
	}
	if p.loss.Decay != 0 {
		decay := T(p.loss.Decay)
		vecmath.Map(p.Path, vecmath.Bell, term, term, []T{decay}, []T{scalar.BellLimit(decay)})
		p.ScaleSlopes(term)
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
func (p *Pass[T]) targetRow(y kernels.Matrix[T], j int) []T {
	if y.Stride == 1 {
		return y.Data[:p.n]
	}
	row := p.spare.Row(1)[:p.n]
	for i := range row {
		row[i] = y.Data[i*y.Stride+j]
	}
	return row
}

// ScaleSlopes multiplies each example's slopes by its factor.
func (p *Pass[T]) ScaleSlopes(factors []T) {
	out := p.Top()
	for j := range out.Rows {
		vecmath.Map(p.Path, vecmath.Mul, out.Row(j), out.Row(j), factors, nil)
	}
}

// scoreClasses subtracts the largest logit first, so that nothing overflows.
func (p *Pass[T]) scoreClasses(y kernels.Matrix[T], sum *float64) {
	out, peak, total := p.Top(), p.spare.Row(0)[:p.n], p.spare.Row(1)[:p.n]
	ofClass := func(i int) *T { return &out.Data[int(y.Data[i*y.Stride])*out.Stride+i] }
	copy(peak, out.Row(0))
	for j := 1; j < out.Rows; j++ {
		vecmath.Map(p.Path, vecmath.AtLeast, peak, peak, out.Row(j), nil)
	}
	logits := p.spare.Row(2)[:p.n]
	for i := range logits {
		logits[i] = *ofClass(i)
	}
	clear(total)
	for j := range out.Rows {
		row := out.Row(j)
		vecmath.Map(p.Path, vecmath.Sub, row, row, peak, nil)
		vecmath.Exp(p.Path, row, row)
		vecmath.Map(p.Path, vecmath.Add, total, total, row, nil)
	}
	for j := range out.Rows {
		vecmath.Map(p.Path, vecmath.Div, out.Row(j), out.Row(j), total, nil)
	}
	for i, logit := range logits {
		*ofClass(i)--
		if sum != nil {
			*sum += scalar.Log(float64(total[i])) + float64(peak[i]-logit)
		}
	}
}
