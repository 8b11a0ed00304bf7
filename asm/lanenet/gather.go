package lanenet

import "github.com/basin/basin/asm"

// A Table holds the examples that minibatches are drawn from. Each is one row, of its
// inputs and then y, so that it takes few loads and few cache lines.
type Table[T asm.Float] struct {
	path             asm.Path
	cols, laneStride int
	data             []T
}

// NewTable has n rows of zeros for each lane, or for all together if they are shared.
func NewTable[T asm.Float](p asm.Path, n, cols int, shared bool) *Table[T] {
	t, lanes := &Table[T]{path: p, cols: cols}, asm.Lanes[T](p)
	if !shared {
		t.laneStride = n * cols
	}
	// The kernel reads up to a vector past a row's end.
	t.data = asm.Aligned[T]((lanes-1)*t.laneStride + n*cols + lanes)
	return t
}

// Row is a lane's i'th example.
func (t *Table[T]) Row(lane, i int) []T { return t.data[lane*t.laneStride+i*t.cols:][:t.cols] }

// Gather fills count examples of the tiles, from the start'th on. A lane's i'th is its
// row number rows[lane·stride + i], which is not checked.
func (t *Table[T]) Gather(tiles []T, start int, rows []int, stride, count int) {
	const vectorsPerCall = 1 << 11
	lanes, perTile := asm.Lanes[T](t.path), TileSize(t.path)
	for done := 0; done < count; {
		n, within := min(count-done, max(1, vectorsPerCall/t.cols)), (start+done)&(perTile-1)
		dst := tiles[((start+done-within)*t.cols+within)*lanes:]
		if t.path == asm.Generic {
			n = 1
			for lane := range lanes {
				for k, x := range t.Row(lane, rows[lane*stride+done]) {
					dst[k*perTile*lanes+lane] = x
				}
			}
		} else {
			gatherSIMD(t.path, &dst[0], perTile-within, &t.data[0], t.laneStride, t.cols, &rows[done], stride, n)
		}
		done += n
	}
}
