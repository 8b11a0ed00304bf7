// Package weights measures the norms of the matrices in a file of saved weights.
package weights

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/internal/tensor"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
)

const (
	// tolerance is the spectral norm's, whatever precision the file has.
	tolerance = 1e-6
	// maxCertified is the longest shorter side of a matrix that gets a certified
	// bound, which takes 16 bytes for each entry of a square of that side.
	maxCertified = 16384
	// From largeTensor elements on, memory counts for more than the last digits.
	largeTensor = 1 << 20
)

// Options say what to measure.
type Options struct {
	Upper   bool // also certify an upper bound on each spectral norm
	Threads int
	// OutputAxis is the axis whose entries become the rows, from 0, or from -1 at
	// the end. Nil is the first, with a warning where that looks wrong.
	OutputAxis *int
	// Layers names the network's layers in order. Without it, the file must plainly be one.
	Layers []string
}

// Report is the norms of a file's matrices. Its JSON form is the output of basin norms.
type Report struct {
	Tensors []Norms   `json:"tensors"`
	Skipped []Skipped `json:"skipped"`
	// Network is nil unless the file plainly is one, or its layers were listed.
	Network *Network `json:"network"`
	// NoNetwork says why Network is nil.
	NoNetwork string `json:"no_network,omitempty"`
	// Warnings are about the file as a whole.
	Warnings []string `json:"warnings,omitempty"`
}

// Norms are those of one tensor, as a matrix of Rows × Cols.
type Norms struct {
	Name     string       `json:"name"`
	Shape    []int        `json:"shape"`
	Type     string       `json:"dtype"`
	Rows     int          `json:"rows"`
	Cols     int          `json:"cols"`
	Reshaped bool         `json:"reshaped"`
	Spectral output.Float `json:"spectral"`
	// Upper is nil unless it was asked for and could be had.
	Upper      *output.Float `json:"spectral_upper,omitempty"`
	Frobenius  output.Float  `json:"frobenius"`
	L21        output.Float  `json:"l21"`
	StableRank output.Float  `json:"stable_rank"`
	// TiedTo names the tensor whose elements this one shares, if the file stores only that.
	TiedTo string `json:"tied_to,omitempty"`
	// Warning says what is missing or less exact than promised.
	Warning string `json:"warning,omitempty"`

	quantised bool
}

func (n *Norms) warn(text string) {
	if n.Warning != "" && text != "" {
		n.Warning += "; "
	}
	n.Warning += text
}

// Skipped is a tensor that has no norms, with the reason.
type Skipped struct {
	Name   string `json:"name"`
	Shape  []int  `json:"shape"`
	Reason string `json:"reason"`

	// isFault tells a tensor that should have had norms from a bias or a counter.
	isFault bool
}

