package lanenet_test

import (
	"fmt"
	"testing"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanenet"
	"github.com/basin/basin/internal/asmtest"
)

// Package sgd checks this kernel against the dense products and the calculus.
// Here it must stay within its arrays, and match the portable code lane by lane.
func TestLaneNet(t *testing.T) { asmtest.EachKernel(t, testLaneNet[float32], testLaneNet[float64]) }

func testLaneNet[T asm.Float](t *testing.T, p asm.Path) {
	for i, widths := range [][]int{{1, 1}, {7, 1}, {4, 2, 1}, {3, 5, 1}, {7, 9, 1}, {7, 13, 1}, {2, 3, 2, 1}, {1, 2, 1, 3, 1}} {
		for variant, edge := range asmtest.Edges {
			tanh, decay := variant == 1, T(-(i % 2))
			for biases := range 2 {
				got, want := laneChains(t, p, edge, widths, biases, tanh, decay), laneChains(t, asm.Generic, edge, widths, biases, tanh, decay)
				asmtest.SameBits(t, fmt.Sprint(widths, " with tanh ", tanh, " and biases ", biases), got, want)
			}
		}
	}
}

// laneChains gives the last lane the same numbers on every path, and the others
// different ones. It returns that lane's chains.
func laneChains[T asm.Float](t *testing.T, p asm.Path, edge asmtest.Edge, widths []int, biases int, tanh bool, decay T) []T {
	const examples = 32
	lanes, tile, rows, dim := asm.Lanes[T](p), lanenet.TileSize(p), widths[0]+biases+1, 0
	spec := lanenet.Spec[T]{Tanh: tanh, Factored: len(widths) == 3 && !tanh && biases == 0, Decay: decay, Share: T(widths[0]%2) / 3}
	for l := range widths[1:] {
		spec.Layers = append(spec.Layers, lanenet.Shape{Rows: widths[l+1], Cols: widths[l] + biases, Offset: dim})
		dim += (widths[l] + biases) * widths[l+1]
	}
	vectors := func(seed uint64, n int, place func(i int) int) []T {
		all := asmtest.Random[T](seed+100, n*lanes)
		for i, x := range asmtest.Random[T](seed, n) {
			all[(place(i)+1)*lanes-1] = x
		}
		return asmtest.Guarded(t, edge, all)
	}
	inOrder := func(i int) int { return i }
	inTiles := func(i int) int {
		example, row := i/rows, i%rows
		return (example/tile*rows+row)*tile + example%tile
	}
	chains := vectors(1, dim, inOrder)
	net := lanenet.New(p, spec, vectors(2, dim, inOrder), chains)
	net.Backpropagate(vectors(3, examples*rows, inTiles), vectors(4, examples, inOrder))
	if spec.Factored {
		dim = spec.Layers[1].Offset
	}
	last := make([]T, dim)
	for d := range last {
		last[d] = chains[(d+1)*lanes-1]
	}
	return last
}
