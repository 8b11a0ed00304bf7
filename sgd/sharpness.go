package sgd

import (
	"cmp"
	"context"
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/layout"
	"github.com/basin/basin/sgd/internal/lanczos"
	"github.com/basin/basin/sgd/internal/mlp"
)

// HessianProduct sets dst to H·v, where H is the risk's Hessian at w. It is exact
// but for rounding, and takes ReLU's second derivative to be 0 everywhere. dst must
// not overlap w or v.
func (r *Risk[T]) HessianProduct(dst, w, v []T) {
	must(cmp.Or(r.checkLength("dst", dst), r.checkLength("w", w), r.checkLength("v", v)))
	if !layout.Apart(dst, w) || !layout.Apart(dst, v) {
		panic("sgd: dst overlaps w or v")
	}
	c := r.curvature()
	defer r.curvatures.Put(c)
	c.Multiply(context.Background(), dst, w, v, r.data)
}

func (r *Risk[T]) curvature() *mlp.Curvature[T] {
	if c, ok := r.curvatures.Get().(*mlp.Curvature[T]); ok {
		return c
	}
	return mlp.NewCurvature[T](r.net, r.loss, r.data.X.Rows, r.machine)
}

// Sharpness is the largest eigenvalue of the risk's Hessian at w, by the Lanczos
// iteration on [Risk.HessianProduct]. Relative to the Hessian's norm, its error is
// at most about 1e-4 in float32 and 1e-8 in float64, and usually that of rounding.
// It is NaN if w or the Hessian is not finite. It fails if w has the wrong
// length, if ctx ends, or if 2000 products are too few.
func (r *Risk[T]) Sharpness(ctx context.Context, w []T) (float64, error) {
	if err := r.checkLength("w", w); err != nil {
		return 0, err
	}
	if firstNotFinite(w) >= 0 {
		return math.NaN(), nil
	}
	tolerance := 1e-9
	if asm.SizeOf[T]() == 4 {
		tolerance = 1e-5
	}
	c, direction, product := r.curvature(), make([]T, len(w)), make([]T, len(w))
	defer r.curvatures.Put(c)
	return lanczos.Largest(len(w), tolerance, func(dst, v []float64) error {
		for d, x := range v {
			direction[d] = T(x)
		}
		c.Multiply(ctx, product, w, direction, r.data)
		for d, x := range product {
			dst[d] = float64(x)
		}
		return context.Cause(ctx)
	})
}
