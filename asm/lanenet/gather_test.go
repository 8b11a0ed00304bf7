package lanenet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/asmtest"
)

func TestGather(t *testing.T) { asmtest.EachKernel(t, testGather[float32], testGather[float64]) }

func testGather[T asm.Float](t *testing.T, p asm.Path) {
	const n, stride, tileCount = 5, 23, 7
	lanes, perTile, random := asm.Lanes[T](p), TileSize(p), rand.New(rand.NewPCG(1, 2))
	for _, cols := range []int{2, 3, 4, 5, 6, 7, 8, 9, 16, 17, 257} {
		for _, shared := range []bool{false, true} {
			table := NewTable[T](p, n, cols, shared)
			table.data = asmtest.Guarded(t, asmtest.Back, asmtest.Random[T](1, len(table.data)))
			start, count := random.IntN(perTile+1), 1+random.IntN(20)
			rows := make([]int, lanes*stride)
			for i := range rows {
				rows[i] = random.IntN(n)
			}
			rows[(lanes-1)*stride] = n - 1 // the table's last row
			got := asmtest.Random[T](2, tileCount*perTile*cols*lanes)
			want := slices.Clone(got)
			for lane := range lanes {
				for i, row := range rows[lane*stride:][:count] {
					if !shared {
						row += lane * n
					}
					tile, e := (start+i)/perTile, (start+i)%perTile
					for k := range cols {
						want[((tile*cols+k)*perTile+e)*lanes+lane] = table.data[row*cols+k]
					}
				}
			}
			table.Gather(got, start, rows, stride, count)
			asmtest.SameBits(t, fmt.Sprintf("%d rows of %d columns from %d on, shared %v", count, cols, start, shared), got, want)
		}
	}
}
