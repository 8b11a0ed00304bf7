package sgd

import (
	"context"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/kernels"
)

// laneGradient is the gradienter of a group with a replica in each vector lane.
type laneGradient[T kernels.Float] struct {
	*plan[T]
	net             *asm.LaneNet[T]
	w, chains, grad []T

	// tiles has the step's examples in the kernel's layout. The last tile is
	// padded with zeros, which add nothing to a gradient.
	tiles []T
	tile  int // examples in one

	// For minibatches, each replica's data and draws.
	data    []Data[T]
	batches []*reader[int]

	// For matched noise, each replica's draws: in rows, and then interleaved.
	emphases []*reader[T]
	drawn    kernels.Matrix[T]
	emphasis []T
}

func newLaneGradient[T kernels.Float](p *plan[T], first, count int, w, grad []T) (*laneGradient[T], error) {
	g := &laneGradient[T]{plan: p, w: w, grad: grad, chains: asm.Aligned[T](len(w)), tile: asm.LaneTile(p.machine.path)}
	g.net = asm.NewLaneNet(p.machine.path, p.Network.Widths, p.Network.Activation == Tanh, T(p.loss.decay), w, g.chains)
	padded := ceilDiv(p.examplesPerStep(), g.tile) * g.tile
	g.tiles = asm.Aligned[T](padded * g.exampleSize())
	if p.law.matched > 0 {
		g.drawn, g.emphasis = kernels.NewMatrix[T](count, p.N), asm.Aligned[T](padded*p.lanes)
	}
	for replica := first; replica < first+count; replica++ {
		data, err := p.examples(replica)
		if err != nil {
			return nil, err
		}
		g.data = append(g.data, data)
		if p.law.batch > 0 {
			g.batches = append(g.batches, p.batches(replica))
		}
		if p.law.matched > 0 {
			g.emphases = append(g.emphases, p.emphases(replica))
		}
	}
	if p.law.batch == 0 {
		g.placeAll()
	}
	return g, nil
}

// exampleSize is how many elements of tiles one example takes, over all lanes.
func (g *laneGradient[T]) exampleSize() int { return (g.Network.inputs() + 1) * g.lanes }

// placeAll moves the data to the tiles for good, in pieces that stay in cache.
func (g *laneGradient[T]) placeAll() {
	rows := make([]int, g.tile)
	for first := 0; first < g.N; first += g.tile {
		rows = rows[:min(g.tile, g.N-first)]
		for i := range rows {
			rows[i] = first + i
		}
		for lane := range g.data {
			g.place(g.tiles[first*g.exampleSize():], lane, rows)
		}
	}
	g.data = nil
}

// place makes rows of a replica's data its examples in the tiles.
func (g *laneGradient[T]) place(tiles []T, lane int, rows []int) {
	x, y := &g.data[lane].X, &g.data[lane].Y
	lanes, size, step, within := g.lanes, g.exampleSize(), g.tile*g.lanes, g.tile-1
	for i, row := range rows {
		at := (i&^within)*size + (i&within)*lanes + lane
		for _, value := range x.Data[row*x.Stride:][:x.Cols] {
			tiles[at] = value
			at += step
		}
		tiles[at] = y.Data[row*y.Stride]
	}
}

// draw prepares the step's minibatches or emphases, if the law has any.
func (g *laneGradient[T]) draw() {
	for lane, batches := range g.batches {
		g.place(g.tiles, lane, batches.next())
	}
	if g.emphases != nil {
		for lane, emphases := range g.emphases {
			copy(g.drawn.Row(lane), emphases.next())
		}
		interleave(g.machine.path, g.emphasis, g.drawn)
	}
}

func (g *laneGradient[T]) compute(ctx context.Context) {
	g.draw()
	clear(g.grad)
	block, share := blockSize*g.exampleSize(), []T{g.share()}
	for i := 0; i*block < len(g.tiles) && ctx.Err() == nil; i++ {
		var emphasis []T
		if g.emphasis != nil {
			emphasis = g.emphasis[i*blockSize*g.lanes:]
		}
		clear(g.chains)
		g.net.Backpropagate(g.tiles[i*block:min((i+1)*block, len(g.tiles))], emphasis)
		asm.Map(g.machine.path, asm.MulAdd, g.grad, g.chains, share, g.grad)
	}
	if g.Network.factored() {
		asm.Unfactor(g.machine.path, g.grad, g.w, g.Network.inputs(), g.lanes)
	}
}
