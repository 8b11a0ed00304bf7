package engine

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanenet"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/interleave"
	"github.com/basin/basin/sgd/internal/mlp"
)

// tiles holds a step's examples for a group, in the lane kernel's layout: for
// each tile of examples, a row of vectors for each input and one for y. With
// biases, the last input is 1. The last tile is padded with examples of zeros.
type tiles[T kernels.Float] struct {
	path                   asm.Path
	lanes, perTile, inputs int
	data                   []T

	// load passes a piece of each replica's data through these.
	staged      kernels.Matrix[T]
	interleaved []T
	// table, unless nil, is what minibatches are gathered from.
	table *lanenet.Table[T]
}

func newTiles[T kernels.Float](path asm.Path, examples int, net *mlp.Layout) *tiles[T] {
	const stagedValues = 192 // for each replica, so that both buffers stay in L1
	inputs := net.Layers[0].Cols
	t := &tiles[T]{path: path, lanes: asm.Lanes[T](path), perTile: lanenet.TileSize(path), inputs: inputs}
	t.data = asm.Aligned[T](ceilDiv(examples, t.perTile) * t.perTile * t.exampleSize())
	t.staged = kernels.NewMatrix[T](t.lanes, max(stagedValues, inputs))
	t.interleaved = asm.Aligned[T](len(t.staged.Data))
	if net.Bias {
		for i := range examples {
			at, step := t.at(i)
			vecmath.Map(path, vecmath.Copy, t.data[at+net.Inputs()*step:][:t.lanes], []T{1}, nil, nil)
		}
	}
	return t
}

// exampleSize is how many elements one example takes, over all lanes.
func (t *tiles[T]) exampleSize() int { return (t.inputs + 1) * t.lanes }

// at is the index of example i's first vector. Its others follow step apart.
func (t *tiles[T]) at(i int) (index, step int) {
	within := i & (t.perTile - 1)
	return (i-within)*t.exampleSize() + within*t.lanes, t.perTile * t.lanes
}

// gather makes some rows of a replica's data the examples of its lane, from the
// start'th on.
func (t *tiles[T]) gather(lane, start int, d *mlp.Examples[T], rows []int) {
	data, x, y := t.data[lane:], &d.X, &d.Y
	first, step := t.at(start)
	within, toY := start&(t.perTile-1), t.inputs*step
	for _, row := range rows {
		data[first+toY] = y.Data[row*y.Stride]
		at := first
		for _, value := range x.Data[row*x.Stride:][:x.Cols] {
			data[at] = value
			at += step
		}
		first += t.lanes
		if within++; within == t.perTile {
			first, within = first+toY, 0
		}
	}
}

// load fills n examples, from the start'th on, with each lane's data and then
// zeros. It does what gather would, by whole vectors, since a short run could
// otherwise spend a tenth of its time here.
func (t *tiles[T]) load(start, n int, all []mlp.Examples[T]) {
	t.loadColumns(start, n, 0, len(all), func(lane int) kernels.Matrix[T] { return all[lane].X })
	t.loadColumns(start, n, t.inputs, len(all), func(lane int) kernels.Matrix[T] { return all[lane].Y })
}

// loadColumns puts the columns of each lane's matrix in the tiles' rows from
// firstRow on.
func (t *tiles[T]) loadColumns(start, n, firstRow, count int, matrix func(lane int) kernels.Matrix[T]) {
	cols := matrix(0).Cols
	piece := t.staged.Cols / cols
	for first := 0; first < n; first += piece {
		examples := min(piece, n-first)
		staged := t.staged.Slice(0, count, 0, examples*cols)
		for lane := range count {
			flatten(staged.Row(lane), matrix(lane), first)
		}
		interleave.Rows(t.path, t.interleaved, staged)
		for i := range examples {
			at, step := t.at(start + first + i)
			matmul.CopyRows(t.path, &t.data[at+firstRow*step], step, &t.interleaved[i*cols*t.lanes], t.lanes, cols, t.lanes)
		}
	}
}

// flatten fills dst with m's rows from first on, and then with zeros.
func flatten[T kernels.Float](dst []T, m kernels.Matrix[T], first int) {
	if m.Stride == m.Cols && first < m.Rows {
		dst, first = dst[copy(dst, m.Data[first*m.Cols:m.Rows*m.Cols]):], m.Rows
	}
	for i := first; i < m.Rows && len(dst) > 0; i++ {
		dst = dst[copy(dst, m.Row(i)):]
	}
	clear(dst)
}
