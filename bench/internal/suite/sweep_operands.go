package suite

import (
	"cmp"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
	"github.com/basin/basin/tensorfile"
)

// operands are those of any call of the sweep. workers/torch_sweep.py has the same.
type operands[T kernels.Float] struct {
	x, w, dy   kernels.Matrix[T] // M×K, N×K or none, and M×N. dy is positive, and leans on x so that Dot does not cancel
	gain, bias []T               // the halves of vectors
	vectors    []T
	labels     []int

	// A call's results lie one after another in out, which starts as a copy of start.
	out, start    []T
	y, dx, dw, xT kernels.Matrix[T]
	err           error

	m, v        []T
	integers    []int
	frequencies []float64
	packed      *kernels.Packed[T]
	solver      norms.Solver[T]
	folder      string
	written     string // the path of the last file
	loaded      kernels.Matrix[T]
}

func newOperands[T kernels.Float](s operand.Shape, folder string) *operands[T] {
	gaussian := func(id uint64, rows, cols int) kernels.Matrix[T] {
		m := operand.Matrix[T](rows, cols)
		kernels.Normal(m.Data, kernels.Stream{ID: id}, 0)
		return m
	}
	weights := s.N
	if s.N*s.K > mostEntries { // no product is so large
		weights = 0
	}
	o := &operands[T]{
		x: gaussian(1, s.M, s.K), w: gaussian(2, weights, s.K), dy: gaussian(1, s.M, s.N),
		vectors: gaussian(4, 2, s.N).Data, folder: folder,
		start: gaussian(5, 1, max(s.M*s.N, s.M*s.K, weights*s.K)+2*s.N).Data,
	}
	kernels.Activate(o.dy.Data, o.dy.Data, kernels.Sigmoid)
	o.gain, o.bias, o.out = o.vectors[:s.N], o.vectors[s.N:], operand.Slice[T](len(o.start))
	output := func(rows, cols int) kernels.Matrix[T] { return kernels.MatrixOf(rows, cols, o.out[:rows*cols]) }
	o.y, o.dx, o.dw, o.xT = output(s.M, s.N), output(s.M, s.K), output(weights, s.K), output(s.K, s.M)
	o.m, o.v, o.integers = operand.Slice[T](s.M*s.N), operand.Slice[T](s.M*s.N), make([]int, s.M*s.N)
	for i := range s.M {
		o.labels = append(o.labels, i*7%s.K)
	}
	const mostPairs = 32 // in a head
	for j := range min(s.K/2, mostPairs) {
		o.frequencies = append(o.frequencies, math.Pow(0.75, float64(j)))
	}
	return o
}

func (o *operands[T]) reset() {
	copy(o.out, o.start)
	clear(o.m)
	clear(o.v)
	o.solver.SetStart(o.gain)
}

// after is the i'th vector of results that follows a matrix of them.
func (o *operands[T]) after(m kernels.Matrix[T], i int) []T {
	return o.out[len(m.Data)+i*len(o.bias):][:len(o.bias)]
}

// heads is the columns of m that make whole heads.
func (o *operands[T]) heads(m kernels.Matrix[T]) kernels.Matrix[T] {
	return m.Slice(0, m.Rows, 0, m.Cols-m.Cols%(2*len(o.frequencies)))
}

func (o *operands[T]) value(x float64, err error) { o.out[0], o.err = T(x), err }

func (o *operands[T]) estimate(e norms.Estimate, err error) { o.value(e.Value, err) }

func (o *operands[T]) layers() []kernels.Matrix[T] { return []kernels.Matrix[T]{o.x, o.dy} }

// save writes x as the array of that name, in the format of the file's extension.
func (o *operands[T]) save(file string, x tensorfile.Array) {
	o.written = filepath.Join(o.folder, file)
	f, err := os.Create(o.written)
	if err == nil {
		err = errors.Join(writeArray(f, filepath.Ext(file), x), f.Close())
	}
	o.err = cmp.Or(o.err, err)
}

func writeArray(w io.Writer, extension string, x tensorfile.Array) error {
	switch extension {
	case ".npy":
		return tensorfile.WriteNPY(w, x)
	case ".npz":
		return tensorfile.WriteNPZ(w, []tensorfile.Array{x})
	}
	return tensorfile.WriteSafetensors(w, []tensorfile.Array{x}, nil)
}

func (o *operands[T]) load(path string) {
	f, err := tensorfile.Open(path)
	if err == nil {
		o.loaded, err = tensorfile.Read[T](f, f.Tensors()[0].Name)
		err = errors.Join(err, f.Close())
	}
	o.err = cmp.Or(o.err, err)
}
