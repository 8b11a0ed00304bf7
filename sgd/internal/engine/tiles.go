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
// each tile of examples, a row of cells for each input and each target. With
// biases, the last input is 1. The last tile is padded with examples of zeros.
type tiles[T kernels.Float] struct {
	path                     asm.Path
	cell                     int // its elements: one for each lane, or one for all
	perTile, inputs, columns int
	data                     []T

	// load passes a piece of each replica's data through these.
	staged      kernels.Matrix[T]
	interleaved []T
	// table, unless nil, is what minibatches are gathered from.
	table *lanenet.Table[T]
}

func newTiles[T kernels.Float](p *Problem[T], path asm.Path, examples, cell int) *tiles[T] {
	t := &tiles[T]{path: path, cell: cell, perTile: lanenet.TileSize(path), inputs: p.Net.Layers[0].Cols, columns: p.columns()}
	t.data = asm.Aligned[T](ceilDiv(examples, t.perTile) * t.perTile * t.exampleSize())
	if p.Net.Bias {
		for i := range examples {
			at, step := t.at(i)
			vecmath.Map(path, vecmath.Copy, t.data[at+p.Net.Inputs()*step:][:cell], []T{1}, nil, nil)
		}
	}
	return t
}

// exampleSize is how many elements one example takes, over all lanes.
func (t *tiles[T]) exampleSize() int { return t.columns * t.cell }

// at is the index of example i's first cell. Its others follow step apart.
func (t *tiles[T]) at(i int) (index, step int) {
	within := i & (t.perTile - 1)
	return (i-within)*t.exampleSize() + within*t.cell, t.perTile * t.cell
}

// put makes a row of the data example i of one lane.
func (t *tiles[T]) put(lane, i int, d *mlp.Examples[T], row int) {
	first, step := t.at(i)
	data := t.data[first+lane:]
	for k, x := range d.X.Data[row*d.X.Stride:][:d.X.Cols] {
		data[k*step] = x
	}
	for j, y := range d.Y.Data[row*d.Y.Stride:][:d.Y.Cols] {
		data[(t.inputs+j)*step] = y
	}
}

// load fills n examples, from the start'th on, with each lane's data and then
// zeros. It does what put would, by whole vectors, since a short run could
// otherwise spend a tenth of its time here.
func (t *tiles[T]) load(start, n int, all []mlp.Examples[T]) {
	const stagedValues = 192 // for each replica, so that both buffers stay in L1
	if t.interleaved == nil {
		t.staged = kernels.NewMatrix[T](t.cell, max(stagedValues, t.columns))
		t.interleaved = asm.Aligned[T](len(t.staged.Data))
	}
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
			matmul.CopyRows(t.path, &t.data[at+firstRow*step], step, &t.interleaved[i*cols*t.cell], t.cell, cols, t.cell)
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
