package sgd

import (
	"context"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanenet"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
)

// spreadGradient is the gradienter of one replica of a small network with many
// examples. Each vector lane takes a block of them, with the same weights. A
// block's sums are its own, so no bit differs from a replica in each lane; but
// a sixteenth of the data has to stay in cache.
type spreadGradient[T kernels.Float] struct {
	*plan[T]
	net     *lanenet.Net[T]
	w, grad []T
	tiles   *tiles[T]

	repeated, chains []T               // a vector for each weight
	byBlock          kernels.Matrix[T] // the chains, with a row for each lane
}

// rounds is how many times the lanes are filled with blocks.
func (p *plan[T]) rounds(lanes int) int { return ceilDiv(p.N, lanes*blockSize) }

func newSpreadGradient[T kernels.Float](ctx context.Context, p *plan[T], replica int, w, grad []T) (*spreadGradient[T], error) {
	data, err := p.examples(ctx, replica)
	if err != nil {
		return nil, err
	}
	lanes := asm.Lanes[T](p.machine.path)
	g := &spreadGradient[T]{
		plan: p, w: w, grad: grad, tiles: p.takeTiles(p.rounds(lanes) * blockSize),
		repeated: asm.Aligned[T](lanes * p.dim), chains: asm.Aligned[T](lanes * p.dim),
		byBlock: kernels.NewMatrix[T](lanes, ceilDiv(p.dim, lanes)*lanes),
	}
	g.net = p.newLaneNet(g.repeated, g.chains)
	for round := range p.rounds(lanes) {
		var blocks []Data[T]
		for i := round * lanes * blockSize; i < p.N && len(blocks) < lanes; i += blockSize {
			blocks = append(blocks, data.slice(i, min(i+blockSize, p.N)))
		}
		g.tiles.load(round*blockSize, blockSize, blocks)
	}
	return g, nil
}

func (g *spreadGradient[T]) release() { g.spareTiles.Put(g.tiles) }

func (g *spreadGradient[T]) compute(ctx context.Context) {
	path, lanes := g.machine.path, g.tiles.lanes
	interleave(path, g.repeated, kernels.Matrix[T]{Rows: lanes, Cols: g.dim, Data: g.w}) // with no stride, every row is w
	clear(g.grad)
	size, share, blocks := blockSize*g.tiles.exampleSize(), []T{g.share()}, ceilDiv(g.N, blockSize)
	for round := 0; round*lanes < blocks && ctx.Err() == nil; round++ {
		clear(g.chains)
		g.net.Backpropagate(g.tiles.data[round*size:][:size], nil)
		for d := 0; d < g.dim; d += lanes {
			matmul.Transpose(path, &g.byBlock.Data[d], g.byBlock.Stride, &g.chains[d*lanes], lanes, min(lanes, g.dim-d), lanes)
		}
		for lane := range min(lanes, blocks-round*lanes) {
			vecmath.Map(path, vecmath.MulAdd, g.grad, g.byBlock.Row(lane), share, g.grad)
		}
	}
	if g.Network.factored() {
		lanenet.Unfactor(path, g.grad, g.w, g.Network.inputs(), 1)
	}
}
