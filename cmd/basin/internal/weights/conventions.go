package weights

import (
	"regexp"
	"slices"
	"strings"

	"github.com/basin/basin/internal/tensor"
)

// A file does not say what its tensors are for. This is what Keras and Flax call a layer.
var kernelName = regexp.MustCompile(`kernel(:\d+)?$`)

// seemsOutputsLast holds for a convolution whose small window comes before its channels.
func seemsOutputsLast(t *tensor.Tensor) bool {
	const widestWindow = 11
	rank := len(t.Shape)
	window, inputs, outputs := t.Shape[:rank-2], t.Shape[rank-2], t.Shape[rank-1]
	switch {
	case kernelName.MatchString(t.Name):
		return true
	case strings.HasSuffix(t.Name, "weight"), slices.Max(window) > widestWindow: // PyTorch's name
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
