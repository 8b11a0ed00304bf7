// Package tensorfile reads and writes the files in which networks' weights are
// saved: safetensors, whole or in shards, and NumPy's .npy and .npz.
//
// [Open] lists a file's tensors, and [Read] loads one as a matrix for package
// kernels. [WriteSafetensors], [WriteNPZ] and [WriteNPY] write them, from memory
// or piece by piece.
//
// A damaged or hostile file is an error, never a panic, and no memory is taken on
// a header's word alone. docs/files.md lists the element types and the limits.
package tensorfile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/basin/basin/internal/tensor"
	"github.com/basin/basin/kernels"
)

// ErrNotFound is in the error of [Read] when the file has no tensor of that name.
var ErrNotFound = errors.New("no such tensor")

var errNotOpened = errors.New("tensorfile: the File did not come from Open")

// A File is an open file of tensors. Many goroutines may read from it at once.
type File struct {
	path    string
	content *tensor.File
	byName  map[string]*tensor.Tensor
}

// Info describes a tensor without its elements.
type Info struct {
	Name string
	// Type is the stored element type in the words of safetensors, such as F32, BF16 or I64.
	Type string
	// Shape is empty for a scalar.
	Shape []int
}

// Open opens a safetensors, .npy, .npz or IDX file and reads its list of tensors.
// The path may also be a sharded model's index, such as
// model.safetensors.index.json, or a folder that holds one model as safetensors.
//
// The format is told from the content. A gzipped file or a pipe is copied to a
// temporary file, which lasts until [File.Close].
func Open(path string) (*File, error) {
	content, err := tensor.Open(context.Background(), path, tensor.AnyOrder)
	if err != nil {
		return nil, fmt.Errorf("tensorfile: %s: %w", path, err)
	}
	f := &File{path: path, content: content, byName: map[string]*tensor.Tensor{}}
	stored := 0
	for _, t := range content.Tensors {
		f.byName[t.Name] = t
		if t.TiedTo == "" {
			stored++
		}
	}
	if _, taken := f.byName[""]; !taken && stored == 1 {
		f.byName[""] = content.Tensors[0]
	}
	return f, nil
}

// Close releases the file. Matrices that were read from it stay valid.
func (f *File) Close() error {
	if f == nil || f.content == nil {
		return errNotOpened
	}
	f.content.Close()
	return nil
}

// Tensors lists the tensors in the order in which they are stored. The one array
// of a .npy or IDX file has the file's name, without its extension. A tied tensor,
// which PyTorch names only in the metadata, follows the one whose elements it shares.
func (f *File) Tensors() []Info {
	infos := make([]Info, len(f.content.Tensors))
	for i, t := range f.content.Tensors {
		infos[i] = Info{Name: t.Name, Type: t.Type, Shape: slices.Clone(t.Shape)}
	}
	return infos
}

// Metadata returns the text that a safetensors file, or all its shards and their index,
// has as metadata. It is nil if there is none.
func (f *File) Metadata() map[string]string { return maps.Clone(f.content.Metadata) }

// Read loads the named tensor into a new matrix, whose Data holds its elements in
// row-major order with no padding. The name "" stands for a file's only tensor.
//
// A scalar is 1×1, a vector is one row, and a tensor of more dimensions is its
// first dimension × the rest. Every stored type is converted to T, rounding to
// nearest; quantised integers are given as they are stored, without their scales.
func Read[T kernels.Float](f *File, name string) (kernels.Matrix[T], error) {
	if f == nil || f.content == nil {
		return kernels.Matrix[T]{}, errNotOpened
	}
	t, ok := f.byName[name]
	if !ok && name == "" {
		return kernels.Matrix[T]{}, fmt.Errorf("tensorfile: %s: %w: the file has %d tensors, so name one", f.path, ErrNotFound, len(f.content.Tensors))
	}
	if !ok {
		return kernels.Matrix[T]{}, fmt.Errorf("tensorfile: %s: %w: %q", f.path, ErrNotFound, name)
	}
	values, err := tensor.Values[T](t)
	if err != nil {
		return kernels.Matrix[T]{}, fmt.Errorf("tensorfile: %s: %w", f.path, err)
	}
	rows, rest := 1, t.Shape
	if len(rest) > 1 {
		rows, rest = rest[0], rest[1:]
	}
	cols, fits := count(rest)
	if !fits || int64(int(cols)) != cols { // only an empty tensor can be so wide
		return kernels.Matrix[T]{}, fmt.Errorf("tensorfile: %s: tensor %q: the shape %v is too wide for a matrix", f.path, name, t.Shape)
	}
	return kernels.Matrix[T]{Rows: rows, Cols: int(cols), Data: values, Stride: int(cols)}, nil
}
