package weights

import (
	"fmt"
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

// findNetwork chains all the report's matrices but the biases, or says why it cannot.
func findNetwork(r *Report) (network *Network, whyNot string) {
	stored := slices.DeleteFunc(slices.Clone(r.Tensors), Norms.isNamedBias)
	if whyNot = ruleOut(stored, r.Skipped); whyNot != "" {
		return nil, whyNot
	}
	byName := slices.Clone(stored)
	slices.SortStableFunc(byName, func(a, b Norms) int { return strings.Compare(naturalKey(a.Name), naturalKey(b.Name)) })
	// Layers read backwards chain as their transposes do, with the same product,
	// so the names decide: PyTorch's are never transposed.
	orientations := []bool{false, true}
	if isTorchWeight(byName[0].Name) {
		orientations = orientations[:1]
	}
	// Biases come first, since an n×1 bias also chains with a last layer of one output.
	for _, order := range slices.Concat(withoutBiases(byName), withoutBiases(stored), [][]Norms{byName, stored, byShape(byName)}) {
		for _, transposed := range orientations {
			if len(order) > 1 && firstBreak(order, transposed) < 0 {
				if i := slices.IndexFunc(order[1:len(order)-1], Norms.mayBeBias); i >= 0 {
					r.Warnings = append(r.Warnings, fmt.Sprintf(
						"the product takes %.80q for a layer with one input or output: it is wrong if a bias was saved as a matrix without bias in its name", order[i+1].Name))
				}
				network := Chain(order)
				network.Transposed = transposed
				return network, ""
			}
		}
	}
	i := max(firstBreak(byName, false), firstBreak(byName, orientations[len(orientations)-1]))
	before, after := byName[i-1], byName[i]
	return nil, fmt.Sprintf("the shapes do not chain: by name, %.80q (%d×%d) is followed by %.80q (%d×%d)",
		before.Name, before.Rows, before.Cols, after.Name, after.Rows, after.Cols)
}

// ruleOut gives the reason, if any, why a product would bound nothing whatever the shapes.
func ruleOut(layers []Norms, skipped []Skipped) string {
	for _, n := range layers {
		switch {
		case n.quantised:
			return fmt.Sprintf("%.80q holds %s values that may be quantised", n.Name, n.Type)
		case n.Reshaped:
			return fmt.Sprintf("%.80q was reshaped, and a convolution's norm is not that of its reshaped kernel", n.Name)
		}
	}
	for _, s := range skipped {
		if s.isFault && len(s.Shape) > 1 {
			return fmt.Sprintf("%.80q was skipped", s.Name)
		}
	}
	if len(layers) < 2 {
		return "there are fewer than two layers"
	}
	return ""
}

var digitRun = regexp.MustCompile(`\d+`)

// naturalKey sorts layer2 before layer10.
func naturalKey(name string) string {
	const width = 20
	return digitRun.ReplaceAllStringFunc(name, func(digits string) string {
		return strings.Repeat("0", max(0, width-len(digits))) + digits
	})
}

// firstBreak is the first layer that does not take the outputs of the one before, or -1.
func firstBreak(layers []Norms, transposed bool) int {
	for i := 1; i < len(layers); i++ {
		outputs, inputs := layers[i-1].Rows, layers[i].Cols
		if transposed {
			outputs, inputs = layers[i-1].Cols, layers[i].Rows
		}
		if outputs != inputs {
			return i
		}
	}
	return -1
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
