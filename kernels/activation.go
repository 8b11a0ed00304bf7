package kernels

import (
	"fmt"

	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/gemm"
)

// An Activation is a function that is applied to each element.
//
// Sigmoid and Tanh are within 4 ulp. GELU, GELUTanh and SiLU are within
// 1e-6·max(1, |y|) of the true y in float32, and 2e-15·max(1, |y|) in float64.
// All give their limits at ±Inf, and NaN at NaN.
type Activation uint8

// The activations.
const (
	Identity Activation = iota // x
	ReLU                       // 0 if x < 0, else x
	GELU                       // x·(1 + erf(x/√2))/2
	GELUTanh                   // x·(1 + tanh(√(2/π)·(x + 0.044715x³)))/2
	SiLU                       // x/(1 + e^-x)
	Sigmoid                    // 1/(1 + e^-x)
	Tanh                       // tanh(x)
)

// activations is what each is called, here and below this package.
var activations = [...]struct {
	name           string
	fused          gemm.Activation
	value, through vecmath.Formula
}{
	Identity: {name: "identity", fused: gemm.Identity},
	ReLU:     {"relu", gemm.ReLU, vecmath.ReLU, vecmath.ReLUGrad},
	GELU:     {"gelu", gemm.GELU, vecmath.GELU, vecmath.GELUGrad},
	GELUTanh: {"gelu-tanh", gemm.GELUTanh, vecmath.GELUTanh, vecmath.GELUTanhGrad},
	SiLU:     {"silu", gemm.SiLU, vecmath.SiLU, vecmath.SiLUGrad},
	Sigmoid:  {"sigmoid", gemm.Sigmoid, vecmath.Sigmoid, vecmath.SigmoidGrad},
	Tanh:     {"tanh", gemm.PreciseTanh, vecmath.PreciseTanh, vecmath.PreciseTanhGrad},
}

// String is "identity", "relu", "gelu", "gelu-tanh", "silu", "sigmoid" or "tanh".
func (a Activation) String() string {
	if int(a) >= len(activations) {
		return "unknown"
	}
	return activations[a].name
}

func (a Activation) check(c caller) {
	if int(a) >= len(activations) {
		c.fail(fmt.Sprintf("there is no Activation %d", a))
	}
}

// Activate sets dst[i] = a(src[i]). dst may be src.
func Activate[T Float](dst, src []T, a Activation, opts ...Option) {
	a.check("Activate")
	checkVector("Activate", "dst", dst, "src", src)
	if a == Identity {
		copy(dst, src)
		return
	}
	apply(activations[a].value, dst, src, nil, opts)
}

// ActivateGrad sets dx[i] = dy[i]·a′(x[i]): the gradient at the input x of [Activate],
// from the gradient dy at its output. dx may be dy or x. For ReLU it is dy where x > 0,
// and 0 elsewhere.
//
// The error of a′ has the bound that [Activation] gives for GELU.
func ActivateGrad[T Float](dx, dy, x []T, a Activation, opts ...Option) {
	a.check("ActivateGrad")
	checkVector("ActivateGrad", "dx", dx, "dy", dy)
	checkVector("ActivateGrad", "dx", dx, "x", x)
	if a == Identity {
		copy(dx, dy)
		return
	}
	apply(activations[a].through, dx, x, dy, opts)
}
