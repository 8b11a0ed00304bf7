package sgd

import (
	"context"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanenet"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

// laneGradient is the gradienter of a group with a replica in each vector lane.
type laneGradient[T kernels.Float] struct {
	*plan[T]
	net             *lanenet.Net[T]
	w, chains, grad []T
	tiles           *tiles[T]

	// For minibatches, each replica's data and draws.
	data    []Data[T]
	batches []*reader[int]

	// For matched noise, each replica's draws: in rows, and then interleaved.
	emphases []*reader[T]
	drawn    kernels.Matrix[T]
	emphasis []T
}

func newLaneGradient[T kernels.Float](ctx context.Context, p *plan[T], first, count int, w, grad []T) (*laneGradient[T], error) {
	g := &laneGradient[T]{plan: p, w: w, grad: grad, chains: asm.Aligned[T](len(w))}
	g.net = p.newLaneNet(w, g.chains)
	for replica := first; replica < first+count; replica++ {
		data, err := p.examples(ctx, replica)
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
	g.tiles = p.takeTiles(p.examplesPerStep())
	if p.law.batch == 0 {
		g.tiles.load(0, p.N, g.data)
		g.data = nil
	}
	if p.law.matched > 0 {
		g.drawn, g.emphasis = kernels.NewMatrix[T](count, p.N), asm.Aligned[T]((p.N+g.tiles.perTile)*p.lanes)
	}
	return g, nil
}

func (p *plan[T]) newLaneNet(w, chains []T) *lanenet.Net[T] {
	return lanenet.New(p.machine.path, p.Network.Widths, p.Network.Activation == Tanh, T(p.loss.decay), w, chains)
}

// takeTiles reuses those of a group that has ended, if there is one.
func (p *plan[T]) takeTiles(examples int) *tiles[T] {
	if spare, ok := p.spareTiles.Get().(*tiles[T]); ok {
		return spare
	}
	return newTiles[T](p.machine.path, examples, p.Network.inputs())
}

func (g *laneGradient[T]) release() { g.spareTiles.Put(g.tiles) }

// draw prepares the step's minibatches or emphases, if the law has any.
func (g *laneGradient[T]) draw() {
	for lane, batches := range g.batches {
		g.tiles.gather(lane, &g.data[lane], batches.next())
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
	tiles, block, share := g.tiles.data, blockSize*g.tiles.exampleSize(), []T{g.share()}
	for i := 0; i*block < len(tiles) && ctx.Err() == nil; i++ {
		var emphasis []T
		if g.emphasis != nil {
			emphasis = g.emphasis[i*blockSize*g.lanes:]
		}
		clear(g.chains)
		g.net.Backpropagate(tiles[i*block:min((i+1)*block, len(tiles))], emphasis)
		vecmath.Map(g.machine.path, vecmath.MulAdd, g.grad, g.chains, share, g.grad)
	}
	if g.Network.factored() {
		lanenet.Unfactor(g.machine.path, g.grad, g.w, g.Network.inputs(), g.lanes)
	}
}