// Survey measures each matrix of the file at path, with one in memory at a time.
func Survey(ctx context.Context, path string, options Options) (*Report, error) {
	report, err := survey(ctx, path, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return report, nil
}

func survey(ctx context.Context, path string, options Options) (*Report, error) {
	f, err := tensor.Open(ctx, path, tensor.InOrder)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	report := &Report{Tensors: []Norms{}, Skipped: []Skipped{}}
	scales := findScales(f.Tensors)
	err = f.Each(func(t *tensor.Tensor) error { return report.add(t, scales, options) })
	if err != nil {
		return nil, err
	}
	for _, skipped := range report.Skipped {
		if skipped.isFault && len(report.Tensors) == 0 {
			return nil, fmt.Errorf("no matrix to measure: %.80q: %s", skipped.Name, skipped.Reason)
		}
	}
	if err := report.findNetwork(options.Layers, tensor.IsShard(ctx, path)); err != nil {
		return nil, err
	}
	if options.OutputAxis == nil && slices.ContainsFunc(report.Tensors, func(n Norms) bool { return !n.Reshaped && kernelName.MatchString(n.Name) }) {
		report.Warnings = append(report.Warnings,
			"matrices named kernel are inputs × outputs, so l21 sums over their inputs: --output-axis last sums over their outputs")
	}
	return report, nil
}

func (r *Report) findNetwork(listed []string, isShard bool) (err error) {
	switch {
	case len(listed) > 0:
		if r.Network, err = listedNetwork(r, listed); err != nil {
			return fmt.Errorf("--layers: %w", err)
		}
	case isShard:
		r.NoNetwork = "the file is one shard of a model"
		r.Warnings = append(r.Warnings, r.NoNetwork+": name its folder or its index to read them all")
	default:
		if r.Network, err = findStack(r); err != nil {
			r.NoNetwork = err.Error()
		}
	}
	return nil
}

// repeat lists a tensor's norms, or its reason for none, again under a tied name. The
// tensor has just been added, and a pipe could not be read twice.
func (r *Report) repeat(t *tensor.Tensor) {
	if last := len(r.Tensors) - 1; last >= 0 && t.TiedTo == cmp.Or(r.Tensors[last].TiedTo, r.Tensors[last].Name) {
		n := r.Tensors[last]
		n.Name, n.TiedTo = t.Name, t.TiedTo
		r.Tensors = append(r.Tensors, n)
		return
	}
	skipped := r.Skipped[len(r.Skipped)-1]
	skipped.Name = t.Name
	r.Skipped = append(r.Skipped, skipped)
}

func (r *Report) add(t *tensor.Tensor, scales scales, options Options) error {
	if t.TiedTo != "" {
		r.repeat(t)
		return nil
	}
	if reason, isFault := whySkipped(t); reason != "" {
		r.Skipped = append(r.Skipped, Skipped{t.Name, t.Shape, reason, isFault})
		return nil
	}
	measureTensor, isLarge := measureAs[float64], t.Len() >= largeTensor
	if isLarge && t.FitsFloat32() {
		measureTensor = measureAs[float32]
	}
	n, err := measureTensor(t, options)
	if isLarge {
		debug.FreeOSMemory() // or the next tensor would be allocated beside this one
	}
	switch {
	case errors.Is(err, norms.ErrNotFinite):
		r.Skipped = append(r.Skipped, Skipped{t.Name, t.Shape, "it holds NaN or infinity", true})
	case err != nil:
		return err
	default:
		n.Name, n.Shape, n.Type, n.Reshaped = t.Name, t.Shape, t.Type, len(t.Shape) > 2
		if n.quantised = scales.isQuantised(t); n.quantised {
			n.warn("these are the norms of the stored " + t.Type + " values, not of the weights that they may stand for: dequantise the model first")
		}
		if options.OutputAxis == nil && n.Reshaped && seemsOutputsLast(t) {
			n.warn("its outputs seem to be the last axis, as in Keras and Flax, and the first was taken: pass --output-axis last, or first")
		}
		r.Tensors = append(r.Tensors, n)
	}
	return nil
}

func whySkipped(t *tensor.Tensor) (reason string, isFault bool) {
	switch {
	case t.Unreadable != nil:
		return t.Unreadable.Error(), true
	case len(t.Shape) == 0:
		return "a scalar", false
	case t.Len() == 0:
		return "empty", false
	case len(t.Shape) == 1:
		return "a vector", false
	}
	if err := t.CheckLoad(4); err != nil {
		return err.Error(), true
	}
	return "", false
}

// axisOf takes an axis that the tensor lacks for the nearest one that it has.
func (o Options) axisOf(t *tensor.Tensor) int {
	switch {
	case o.OutputAxis == nil:
		return 0
	case *o.OutputAxis < 0:
		return max(0, len(t.Shape)+*o.OutputAxis)
	}
	return min(*o.OutputAxis, len(t.Shape)-1)
}

func measureAs[T kernels.Float](t *tensor.Tensor, options Options) (Norms, error) {
	axis := options.axisOf(t)
	values, err := tensor.ValuesAlong[T](t, axis)
	if err != nil {
		return Norms{}, err
	}
	return Measure(kernels.MatrixOf(t.Shape[axis], len(values)/t.Shape[axis], values), options)
}

// Measure gives the norms of a, with no name or type.
func Measure[T kernels.Float](a kernels.Matrix[T], options Options) (Norms, error) {
	threads := norms.Threads(options.Threads)
	n := Norms{Shape: []int{a.Rows, a.Cols}, Rows: a.Rows, Cols: a.Cols}
	spectral, err := norms.Spectral(a, norms.Tolerance(tolerance), threads)
	if errors.Is(err, norms.ErrNotConverged) {
		n.Warning = "the spectral norm did not converge, and may be too low"
	} else if err != nil {
		return n, err
	}
	n.Spectral = output.Float(spectral.Value)
	n.Frobenius, n.L21 = output.Float(norms.Frobenius(a, threads)), output.Float(norms.L21(a, threads))
	if n.Spectral > 0 {
		ratio := n.Frobenius / n.Spectral
		n.StableRank = max(1, ratio*ratio)
	}
	switch {
	case !options.Upper:
	case min(a.Rows, a.Cols) > maxCertified:
		n.warn(fmt.Sprintf("no upper bound: both sides are over the limit of %d", maxCertified))
	default:
		upper, err := norms.SpectralUpper(a, threads)
		n.Upper = new(output.Float(upper))
		return n, err
	}
	return n, nil
}
