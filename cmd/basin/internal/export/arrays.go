package export

import (
	"context"
	"io"
	"iter"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/interrupt"
	"github.com/basin/basin/cmd/basin/internal/store"
	"github.com/basin/basin/tensorfile"
)

// formatArray comes first in arrays.npz, and holds the version of both files.
const (
	formatArray   = "export_format"
	formatVersion = 1
)

// holdsExport reports whether dir has the arrays of an export, of any version.
func holdsExport(dir string) bool {
	f, err := tensorfile.Open(store.Locate(dir, arraysName))
	if err != nil {
		return false
	}
	defer f.Close() //nolint:errcheck // only read from
	return slices.ContainsFunc(f.Tensors(), func(t tensorfile.Info) bool { return t.Name == formatArray })
}

func (x *exporter[T]) writeArrays(ctx context.Context, w io.Writer) error {
	n := x.Chosen.Count()
	arrays := []tensorfile.Array{
		tensorfile.FromSlice(formatArray, nil, []int64{formatVersion}),
		integers("replica", n, x.Chosen.all()),
		x.start.array("start", n, x.Weights),
		x.final.array("final", n, x.Weights),
	}
	if x.Every > 0 {
		arrays = append(arrays, integers("steps", x.pathLength(), x.pathSteps),
			x.path.array("path", n, x.pathLength(), x.Weights))
	}
	if x.Widths != nil {
		arrays = append(arrays,
			integers("widths", len(x.Widths), slices.Values(x.Widths)),
			x.examples(ctx, "x", x.inputs(), func(inputs, _ []float64) []float64 { return inputs }),
			x.examples(ctx, "y", x.outputs(), func(_, targets []float64) []float64 { return targets }))
	}
	if x.Kept > 0 {
		minima, err := interrupt.Await(ctx, func() ([][]float64, error) { return x.Minima(ctx) })
		if err != nil {
			return err
		}
		arrays = append(arrays,
			tensorfile.FromSlice("minima", []int{len(minima), x.Weights}, narrow[T](slices.Concat(minima...))))
	}
	if x.HasOwn {
		arrays = append(arrays, x.own.array("minima", n, x.Weights))
	}
	if x.Delta != nil {
		arrays = append(arrays, tensorfile.FromSlice("delta", []int{len(x.Delta)}, x.Delta))
	}
	return tensorfile.WriteNPZ(w, arrays)
}

func (e Export) pathSteps(yield func(int) bool) {
	for i := range e.pathLength() {
		if !yield(int(min(int64(i)*int64(e.Every), int64(e.Steps)))) {
			return
		}
	}
}

func integers(name string, count int, values iter.Seq[int]) tensorfile.Array {
	return tensorfile.FromFunc(name, []int{count}, func(write func([]int64) error) error {
		for v := range values {
			if err := write([]int64{int64(v)}); err != nil {
				return err
			}
		}
		return nil
	})
}

// examples draws each replica's data again, which is quicker than to spool it.
func (x *exporter[T]) examples(ctx context.Context, name string, width int, pick func(inputs, targets []float64) []float64) tensorfile.Array {
	return tensorfile.FromFunc(name, []int{x.Chosen.Count(), x.Examples, width}, func(write func([]T) error) error {
		for replica := range x.Chosen.all() {
			values, err := interrupt.Await(ctx, func() ([]T, error) {
				inputs, targets, err := x.Data(ctx, replica)
				return narrow[T](pick(inputs, targets)), err
			})
			if err == nil {
				err = write(values)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
