package sgd

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

// A noise supplies a group's U, interleaved as its weights are. It makes many
// steps of a small network at once, and a large one's step in pieces that stay
// in cache.
type noise[T kernels.Float] struct {
	path    asm.Path
	opts    []kernels.Option
	streams []kernels.Stream
	offset  uint64
	lanes   int

	// shape, unless nil, gives whole steps of standard normals their covariance.
	shape func(z []T)
	// drawn has a row for each replica. With one lane it is also interleaved.
	drawn               kernels.Matrix[T]
	interleaved, unread []T
}

func newNoise[T kernels.Float](p *plan[T], first, count int) *noise[T] {
	n := &noise[T]{path: p.machine.path, opts: p.machine.options(), lanes: p.lanes}
	for replica := range count {
		n.streams = append(n.streams, Stream(p.Seed, first+replica, ForNoise))
	}
	size := 3 * drawsAhead
	if p.lanes > 1 {
		size /= 8
	}
	if p.Steps <= size/p.dim {
		size = max(p.Steps, 1) * p.dim
	}
	if p.law.diagonal != nil || p.root != nil {
		size = ceilDiv(size, p.dim) * p.dim
		n.shape = p.shaper(size)
	}
	n.drawn = kernels.Matrix[T]{Rows: count, Cols: size, Stride: size, Data: asm.Aligned[T](count * size)}
	n.interleaved = n.drawn.Data
	if p.lanes > 1 {
		n.interleaved = asm.Aligned[T](p.lanes * size)
	}
	return n
}

// next returns the next values, at most most of them.
func (n *noise[T]) next(most int) []T {
	if len(n.unread) == 0 {
		n.draw()
	}
	z := n.unread[:min(most, len(n.unread))]
	n.unread = n.unread[len(z):]
	return z
}

func (n *noise[T]) draw() {
	for i, stream := range n.streams {
		kernels.Normal(n.drawn.Row(i), stream, n.offset, n.opts...)
		if n.shape != nil {
			n.shape(n.drawn.Row(i))
		}
	}
	if n.lanes > 1 {
		interleave(n.path, n.interleaved, n.drawn)
	}
	n.offset += uint64(n.drawn.Cols)
	n.unread = n.interleaved
}

// interleave puts each row of src in a lane of dst. Other lanes get any values.
func interleave[T kernels.Float](path asm.Path, dst []T, src kernels.Matrix[T]) {
	const colsPerCall = 1 << 12
	lanes := asm.Lanes[T](path)
	for j := 0; j < src.Cols; j += colsPerCall {
		cols := min(colsPerCall, src.Cols-j)
		matmul.Transpose(path, &dst[j*lanes : (j+cols)*lanes][0], lanes, &src.Data[j], src.Stride, src.Rows, cols)
	}
}

// shaper multiplies size normals, step by step, by the root of the covariance.
func (p *plan[T]) shaper(size int) func(z []T) {
	if p.law.diagonal != nil {
		factors := repeated[T](p.law.diagonal, size)
		return func(z []T) { vecmath.Map(p.machine.path, vecmath.Mul, z, z, factors, nil) }
	}
	root := kernels.Matrix[T]{Rows: p.dim, Cols: p.dim, Stride: p.dim, Data: p.root}
	standard, opts := kernels.NewMatrix[T](size/p.dim, p.dim), p.machine.options()
	return func(z []T) {
		copy(standard.Data, z)
		shaped := standard
		shaped.Data = z
		kernels.Linear(shaped, standard, root, nil, opts...)
	}
}

// repeated is size values that cycle through the pattern.
func repeated[T kernels.Float](pattern []float64, size int) []T {
	values := make([]T, size)
	for i := range values {
		values[i] = T(pattern[i%len(pattern)])
	}
	return values
}
