package kernels

import (
	"fmt"

	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/layout"
	"github.com/basin/basin/internal/option"
)

// Adam holds the settings of PyTorch's AdamW. None has a default: the usual ones are
//
//	Adam{Rate: 1e-3, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8}
//
// Rate is the learning rate, and Decay the weight decay. Both are at least 0, the betas
// are in [0, 1), and Epsilon is above 0.
type Adam struct{ Rate, Beta1, Beta2, Epsilon, Decay float64 }

// AdamStep moves the weights w against their gradient. m and v are running means that
// start as zeros, and step counts from 1:
//
//	m = Beta1·m + (1 - Beta1)·grad
//	v = Beta2·v + (1 - Beta2)·grad²
//	w = (1 - Rate·Decay)·w - Rate·m̂/(√v̂ + Epsilon)
//
// with m̂ = m/(1 - Beta1^step) and v̂ = v/(1 - Beta2^step). w, m and v must not overlap;
// grad may be one of them.
func AdamStep[T Float](w, m, v, grad []T, a Adam, step int, opts ...Option) {
	const c caller = "AdamStep"
	for i, out := range [...][]T{w, m, v} {
		checkVector(c, [...]string{"w", "m", "v"}[i], out, "grad", grad)
	}
	if !layout.Apart(w, m) || !layout.Apart(w, v) || !layout.Apart(m, v) {
		check(c, 2, vector(c, "w", w, len(w)), vector(c, "m", m, len(w)), vector(c, "v", v, len(w)))
	}
	checkNotNegative(c, "Rate", a.Rate)
	checkNotNegative(c, "Decay", a.Decay)
	checkNotNegative(c, "Epsilon", a.Epsilon)
	switch {
	case !(a.Beta1 >= 0 && a.Beta1 < 1 && a.Beta2 >= 0 && a.Beta2 < 1):
		c.fail(fmt.Sprintf("Beta1 and Beta2 are %g and %g, but must be at least 0 and below 1", a.Beta1, a.Beta2))
	case T(a.Epsilon) == 0:
		c.fail(fmt.Sprintf("Epsilon is %g, so a weight without a gradient would become NaN. "+
			"No field has a default: the usual values are Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8", a.Epsilon))
	case step < 1:
		c.fail(fmt.Sprintf("step is %d, but counts from 1", step))
	}
	factors := vecmath.NewAdamFactors[T](vecmath.AdamSettings(a), step)
	path, limit := option.Resolve(opts)
	if threads := threadsFor(limit, len(w)); threads > 1 {
		factors := factors
		spread(threads, len(w), 1, func(i, j int) { vecmath.Adam(path, w[i:j], m[i:], v[i:], grad[i:], &factors) })
		return
	}
	vecmath.Adam(path, w, m, v, grad, &factors)
}
