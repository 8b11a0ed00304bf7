package mlp

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanenet"
	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

// Losses is the table of losses. An sgd.Loss is an index of it.
var Losses = []*LossKind{
	{Name: "bounded", Single: bounded[float32](), Double: bounded[float64](), UnderNoise: boundedUnderNoise, Lanes: lanenet.Bounded},
	{Name: "squared", Single: squared[float32](), Double: squared[float64](), UnderNoise: squaredUnderNoise, Lanes: lanenet.Squared},
	{Name: "cross-entropy", Single: crossEntropy[float32](), Double: crossEntropy[float64](), Classes: true, Lanes: lanenet.CrossEntropy},
	{Name: "hinge", Single: hinge[float32](), Double: hinge[float64](), Signs: true, Lanes: lanenet.Hinge},
}

// A LossKind is a way to score a network's outputs for one example.
type LossKind struct {
	Name   string
	Single Scoring[float32]
	Double Scoring[float64]
	// Classes says that an example's one target is its class. Otherwise it has one for each output.
	Classes bool
	// Signs says that every target is 1 or -1.
	Signs bool
	// UnderNoise gives the constants of the loss's mean over Gaussian noise in k targets.
	// If it is nil, that mean has no closed form, and the loss is its term.
	UnderNoise func(k int, variance float64) Constants
	// Lanes is optional, and a faster way to the same bits.
	Lanes lanenet.Loss
}

// Scoring is a loss's arithmetic, on a block of examples.
type Scoring[T kernels.Float] struct {
	// Slope replaces the outputs by the loss's slopes in them, less the Gain. It sets
	// each example's term, unless terms is nil.
	Slope func(b *Block[T], terms []float64)
	// Curvature is Slope, and also multiplies each example's column of tangents by the
	// Hessian of its loss in the outputs, less the Gain. spare has the shape of both.
	Curvature func(b *Block[T], tangents, spare kernels.Matrix[T])
}

// Constants fit a loss to the noise in its targets. The loss is Offset + Scale·term.
type Constants struct {
	Offset, Scale float64
	Gain          float64 // multiplies the slopes
	Decay         float64 // of the bounded loss's bell
}

// A Loss is a kind with its constants.
type Loss struct {
	*LossKind
	Constants
}

// Averaged is the loss's mean over noise of the given variance in k targets.
func (kind *LossKind) Averaged(k int, variance float64) Loss {
	if kind.UnderNoise == nil {
		return Loss{kind, Constants{Scale: 1, Gain: 1}}
	}
	return Loss{kind, kind.UnderNoise(k, variance)}
}

// Targets is how many an example has.
func (kind *LossKind) Targets(outputs int) int {
	if kind.Classes {
		return 1
	}
	return outputs
}

// Mean is the mean loss of n examples whose terms add up to sum.
func (l Loss) Mean(sum float64, n int) float64 { return math.FMA(l.Scale, sum/float64(n), l.Offset) }

// squared is |r|²/2, for the residuals r. Its term is |r|².
func squared[T kernels.Float]() Scoring[T] {
	return Scoring[T]{
		Slope:     func(b *Block[T], terms []float64) { widen(terms, b.residuals()) },
		Curvature: func(b *Block[T], _, _ kernels.Matrix[T]) { b.residuals() },
	}
}

func squaredUnderNoise(k int, variance float64) Constants {
	return Constants{Offset: float64(k) / 2 * variance, Scale: 0.5, Gain: 1}
}

// bounded is 1 - exp(-|r|²/2). Its term is the bell 2^(Decay·|r|²), and its slope bell·r.
func bounded[T kernels.Float]() Scoring[T] {
	bellOf := func(b *Block[T]) []T {
		squares := b.residuals()
		vecmath.Bell(b.Path, squares, T(b.Loss.Decay), squares)
		return squares
	}
	return Scoring[T]{
		Slope: func(b *Block[T], terms []float64) {
			bell := bellOf(b)
			b.Scale(bell)
			widen(terms, bell)
		},
		// bell·t + slope·2·ln 2·Decay·⟨r, t⟩
		Curvature: func(b *Block[T], tangents, _ kernels.Matrix[T]) {
			bell := bellOf(b)
			dot := b.dots(b.Out, tangents)
			vecmath.Map(b.Path, vecmath.Mul, dot, dot, []T{T(2 * math.Ln2 * b.Loss.Decay)}, nil)
			b.Scale(bell)
			for j := range tangents.Rows {
				t := tangents.Row(j)
				vecmath.Map(b.Path, vecmath.Mul, t, t, bell, nil)
				vecmath.Map(b.Path, vecmath.MulAdd, t, b.Out.Row(j), dot, t)
			}
		},
	}
}

