package weights

import (
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/output"
)

// Network is a stack of layers.
type Network struct {
	Layers []string `json:"layers"`
	// Transposed says that the layers are stored inputs × outputs, as Keras and Flax do.
	Transposed      bool          `json:"transposed"`
	SpectralProduct output.Float  `json:"spectral_product"`
	UpperProduct    *output.Float `json:"spectral_product_upper,omitempty"`
}

// listedNetwork chains the layers that the user has named.
func listedNetwork(r *Report, names []string) (*Network, error) {
	var layers []Norms
	for _, name := range names {
		i := slices.IndexFunc(r.Tensors, func(n Norms) bool { return n.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("%.80q is not one of the matrices that basin can measure in the file", name)
		}
		if err := r.Tensors[i].checkLayer(); err != nil {
			return nil, err
		}
		layers = append(layers, r.Tensors[i])
	}
	return eitherWay(func(transposed bool) (*Network, error) { return chainChecked(layers, transposed) })
}

// eitherWay builds a network from layers that are outputs × inputs or, failing that, transposed.
func eitherWay(build func(transposed bool) (*Network, error)) (*Network, error) {
	network, err := build(false)
	if err == nil {
		return network, nil
	}
	if network, otherErr := build(true); otherErr == nil {
		return network, nil
	}
	return nil, err
}

// checkLayer says why the matrix's norm is not that of a layer, if so.
func (n Norms) checkLayer() error {
	switch {
	case n.quantised:
		return fmt.Errorf("%.80q holds %s values that may be quantised", n.Name, n.Type)
	case n.Reshaped:
		return fmt.Errorf("%.80q was reshaped, and a convolution's norm is not that of its reshaped kernel", n.Name)
	}
	return nil
}

func (n Norms) widths(transposed bool) (inputs, outputs int) {
	if transposed {
		return n.Rows, n.Cols
	}
	return n.Cols, n.Rows
}

// chainChecked is [Chain], if each layer takes the outputs of the one before.
func chainChecked(layers []Norms, transposed bool) (*Network, error) {
	for i, after := range layers[1:] {
		before := layers[i]
		_, outputs := before.widths(transposed)
		if inputs, _ := after.widths(transposed); inputs != outputs {
			return nil, fmt.Errorf("the shapes do not chain: %.80q (%d×%d) is followed by %.80q (%d×%d)",
				before.Name, before.Rows, before.Cols, after.Name, after.Rows, after.Cols)
		}
	}
	network := Chain(layers)
	network.Transposed = transposed
	return network, nil
}

// Chain multiplies the norms of a network's layers.
func Chain(layers []Norms) *Network {
	network := &Network{SpectralProduct: 1, UpperProduct: new(output.Float(1))}
	for _, n := range layers {
		network.Layers = append(network.Layers, n.Name)
		network.SpectralProduct *= n.Spectral
		if n.Upper == nil || network.UpperProduct == nil {
			network.UpperProduct = nil
			continue
		}
		// Rounding up keeps the product a bound.
		*network.UpperProduct = output.Float(math.Nextafter(float64(*network.UpperProduct**n.Upper), math.Inf(1)))
	}
	return network
}
