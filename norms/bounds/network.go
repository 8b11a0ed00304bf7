package bounds

import (
	"errors"
	"fmt"
	"math"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
)

// A Layer is what the bounds need to know of one weight matrix.
type Layer struct {
	Rows, Cols int     // outputs and inputs
	Spectral   float64 // an upper bound on the spectral norm
	Frobenius  float64
	L21        float64 // the sum of the rows' Euclidean norms
}

// A Network is the layers of f(x) = A_L σ(… σ(A_1 x)), from A_1.
type Network []Layer

// Measure returns the norms of a network's weights, with the certified spectral
// norms of [norms.SpectralUpper]. It fails if a weight is not finite, if there
// are no layers or an empty one, or if a layer does not take the outputs of the
// one before.
func Measure[T kernels.Float](layers []kernels.Matrix[T], opts ...norms.Option) (Network, error) {
	net := make(Network, len(layers))
	for l, a := range layers {
		net[l] = Layer{Rows: a.Rows, Cols: a.Cols}
	}
	if err := net.validate(); err != nil {
		return nil, err
	}
	for l, a := range layers {
		spectral, err := norms.SpectralUpper(a, opts...)
		if err != nil {
			return nil, fmt.Errorf("bounds: layer %d: %w", l+1, err)
		}
		net[l].Spectral, net[l].Frobenius, net[l].L21 = spectral, norms.Frobenius(a, opts...), norms.L21(a, opts...)
	}
	return net, nil
}

// Distances returns ‖A_l − A_l(0)‖₂,₁ for each layer, as [FromStart] needs them.
// It panics if the two networks differ in shape.
func Distances[T kernels.Float](layers, start []kernels.Matrix[T], opts ...norms.Option) []float64 {
	require(len(start) == len(layers), "start has %d layers, not %d", len(start), len(layers))
	distances := make([]float64, len(layers))
	for l, a := range layers {
		from := start[l]
		require(from.Rows == a.Rows && from.Cols == a.Cols,
			"layer %d of start is %d×%d, not %d×%d", l+1, from.Rows, from.Cols, a.Rows, a.Cols)
		distances[l] = norms.L21(tabulate(a.Rows, a.Cols, func(i, j int) float64 {
			return float64(a.At(i, j)) - float64(from.At(i, j))
		}), opts...)
	}
	return distances
}

func tabulate(rows, cols int, entry func(i, j int) float64) kernels.Matrix[float64] {
	m := kernels.NewMatrix[float64](rows, cols)
	for i := range rows {
		for j := range cols {
			m.Set(i, j, entry(i, j))
		}
	}
	return m
}

// SpectralProduct returns S, the product of the layers' spectral norms.
func (n Network) SpectralProduct() float64 { return product(n.each(spectralOf)) }

func spectralOf(l Layer) float64  { return l.Spectral }
func frobeniusOf(l Layer) float64 { return l.Frobenius }
func l21Of(l Layer) float64       { return l.L21 }

func (n Network) each(norm func(Layer) float64) []float64 {
	values := make([]float64, len(n))
	for l, layer := range n {
		values[l] = norm(layer)
	}
	return values
}

// width is the largest side of any layer.
func (n Network) width() float64 {
	width := 0
	for _, layer := range n {
		width = max(width, layer.Rows, layer.Cols)
	}
	return float64(width)
}

func (n Network) validate() error {
	if len(n) == 0 {
		return errors.New("bounds: the network has no layers")
	}
	for l, layer := range n {
		switch {
		case layer.Rows < 1 || layer.Cols < 1:
			return fmt.Errorf("bounds: layer %d is %d×%d, which is empty", l+1, layer.Rows, layer.Cols)
		case l > 0 && layer.Cols == n[l-1].Rows+1:
			return fmt.Errorf("bounds: layer %d takes %d inputs, but layer %d has %d outputs; if its last column is a bias, no bound here covers that", l+1, layer.Cols, l, n[l-1].Rows)
		case l > 0 && layer.Cols != n[l-1].Rows:
			return fmt.Errorf("bounds: layer %d takes %d inputs, but layer %d has %d outputs", l+1, layer.Cols, l, n[l-1].Rows)
		case !(layer.Spectral >= 0 && layer.Frobenius >= 0 && layer.L21 >= 0):
			return fmt.Errorf("bounds: layer %d has a norm that is negative or NaN", l+1)
		}
	}
	return nil
}

// product multiplies with the exponent kept apart, so that no partial product
// overflows or underflows.
func product(factors []float64) float64 {
	fraction, exponent := 1.0, 0
	for _, factor := range factors {
		f, e := math.Frexp(factor)
		f, shift := math.Frexp(fraction * f)
		fraction, exponent = f, exponent+e+shift
	}
	return math.Ldexp(fraction, exponent)
}