// With v the noise's variance plus 1, the mean is 1 - v^(-k/2)·exp(-|r|²/2v).
func boundedUnderNoise(k int, variance float64) Constants {
	v := 1 + variance
	height := scalar.Power(v, -float64(k)/2)
	return Constants{Offset: 1, Scale: -height, Gain: height / v, Decay: -math.Log2E / 2 / v}
}

// crossEntropy is -ln softmax(f)[y].
func crossEntropy[T kernels.Float]() Scoring[T] {
	return Scoring[T]{
		Slope: func(b *Block[T], terms []float64) {
			classes, peaks, totals := b.Target(0), b.Spare(1), b.Spare(2)
			for i := range terms {
				terms[i] = float64(b.Out.Data[int(classes[i])*b.Out.Stride+i])
			}
			lanenet.Softmax(b.Path, asm.Matrix[T](b.Out), classes, peaks, totals)
			for i, logit := range terms {
				terms[i] = scalar.Log(float64(totals[i])) + float64(peaks[i]-T(logit))
			}
		},
		// p·(t - ⟨p, t⟩), for the probabilities p
		Curvature: func(b *Block[T], tangents, p kernels.Matrix[T]) {
			noClasses, peaks, totals := b.Spare(0), b.Spare(1), b.Spare(2)
			vecmath.Map(b.Path, vecmath.Copy, noClasses, []T{-1}, nil, nil)
			copy(p.Data, b.Out.Data)
			lanenet.Softmax(b.Path, asm.Matrix[T](p), noClasses, peaks, totals)
			lanenet.Softmax(b.Path, asm.Matrix[T](b.Out), b.Target(0), peaks, totals)
			dot := b.dots(p, tangents)
			for j := range tangents.Rows {
				t := tangents.Row(j)
				vecmath.Map(b.Path, vecmath.Sub, t, t, dot, nil)
				vecmath.Map(b.Path, vecmath.Mul, t, t, p.Row(j), nil)
			}
		},
	}
}

// hinge is the sum over the outputs of max(0, 1 - y·f). Its slope at the corner is -y.
func hinge[T kernels.Float]() Scoring[T] {
	zero, one, minusOne := []T{0}, []T{1}, []T{-1}
	slope := func(b *Block[T], terms []float64) {
		shortfall, sums := b.Spare(1), b.Spare(2)
		clear(sums)
		for j := range b.Out.Rows {
			f, negated := b.Out.Row(j), b.Target(j)
			vecmath.Map(b.Path, vecmath.Mul, negated, negated, minusOne, nil)
			vecmath.Map(b.Path, vecmath.MulAdd, shortfall, negated, f, one)
			vecmath.Map(b.Path, vecmath.Gated, f, negated, shortfall, nil)
			// A NaN must reach the slope, since its sign bit differs between machines.
			vecmath.Map(b.Path, vecmath.MulAdd, f, shortfall, zero, f)
			vecmath.Map(b.Path, vecmath.AtLeast, shortfall, shortfall, zero, nil)
			vecmath.Map(b.Path, vecmath.Add, sums, sums, shortfall, nil)
		}
		widen(terms, sums)
	}
	return Scoring[T]{
		Slope: slope,
		Curvature: func(b *Block[T], tangents, _ kernels.Matrix[T]) {
			slope(b, nil)
			clear(tangents.Data)
		},
	}
}

// widen fills dst, which may be nil.
func widen[T kernels.Float](dst []float64, src []T) {
	for i := range dst {
		dst[i] = float64(src[i])
	}
}
