package weights

import (
	"regexp"
	"slices"
	"strings"

	"github.com/basin/basin/internal/tensor"
)

// A file does not say what its tensors are for. These are the frameworks' habits.
var (
	kernelName = regexp.MustCompile(`kernel(:\d+)?$`)
	biasName   = regexp.MustCompile(`(?i)bias|intercept|(^|[^a-z])b[a-z]?[_\d]*$`)
)

// isTorchWeight holds for PyTorch's layers, which have their outputs first.
func isTorchWeight(name string) bool { return strings.HasSuffix(name, "weight") }

// seemsOutputsLast holds for a convolution whose small window comes before its channels.
func seemsOutputsLast(t *tensor.Tensor) bool {
	const widestWindow = 11
	rank := len(t.Shape)
	window, inputs, outputs := t.Shape[:rank-2], t.Shape[rank-2], t.Shape[rank-1]
	switch {
	case kernelName.MatchString(t.Name):
		return true
	case isTorchWeight(t.Name), slices.Max(window) > widestWindow:
		return false
	case rank == 3:
		return window[0] > 1 && outputs > widestWindow
	}
	return outputs > widestWindow || window[0] == window[1] && inputs != outputs
}

// scales tells which tensors need others to become weights.
type scales struct {
	named  bool            // whether any tensor is called a scale
	packed map[string]bool // the tensors that bitsandbytes has packed, into elements of any type
}

func findScales(tensors []*tensor.Tensor) scales {
	s := scales{packed: map[string]bool{}}
	for _, t := range tensors {
		s.named = s.named || strings.Contains(strings.ToLower(t.Name), "scale")
		if name, ok := strings.CutSuffix(t.Name, ".absmax"); ok {
			s.packed[name] = true
		}
	}
	return s
}

func (s scales) isQuantised(t *tensor.Tensor) bool {
	return !t.IsFloat() || t.ElementSize() == 1 && s.named || s.packed[t.Name]
}

// isThin holds for a single row or column.
func (n Norms) isThin() bool { return min(n.Rows, n.Cols) == 1 }

func (n Norms) isNamedBias() bool {
	return n.isThin() && !isTorchWeight(n.Name) && !kernelName.MatchString(n.Name) && biasName.MatchString(n.Name)
}

// withoutBiases gives every other matrix if each of those is followed by a row or
// column as long as one of its sides, and otherwise nil.
func withoutBiases(matrices []Norms) (layers []Norms) {
	for pair := range slices.Chunk(matrices, 2) {
		layer, bias := pair[0], pair[len(pair)-1]
		if length := bias.Rows * bias.Cols; len(pair) < 2 || !bias.isThin() || isTorchWeight(bias.Name) || length != layer.Rows && length != layer.Cols {
			return nil
		}
		layers = append(layers, layer)
	}
	return layers
}
