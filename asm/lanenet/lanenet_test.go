package lanenet_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanenet"
	"github.com/basin/basin/internal/asmtest"
)

// Package sgd checks this kernel against the dense products and the calculus.
// Here it must stay within its arrays, and match the portable code lane by lane.
func TestLaneNet(t *testing.T) { asmtest.EachKernel(t, testLaneNet[float32], testLaneNet[float64]) }

// A laneCase is a network. Its loss, and whether the lanes share their examples, follow from its number.
type laneCase struct {
	number, biases int
	widths         []int
	activation     lanenet.Activation
}

func testLaneNet[T asm.Float](t *testing.T, p asm.Path) {
	shapes := [][]int{{1, 1}, {7, 1}, {4, 2, 1}, {3, 5, 1}, {7, 9, 1}, {7, 13, 1}, {2, 3, 2, 1}, {1, 2, 1, 3, 1}, {3, 2}, {2, 4, 3}, {5, 3, 2, 7}}
	for _, widths := range shapes {
		for number := range 8 {
			for i, activation := range []lanenet.Activation{lanenet.ReLU, lanenet.Tanh, lanenet.Linear} {
				for biases := range 2 {
					c, edge := laneCase{number, biases, widths, activation}, asmtest.Edges[(i+number/2)%2]
					asmtest.SameBits(t, fmt.Sprintf("%+v", c), laneChains[T](t, p, edge, c), laneChains[T](t, asm.Generic, edge, c))
				}
			}
		}
	}
}

func specOf[T asm.Float](c laneCase) (spec lanenet.Spec[T], dim int) {
	outputs := c.widths[len(c.widths)-1]
	spec = lanenet.Spec[T]{
		Activation: c.activation, Loss: lanenet.Squared + lanenet.Loss(c.number%4), Targets: outputs, Shared: c.number >= 4,
		Factored: len(c.widths) == 3 && outputs == 1 && c.activation == lanenet.ReLU && c.biases == 0,
		Decay:    -1, Share: T(c.widths[0]%2) / 3,
	}
	if spec.Loss == lanenet.CrossEntropy {
		spec.Targets = 1
		if outputs == 1 {
			spec.Loss = lanenet.Bounded
		}
	}
	for l, rows := range c.widths[1:] {
		spec.Layers = append(spec.Layers, lanenet.Shape{Rows: rows, Cols: c.widths[l] + c.biases, Offset: dim})
		dim += (c.widths[l] + c.biases) * rows
	}
	return spec, dim
}

// laneChains gives the last lane the same numbers on every path, and the others
// different ones. It returns that lane's chains.
func laneChains[T asm.Float](t *testing.T, p asm.Path, edge asmtest.Edge, c laneCase) []T {
	const examples = 16
	spec, dim := specOf[T](c)
	lanes, tile, rows := asm.Lanes[T](p), lanenet.TileSize(p), spec.Layers[0].Cols+spec.Targets
	cells := func(values []T, cell int, place func(i int) int) []T {
		all := asmtest.Random[T](100, len(values)*cell)
		for i, x := range values {
			all[(place(i)+1)*cell-1] = x
		}
		return asmtest.Guarded(t, edge, all)
	}
	vectors := func(seed uint64, n int) []T {
		return cells(asmtest.Random[T](seed, n), lanes, func(i int) int { return i })
	}
	data := asmtest.Random[T](3, examples*rows)
	for i := 0; i < examples && spec.Loss == lanenet.CrossEntropy; i++ {
		data[(i+1)*rows-1] = T(i * 5 % c.widths[len(c.widths)-1])
	}
	tiles := cells(data, lanenet.CellSize[T](p, spec.Shared), func(i int) int {
		example, row := i/rows, i%rows
		return (example/tile*rows+row)*tile + example%tile
	})
	chains := vectors(1, dim)
	lanenet.New(p, spec, vectors(2, dim), chains).Backpropagate(tiles, vectors(4, examples))
	if spec.Factored {
		dim = spec.Layers[1].Offset
	}
	last := make([]T, dim)
	for d := range last {
		last[d] = chains[(d+1)*lanes-1]
	}
	return last
}

func TestAKernelThatHasNoCodeRefuses(t *testing.T) {
	for _, spec := range []lanenet.Spec[float32]{{Activation: lanenet.ReLU}, {Loss: lanenet.Squared}, {Activation: 99, Loss: lanenet.Squared}} {
		func() {
			defer func() {
				if message := fmt.Sprint(recover()); !strings.Contains(message, "no code") {
					t.Errorf("%+v: the panic is %q", spec, message)
				}
			}()
			lanenet.New(asm.Best(), spec, nil, nil)
		}()
	}
}

func TestSoftmax(t *testing.T) { asmtest.EachKernel(t, testSoftmax[float32], testSoftmax[float64]) }

func testSoftmax[T asm.Float](t *testing.T, p asm.Path) {
	const stride = 48
	for _, shape := range [][2]int{{2, 1}, {3, 16}, {10, 37}, {2100, 33}} {
		rows, cols := shape[0], shape[1]
		before, classes := asmtest.Random[T](1, rows*stride), make([]T, stride)
		before[0], before[stride] = 1000, -1000
		for i := range classes {
			classes[i] = T(i*7%(rows+1) - 1)
		}
		softmax := func(p asm.Path) (slopes asm.Matrix[T], values []T) {
			slopes = asm.Matrix[T]{Rows: rows, Cols: cols, Stride: stride, Data: asmtest.Guarded(t, asmtest.Back, before)}
			peaks, totals := make([]T, stride), make([]T, stride)
			lanenet.Softmax(p, slopes, classes, peaks, totals)
			for j := range rows {
				values = append(values, slopes.Data[j*stride:][:cols]...)
			}
			return slopes, slices.Concat(values, peaks[:cols], totals[:cols])
		}
		slopes, got := softmax(p)
		_, portable := softmax(asm.Generic)
		asmtest.SameBits(t, fmt.Sprint(shape), got, portable)
		for i := range cols {
			column := make([]float64, rows)
			for j := range column {
				column[j] = float64(before[j*stride+i])
			}
			logSum := floats.LogSumExp(column)
			for j, logit := range column {
				want := math.Exp(logit - logSum)
				if T(j) == classes[i] {
					want--
				}
				if got := float64(slopes.Data[j*stride+i]); !(math.Abs(got-want) <= 8*asmtest.Eps[T]()) {
					t.Fatalf("%v: slope %d of column %d is %v, want %v", shape, j, i, got, want)
				}
			}
		}
	}
}
