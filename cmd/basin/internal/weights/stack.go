package weights

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A layer and its bias have the same name but for one word: 0.weight and 0.bias, or W1 and b1.
var (
	partName = regexp.MustCompile(`^(|.*[./_])` +
		`(?i:(weights?|kernel|coefs?|w)|bias(?:es)?|intercepts?|b)` +
		`([./_]?\d*)(?::\d+)?$`)
	numbered = regexp.MustCompile(`^(.*?)(\d+)(\D*)$`)
)

// A part is a tensor of a stack. Its place is its name without the word for its role.
type part struct {
	name, place string
	shape       []int
}

// findStack returns the network that the file plainly is: every tensor is a layer or a
// layer's bias, and the layers have one order. Anything else may change what they compute.
func findStack(r *Report) (*Network, error) {
	layers, biases, err := sortParts(r)
	if err != nil {
		return nil, err
	}
	if len(layers) < 2 {
		return nil, errors.New("there are fewer than two layers")
	}
	return eitherWay(func(transposed bool) (*Network, error) { return stack(layers, biases, transposed) })
}

func sortParts(r *Report) (layers map[string]Norms, biases []part, err error) {
	var parts []part
	for _, n := range r.Tensors {
		if err := n.checkLayer(); err != nil {
			return nil, nil, err
		}
		parts = append(parts, part{name: n.Name, shape: n.Shape})
	}
	for _, s := range r.Skipped {
		if s.isFault {
			return nil, nil, fmt.Errorf("%.80q was skipped", s.Name)
		}
		parts = append(parts, part{name: s.Name, shape: s.Shape})
	}
	layers = map[string]Norms{}
	for i, p := range parts {
		words := partName.FindStringSubmatch(p.name)
		if words == nil {
			return nil, nil, notPlain(p)
		}
		p.place = words[1] + "*" + words[3]
		_, taken := layers[p.place]
		switch {
		case words[2] == "":
			biases = append(biases, p)
		case i >= len(r.Tensors) || taken:
			return nil, nil, notPlain(p)
		default:
			layers[p.place] = r.Tensors[i]
		}
	}
	return layers, biases, nil
}

func notPlain(p part) error {
	return fmt.Errorf("%.80q is not plainly a layer or a layer's bias", p.name)
}

func stack(layers map[string]Norms, biases []part, transposed bool) (*Network, error) {
	for _, bias := range biases {
		layer, found := layers[bias.place]
		_, outputs := layer.widths(transposed)
		fits := func(shape []int) bool { return slices.Equal(shape, bias.shape) }
		if !found || !slices.ContainsFunc([][]int{{outputs}, {outputs, 1}, {1, outputs}}, fits) {
			return nil, notPlain(bias)
		}
	}
	order, err := joinRuns(numberedRuns(layers), transposed)
	if err != nil {
		return nil, err
	}
	return chainChecked(order, transposed)
}

// numberedRuns groups the layers whose names differ only in their last number, in its order.
func numberedRuns(layers map[string]Norms) (runs [][]Norms) {
	type member struct {
		run, number string
		layer       Norms
	}
	var members []member
	for place, layer := range layers {
		m := member{run: place, layer: layer}
		if pieces := numbered.FindStringSubmatch(place); pieces != nil {
			m.run, m.number = pieces[1]+"#"+pieces[3], fmt.Sprintf("%020s", pieces[2])
		}
		members = append(members, m)
	}
	slices.SortFunc(members, func(a, b member) int {
		return slices.Compare([]string{a.run, a.number, a.layer.Name}, []string{b.run, b.number, b.layer.Name})
	})
	for i, m := range members {
		if i == 0 || m.run != members[i-1].run {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], m.layer)
	}
	return runs
}

// joinRuns puts several runs end to end, if no width occurs twice along the way. Where
// one does, a run may as well be a recurrence, a residual branch or a copy.
func joinRuns(runs [][]Norms, transposed bool) ([]Norms, error) {
	if len(runs) == 1 {
		return runs[0], nil
	}
	taking, given := map[int][]Norms{}, map[int]bool{}
	var firsts []string
	for _, run := range runs {
		inputs, _ := run[0].widths(transposed)
		_, outputs := run[len(run)-1].widths(transposed)
		taking[inputs], given[outputs], firsts = run, true, append(firsts, run[0].Name)
	}
	var order []Norms
	joined := 0
	for _, run := range runs {
		if width, _ := run[0].widths(transposed); !given[width] && joined == 0 {
			for ; taking[width] != nil && joined < len(runs); joined++ {
				order = append(order, taking[width]...)
				_, width = order[len(order)-1].widths(transposed)
			}
		}
	}
	if joined < len(runs) || len(given) < len(runs) {
		return nil, fmt.Errorf("neither numbers nor widths give one order to %.160q", strings.Join(firsts, ", "))
	}
	return order, nil
}
