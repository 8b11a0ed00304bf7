package engine

import (
	"context"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanenet"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/interleave"
	"github.com/basin/basin/sgd/internal/mlp"
)

// lanes is what the two engines on the lane kernel share.
type lanes[T kernels.Float] struct {
	*Problem[T]
	path     asm.Path
	net      *lanenet.Net[T]
	tiles    *tiles[T]
	chains   []T  // a vector for each weight
	w, grad  []T  // the group's
	share    [1]T // as an operand
	factored bool
	direct   bool // the chains are the gradient
	// importances, unless nil, has a vector for each example that multiplies its
	// slope. The tiles' padding adds nothing to a gradient without biases; with
	// them it needs an importance of 0.
	importances []T
}

// newLanes has room for so many examples in each lane. weights has a vector for
// each weight. If direct, one block is the whole gradient, and needs no folding.
func newLanes[T kernels.Float](p *Problem[T], path asm.Path, examples int, weights, w, grad []T, direct bool) lanes[T] {
	e := lanes[T]{Problem: p, path: path, w: w, grad: grad, direct: direct}
	e.share[0], e.factored = p.share(), p.Net.Factored()
	spec := lanenet.Spec[T]{Tanh: p.Net.Tanh, Factored: e.factored, Decay: T(p.Loss.Decay)}
	if direct {
		e.chains, spec.Share = grad, p.share()
	} else {
		e.chains = asm.Aligned[T](len(weights))
	}
	for _, layer := range p.Net.Layers {
		spec.Layers = append(spec.Layers, lanenet.Shape(layer))
	}
	e.net = lanenet.New(path, spec, weights, e.chains)
	if e.tiles, _ = p.spareTiles.Get().(*tiles[T]); e.tiles == nil {
		e.tiles = newTiles[T](path, examples, p.Net)
	}
	if p.Net.Bias || p.Sampling.MatchedM > 0 {
		e.importances = asm.Aligned[T]((examples + e.tiles.perTile) * e.tiles.lanes)
	}
	return e
}

// admit gives n examples of a lane, from the start'th on, an importance of 1.
func (e *lanes[T]) admit(lane, start, n int) {
	for i := start; i < start+n && e.importances != nil; i++ {
		e.importances[i*e.tiles.lanes+lane] = 1
	}
}

// blockChains sums each lane's i'th block of examples into the chains.
func (e *lanes[T]) blockChains(i int) {
	size, importances := mlp.BlockSize*e.tiles.exampleSize(), e.importances
	if importances != nil {
		importances = importances[i*mlp.BlockSize*e.tiles.lanes:]
	}
	e.net.Backpropagate(e.tiles.data[i*size:min((i+1)*size, len(e.tiles.data))], importances)
}

// fold adds a block's chains to the gradient.
func (e *lanes[T]) fold(chains []T) {
	vecmath.Map(e.path, vecmath.MulAdd, e.grad, chains, e.share[:], e.grad)
}

// complete follows the last block.
func (e *lanes[T]) complete() {
	if e.factored {
		lanenet.Unfactor(e.path, e.grad, e.w, e.Net.Inputs(), len(e.w)/e.Net.Dim)
	}
}

func (e *lanes[T]) Release() { e.spareTiles.Put(e.tiles) }

// replicaLanes is the engine of kind [ReplicaLanes].
type replicaLanes[T kernels.Float] struct {
	lanes[T]
	draw func() // prepares a step's minibatches or importances; nil if it has none
}

// oneBlock reports whether the kernel can finish a replica's gradient by itself.
func (p *Problem[T]) oneBlock() bool { return p.perStep() <= mlp.BlockSize && p.share() != 0 }

func newReplicaLanes[T kernels.Float](p *Problem[T], path asm.Path, replicas []Replica[T], w, grad []T) *replicaLanes[T] {
	e := &replicaLanes[T]{lanes: newLanes(p, path, p.perStep(), w, w, grad, p.oneBlock())}
	if p.Sampling.Batch > 0 {
		e.draw = e.minibatches(replicas)
	} else {
		all := make([]mlp.Examples[T], len(replicas))
		for i, r := range replicas {
			all[i] = r.Examples
		}
		e.tiles.load(0, p.N, all)
	}
	if p.Sampling.MatchedM > 0 {
		e.draw = e.matchedNoise(replicas)
	}
	for lane := range replicas {
		e.admit(lane, 0, p.perStep())
	}
	return e
}

func (e *replicaLanes[T]) Gradient(ctx context.Context) {
	if e.draw != nil {
		e.draw()
	}
	if e.direct {
		e.blockChains(0)
	} else {
		clear(e.grad)
		for i := 0; i*mlp.BlockSize < e.perStep() && ctx.Err() == nil; i++ {
			e.blockChains(i)
			e.fold(e.chains)
		}
	}
	e.complete()
}

// blockLanes is the engine of kind [BlockLanes]. Every lane has the same weights.
// A block's sums are its own, so no bit differs from a replica in each lane; but
// only one replica's data has to stay in cache.
type blockLanes[T kernels.Float] struct {
	lanes[T]
	repeated []T               // a vector for each weight
	byBlock  kernels.Matrix[T] // the chains, with a row for each lane
}

// rounds is how many times the lanes are filled with blocks.
func (p *Problem[T]) rounds(lanes int) int { return ceilDiv(p.N, lanes*mlp.BlockSize) }

func newBlockLanes[T kernels.Float](p *Problem[T], path asm.Path, data mlp.Examples[T], w, grad []T) *blockLanes[T] {
	width := asm.Lanes[T](path)
	e := &blockLanes[T]{repeated: asm.Aligned[T](width * len(w)), byBlock: kernels.NewMatrix[T](width, ceilDiv(len(w), width)*width)}
	e.lanes = newLanes(p, path, p.rounds(width)*mlp.BlockSize, e.repeated, w, grad, false)
	for round := range p.rounds(width) {
		var blocks []mlp.Examples[T]
		for i := round * width * mlp.BlockSize; i < p.N && len(blocks) < width; i += mlp.BlockSize {
			e.admit(len(blocks), round*mlp.BlockSize, data.Block(i).X.Rows)
			blocks = append(blocks, data.Block(i))
		}
		e.tiles.load(round*mlp.BlockSize, mlp.BlockSize, blocks)
	}
	return e
}

func (e *blockLanes[T]) Gradient(ctx context.Context) {
	width, dim, blocks := e.tiles.lanes, len(e.w), ceilDiv(e.N, mlp.BlockSize)
	interleave.Rows(e.path, e.repeated, kernels.Matrix[T]{Rows: width, Cols: dim, Data: e.w}) // with no stride, every row is w
	clear(e.grad)
	for round := 0; round*width < blocks && ctx.Err() == nil; round++ {
		e.blockChains(round)
		for d := 0; d < dim; d += width {
			matmul.Transpose(e.path, &e.byBlock.Data[d], e.byBlock.Stride, &e.chains[d*width], width, min(width, dim-d), width)
		}
		for lane := range min(width, blocks-round*width) {
			e.fold(e.byBlock.Row(lane))
		}
	}
	e.complete()
}
