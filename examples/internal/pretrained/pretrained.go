// Package pretrained is what the examples share: reading a model's folder in the layout
// of Hugging Face's transformers, and a few helpers.
package pretrained

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/tensorfile"
)

type matrix = kernels.Matrix[float32]

// A Packer is kernels.Pack[float32], kernels.PackBFloat16 or kernels.PackInt8.
type Packer = func(w matrix, bias []float32, opts ...kernels.Option) *kernels.Packed[float32]

// Format is the Packer of the given name.
func Format(name string) (Packer, error) {
	switch name {
	case "float32":
		return kernels.Pack[float32], nil
	case "bfloat16":
		return kernels.PackBFloat16, nil
	case "int8":
		return kernels.PackInt8, nil
	}
	return nil, fmt.Errorf("the format %q is not float32, bfloat16 or int8", name)
}

// ParseIDs reads token ids.
func ParseIDs(words []string) (ids []int, err error) {
	ids = make([]int, len(words))
	for i, word := range words {
		ids[i], err = strconv.Atoi(word)
		if err != nil {
			return nil, fmt.Errorf("%q is not a token id", word)
		}
	}
	return ids, nil
}

// Resize gives m a shape, in the memory that it has if that is enough.
func Resize(m *matrix, rows, cols int) {
	if cap(m.Data) < rows*cols {
		m.Data = make([]float32, rows*cols)
	}
	*m = kernels.MatrixOf(rows, cols, m.Data[:rows*cols])
}

// ReadConfig reads a folder's config.json over the defaults in config, and then runs check.
func ReadConfig(folder string, config any, check func() error) error {
	path := filepath.Join(folder, "config.json")
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	err = json.Unmarshal(text, config)
	if err == nil {
		err = check()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// A Reader keeps its first error, and reads nothing after that.
type Reader struct {
	folder string
	file   *tensorfile.File
	pack   Packer
	stored map[string]string // each tensor's name in the file
	err    error
}

// Open opens a folder's model.safetensors, or its shards. rename turns the name of a stored
// tensor into the one that it is asked for by.
func Open(folder string, pack Packer, rename func(string) string) (*Reader, error) {
	file, err := tensorfile.Open(folder)
	if err != nil {
		return nil, err
	}
	r := &Reader{folder: folder, file: file, pack: pack, stored: map[string]string{}}
	for _, tensor := range file.Tensors() {
		r.stored[rename(tensor.Name)] = tensor.Name
	}
	return r, nil
}

// Failed reports whether there has been an error.
func (r *Reader) Failed() bool { return r.err != nil }

// Close returns the first error.
func (r *Reader) Close() error {
	err := errors.Join(r.err, r.file.Close())
	if err != nil {
		return fmt.Errorf("%s: %w", r.folder, err)
	}
	return nil
}

// Matrix reads a tensor, which must have the given shape.
func (r *Reader) Matrix(name string, rows, cols int) (m kernels.Matrix[float32]) {
	if r.err == nil {
		m, r.err = tensorfile.Read[float32](r.file, cmp.Or(r.stored[name], name))
	}
	if r.err == nil && (m.Rows != rows || m.Cols != cols) {
		r.err = fmt.Errorf("%s is %d×%d, but config.json needs %d×%d", name, m.Rows, m.Cols, rows, cols)
	}
	return m
}

// Vector reads a tensor of n elements.
func (r *Reader) Vector(name string, n int) []float32 { return r.Matrix(name, 1, n).Data }

// Pack packs weights that have been read. Those of layers with the same inputs may follow each
// other in w, and then give their outputs side by side.
func (r *Reader) Pack(inputs int, w, bias []float32) *kernels.Packed[float32] {
	if r.err != nil {
		return nil
	}
	return r.pack(kernels.MatrixOf(len(w)/inputs, inputs, w), bias)
}
