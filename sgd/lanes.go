package sgd

import (
	"context"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/kernels"
)

// laneGradient is the gradienter of a group with a replica in each vector lane.
type laneGradient[T kernels.Float] struct {
	*plan[T]
	net          *asm.LaneNet[T]
	chains, grad []T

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
	g := &laneGradient[T]{plan: p, grad: grad, chains: asm.Aligned[T](len(w)), tile: asm.LaneTile(p.machine.path)}
	g.net = asm.NewLaneNet(p.machine.path, p.Network.Widths, p.Network.Activation == Tanh, T(p.loss.decay), w, g.chains)
	padded := ceilDiv(p.examplesPerStep(), g.tile) * g.tile
	g.tiles = asm.Aligned[T](padded * g.exampleSize())
	if p.law.matched > 0 {
		g.drawn, g.emphasis = kernels.NewMatrix[T](count, p.N), asm.Aligned[T](padded*p.lanes)
	}
	for lane := range count {
		data, err := p.examples(first + lane)
		if err != nil {
			return nil, err
		}
		if p.law.batch > 0 {
			g.data, g.batches = append(g.data, data), append(g.batches, p.batches(first+lane))
			continue
		}
		for i := range p.N {
			g.place(lane, i, &data, i)
		}
		if p.law.matched > 0 {
			g.emphases = append(g.emphases, p.emphases(first+lane))
		}
	}
	return g, nil
}

// exampleSize is how many elements of tiles one example takes, over all lanes.
func (g *laneGradient[T]) exampleSize() int { return (g.Network.inputs() + 1) * g.lanes }

// place makes a row of data the lane's example i.
func (g *laneGradient[T]) place(lane, i int, data *Data[T], row int) {
	inTile, tiles, step := i&(g.tile-1), g.tiles, g.tile*g.lanes
	at := (i-inTile)*g.exampleSize() + inTile*g.lanes + lane
	for _, x := range data.X.Data[row*data.X.Stride:][:data.X.Cols] {
		tiles[at] = x
		at += step
	}
	tiles[at] = data.Y.Data[row*data.Y.Stride]
}

// draw prepares the step's minibatches or emphases, if the law has any.
func (g *laneGradient[T]) draw() {
	for lane, batches := range g.batches {
		for i, row := range batches.next() {
			g.place(lane, i, &g.data[lane], row)
		}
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
}
