package weights

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/output"
)

// Network is matrices whose shapes chain, as a network's layers do.
type Network struct {
	Layers []string `json:"layers"`
	// Transposed says that the layers are stored inputs × outputs, as Keras and Flax do.
	Transposed      bool          `json:"transposed"`
	SpectralProduct output.Float  `json:"spectral_product"`
	UpperProduct    *output.Float `json:"spectral_product_upper,omitempty"`
}

// findNetwork chains all the report's matrices, or gives nil. A convolution's
// norm is not that of its reshaped kernel, and a product that lacks a layer
// bounds nothing, so either rules a network out.
func findNetwork(r *Report) *Network {
	if len(r.Tensors) < 2 ||
		slices.ContainsFunc(r.Tensors, func(n Norms) bool { return n.Reshaped }) ||
		slices.ContainsFunc(r.Skipped, func(s Skipped) bool { return s.isFault && len(s.Shape) > 1 }) {
		return nil
	}
	byName := slices.Clone(r.Tensors)
	slices.SortStableFunc(byName, func(a, b Norms) int { return strings.Compare(naturalKey(a.Name), naturalKey(b.Name)) })
	// Layers read backwards chain as their transposes do, with the same product,
	// so the names decide: PyTorch's end in "weight" and are never transposed.
	orientations := []bool{false, true}
	if strings.HasSuffix(byName[0].Name, "weight") {
		orientations = orientations[:1]
	}
	for _, order := range [][]Norms{byName, r.Tensors, byShape(byName)} {
		for _, transposed := range orientations {
			if chains(order, transposed) {
				network := Chain(order)
				network.Transposed = transposed
				return network
			}
		}
	}
	return nil
}

var digitRun = regexp.MustCompile(`\d+`)

// naturalKey sorts layer2 before layer10.
func naturalKey(name string) string {
	const width = 20
	return digitRun.ReplaceAllStringFunc(name, func(digits string) string {
		return strings.Repeat("0", max(0, width-len(digits))) + digits
	})
}

func chains(layers []Norms, transposed bool) bool {
	for i := 1; i < len(layers); i++ {
		outputs, inputs := layers[i-1].Rows, layers[i].Cols
		if transposed {
			outputs, inputs = layers[i-1].Cols, layers[i].Rows
		}
		if outputs != inputs {
			return false
		}
	}
	return len(layers) > 0
}

// byShape orders layers with names such as input, hidden and head, which
// safetensors stores alphabetically. It gives nil if its walk strands a layer.
func byShape(layers []Norms) []Norms {
	byInputs, surplus := map[int][]Norms{}, map[int]int{}
	for _, squareFirst := range []bool{true, false} { // a square left behind could not be reached again
		for _, n := range layers {
			if (n.Rows == n.Cols) == squareFirst {
				byInputs[n.Cols] = append(byInputs[n.Cols], n)
				surplus[n.Cols]++
				surplus[n.Rows]--
			}
		}
	}
	// The input width is taken once more often than it is given.
	first := max(0, slices.IndexFunc(layers, func(n Norms) bool { return surplus[n.Cols] > 0 }))
	var order []Norms
	for width := layers[first].Cols; len(byInputs[width]) > 0; width = order[len(order)-1].Rows {
		order, byInputs[width] = append(order, byInputs[width][0]), byInputs[width][1:]
	}
	if len(order) < len(layers) {
		return nil
	}
	return order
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
