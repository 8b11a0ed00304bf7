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
	terms := p.residuals(y)
	if p.loss.Decay != 0 {
		p.ScaleSlopes(terms)
	}
	if sum != nil {
		total := *sum
		for _, x := range terms {
			total += float64(x)
		}
		*sum = total
	}
}

// residuals subtracts y from the outputs, and returns the losses' terms.
func (p *Pass[T]) residuals(y kernels.Matrix[T]) (terms []T) {
	out, terms := p.Top(), p.spare.Row(0)[:p.n]
	clear(terms)
	for j := range out.Rows {
		r := out.Row(j)
		vecmath.Map(p.Path, vecmath.Sub, r, r, p.targetRow(y, j), nil)
		vecmath.Map(p.Path, vecmath.MulAdd, terms, r, r, terms)
	}
	if decay := T(p.loss.Decay); decay != 0 {
		vecmath.Map(p.Path, vecmath.Bell, terms, terms, []T{decay}, []T{scalar.BellLimit(decay)})
	}
	return terms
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

func (p *Pass[T]) scoreClasses(y kernels.Matrix[T], sum *float64) {
	logits, out := p.spare.Row(2)[:p.n], p.Top()
	for i := range logits {
		logits[i] = out.Data[int(y.Data[i*y.Stride])*out.Stride+i]
	}
	peak, total := p.softmax()
	p.subtractClasses(y)
	if sum != nil {
		for i, logit := range logits {
			*sum += scalar.Log(float64(total[i])) + float64(peak[i]-logit)
		}
	}
}

// softmax turns the outputs into probabilities. It subtracts each example's peak
// first, so that nothing overflows, and returns that and what it divided by.
func (p *Pass[T]) softmax() (peak, total []T) {
	out, peak, total := p.Top(), p.spare.Row(0)[:p.n], p.spare.Row(1)[:p.n]
	copy(peak, out.Row(0))
	for j := 1; j < out.Rows; j++ {
		vecmath.Map(p.Path, vecmath.AtLeast, peak, peak, out.Row(j), nil)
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
	return peak, total
}

// subtractClasses turns probabilities into the slopes of the cross-entropy.
func (p *Pass[T]) subtractClasses(y kernels.Matrix[T]) {
	out := p.Top()
	for i := range p.n {
		out.Data[int(y.Data[i*y.Stride])*out.Stride+i]--
	}
}
