// Package weights measures the norms of the matrices in a file of saved weights.
package weights

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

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
}

// Report is the norms of a file's matrices. Its JSON form is the output of basin norms.
type Report struct {
	Tensors []Norms   `json:"tensors"`
	Skipped []Skipped `json:"skipped"`
	// Network is nil unless the matrices chain.
	Network *Network `json:"network"`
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
	// Warning says what is missing or less exact than promised.
	Warning string `json:"warning,omitempty"`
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
	err = f.Each(func(t *tensor.Tensor) error { return report.add(t, options) })
	if err != nil {
		return nil, err
	}
	for _, skipped := range report.Skipped {
		if skipped.isFault && len(report.Tensors) == 0 {
			return nil, fmt.Errorf("no matrix to measure: %.80q: %s", skipped.Name, skipped.Reason)
		}
	}
	report.Network = findNetwork(report)
	return report, nil
}

func (r *Report) add(t *tensor.Tensor, options Options) error {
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

func measureAs[T kernels.Float](t *tensor.Tensor, options Options) (Norms, error) {
	values, err := tensor.Values[T](t)
	if err != nil {
		return Norms{}, err
	}
	cols := len(values) / t.Shape[0]
	return Measure(kernels.Matrix[T]{Rows: t.Shape[0], Cols: cols, Data: values, Stride: cols}, options)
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
		n.Warning = fmt.Sprintf("no upper bound: both sides are over the limit of %d", maxCertified)
	default:
		upper, err := norms.SpectralUpper(a, threads)
		n.Upper = new(output.Float(upper))
		return n, err
	}
	return n, nil
}
