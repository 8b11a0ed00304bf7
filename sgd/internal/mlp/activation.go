package mlp

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanenet"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/gemm"
	"github.com/basin/basin/kernels"
)

// Activations is the table of activations. An sgd.Activation is an index of it.
var Activations = []*Activation{
	{Name: "relu", Single: relu[float32](), Double: relu[float64](), Symmetry: Rescaling, Fused: gemm.SignedReLU, Lanes: lanenet.ReLU},
	{Name: "tanh", Single: tanh[float32](), Double: tanh[float64](), Symmetry: Negation, Fused: gemm.Tanh, Lanes: lanenet.Tanh},
	{Name: "linear", Single: linear[float32](), Double: linear[float64](), Symmetry: Mixing, Lanes: lanenet.Linear},
}

// An Activation is a function σ of each hidden unit's input.
type Activation struct {
	Name     string
	Single   Function[float32]
	Double   Function[float64]
	Symmetry Symmetry

	// These are optional, and faster ways to the same bits. Fused has the products apply σ.
	// The units' inputs are then not kept, and are nil for Slope and Curvature.
	Fused gemm.Activation
	Lanes lanenet.Activation
}

// A Function is an activation's arithmetic, on one unit's row of examples.
type Function[T kernels.Float] struct {
	// Value sets the values to σ of the inputs.
	Value func(p asm.Path, values, inputs []T)
	// Slope multiplies x by σ′.
	Slope func(p asm.Path, x, inputs, values []T)
	// Curvature multiplies x by σ″/σ′. It is nil if σ is made of straight pieces.
	Curvature func(p asm.Path, x, inputs, values []T)
}

// A Symmetry is what can be done to a unit's weights, in and out, without changing the
// network's function.
type Symmetry int

// The symmetries.
const (
	NoSymmetry Symmetry = iota
	Rescaling           // σ(c·z) = c·σ(z) for a positive c
	Negation            // σ(-z) = -σ(z)
	Mixing              // σ commutes with every invertible map of a layer's units
)

// relu leaves -0 in a unit that is off, so that its sign bit tells it from one that is at 0.
func relu[T kernels.Float]() Function[T] {
	floor := []T{T(math.Copysign(0, -1))}
	return Function[T]{
		Value: func(p asm.Path, values, inputs []T) { vecmath.Map(p, vecmath.AtLeast, values, inputs, floor, nil) },
		Slope: func(p asm.Path, x, _, values []T) { vecmath.Map(p, vecmath.Gated, x, x, values, nil) },
	}
}

func tanh[T kernels.Float]() Function[T] {
	return Function[T]{
		Value: func(p asm.Path, values, inputs []T) { vecmath.Apply(p, vecmath.Tanh, values, inputs, nil) },
		Slope: func(p asm.Path, x, _, values []T) { vecmath.Map(p, vecmath.TanhSlope, x, x, values, nil) },
		Curvature: func(p asm.Path, x, _, values []T) {
			vecmath.Map(p, vecmath.Mul, x, x, values, nil)
			vecmath.Map(p, vecmath.Mul, x, x, []T{-2}, nil)
		},
	}
}

func linear[T kernels.Float]() Function[T] {
	return Function[T]{
		Value: func(_ asm.Path, values, inputs []T) { copy(values, inputs) },
		Slope: func(asm.Path, []T, []T, []T) {},
	}
}

// inPrecision picks the one of a row's two forms that has the type F.
func inPrecision[F any](single, double any) *F {
	if f, ok := single.(*F); ok {
		return f
	}
	return double.(*F)
}
