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
	weightName = regexp.MustCompile(`(?i)(^|[./])w(eights?)?_b[a-z]?[_\d]*$`) // w_b is the second of w_a and w_b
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
		return 1 < window[0] && window[0] < outputs
	}
	return outputs > widestWindow || window[0] == window[1] && (inputs != outputs || window[0] < outputs)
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

func (n Norms) mayBeBias() bool {
	return n.isThin() && !isTorchWeight(n.Name) && !kernelName.MatchString(n.Name) && !weightName.MatchString(n.Name)
}

func (n Norms) isNamedBias() bool { return n.mayBeBias() && biasName.MatchString(n.Name) }

// withoutBiases gives the layers of each way in which half the matrices can be the biases of the
// others, as long as one of their sides: each after or before its layer, or all after or before them.
func withoutBiases(matrices []Norms) (ways [][]Norms) {
	half := len(matrices) / 2
	for _, way := range []struct{ step, layer, bias int }{{2, 0, 1}, {2, 1, 0}, {1, 0, half}, {1, half, 0}} {
		var layers []Norms
		for i := range half {
			layer, bias := matrices[way.step*i+way.layer], matrices[way.step*i+way.bias]
			if length := bias.Rows * bias.Cols; bias.mayBeBias() && (length == layer.Rows || length == layer.Cols) {
				layers = append(layers, layer)
			}
		}
		if 2*len(layers) == len(matrices) {
			ways = append(ways, layers)
		}
	}
	return ways
}
