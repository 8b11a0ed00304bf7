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
	width    int // of a vector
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

// newLanes has room for so many examples in each lane, but no tiles yet. weights has a vector
// for each weight. The spec's Share, unless 0, says that one block is the whole gradient.
func newLanes[T kernels.Float](p *Problem[T], path asm.Path, spec lanenet.Spec[T], examples int, weights, w, grad []T) lanes[T] {
	e := lanes[T]{Problem: p, path: path, width: asm.Lanes[T](path), w: w, grad: grad, chains: grad}
	e.share[0], e.factored, e.direct = p.share(), spec.Factored, spec.Share != 0
	if !e.direct {
		e.chains = asm.Aligned[T](len(weights))
	}
	e.net = lanenet.New(path, spec, weights, e.chains)
	tile := lanenet.TileSize(path)
	if p.Importances != Ones || p.Net.Bias && (examples != p.perStep() || examples%tile != 0) {
		e.importances = asm.Aligned[T]((examples + tile) * e.width)
	}
	return e
}

func (p *Problem[T]) laneSpec() lanenet.Spec[T] {
	spec := lanenet.Spec[T]{
		Activation: p.Net.Activation.Lanes, Factored: p.Net.Factored(),
		Loss: p.Loss.Lanes, Decay: T(p.Loss.Decay), Targets: p.targets(),
	}
	for _, layer := range p.Net.Layers {
		spec.Layers = append(spec.Layers, lanenet.Shape(layer))
	}
	return spec
}

// ownTiles gives the engine room for so many examples in each lane.
func (e *lanes[T]) ownTiles(examples int) {
	if e.tiles, _ = e.spareTiles.Get().(*tiles[T]); e.tiles == nil {
		e.tiles = newTiles(e.Problem, e.path, examples, e.width)
	}
}

// shareTiles gives the engine the examples that all groups read.
func (e *lanes[T]) shareTiles(data *mlp.Examples[T]) {
	e.loadShared.Do(func() {
		t := newTiles(e.Problem, e.path, e.N, lanenet.CellSize[T](e.path, true))
		for i := range e.N {
			for lane := range t.cell {
				t.put(lane, i, data, i)
			}
		}
		e.sharedTiles = t
	})
	e.tiles = e.sharedTiles
}

// admit gives n examples of a lane, from the start'th on, the importances that a
// replica's examples have from the first'th on.
func (e *lanes[T]) admit(lane, start, n int, r *Replica[T], first int) {
	for i := 0; i < n && e.importances != nil; i++ {
		importance := T(1)
		if r.Fixed != nil {
			importance = r.Fixed[first+i]
		}
		e.importances[(start+i)*e.width+lane] = importance
	}
}

// blockChains sums each lane's i'th block of examples into the chains.
func (e *lanes[T]) blockChains(i int) {
	size, importances := mlp.BlockSize*e.tiles.exampleSize(), e.importances
	if importances != nil {
		importances = importances[i*mlp.BlockSize*e.width:]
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

func (e *lanes[T]) Release() {
	if e.tiles != e.sharedTiles {
		e.spareTiles.Put(e.tiles)
	}
}

// replicaLanes is the engine of kind [ReplicaLanes].
type replicaLanes[T kernels.Float] struct {
	lanes[T]
	draw func() // prepares a step's minibatches or importances; nil if it has none
}

// sharesTiles reports whether every lane takes the same examples at every step.
func (p *Problem[T]) sharesTiles() bool { return p.Shared && p.Batch == 0 }

func newReplicaLanes[T kernels.Float](p *Problem[T], path asm.Path, replicas []Replica[T], w, grad []T) *replicaLanes[T] {
	spec := p.laneSpec()
	spec.Shared = p.sharesTiles()
	if p.perStep() <= mlp.BlockSize {
		spec.Share = p.share()
	}
	e := &replicaLanes[T]{lanes: newLanes(p, path, spec, p.perStep(), w, w, grad)}
	switch {
	case spec.Shared:
		e.shareTiles(&replicas[0].Examples)
	case p.Batch > 0:
		e.ownTiles(p.Batch)
		e.draw = e.minibatches(replicas)
	default:
		all := make([]mlp.Examples[T], len(replicas))
		for i, r := range replicas {
			all[i] = r.Examples
		}
		e.ownTiles(p.N)
		e.tiles.load(0, p.N, all)
	}
	if p.Importances == Drawn {
		e.draw = e.drawnImportances(replicas)
	}
	for lane := range replicas {
		e.admit(lane, 0, p.perStep(), &replicas[lane], 0)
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

func newBlockLanes[T kernels.Float](p *Problem[T], path asm.Path, r Replica[T], w, grad []T) *blockLanes[T] {
	width := asm.Lanes[T](path)
	e := &blockLanes[T]{repeated: asm.Aligned[T](width * len(w)), byBlock: kernels.NewMatrix[T](width, ceilDiv(len(w), width)*width)}
	e.lanes = newLanes(p, path, p.laneSpec(), p.rounds(width)*mlp.BlockSize, e.repeated, w, grad)
	e.ownTiles(p.rounds(width) * mlp.BlockSize)
	for round := range p.rounds(width) {
		var blocks []mlp.Examples[T]
		for i := round * width * mlp.BlockSize; i < p.N && len(blocks) < width; i += mlp.BlockSize {
			e.admit(len(blocks), round*mlp.BlockSize, r.Block(i).X.Rows, &r, i)
			blocks = append(blocks, r.Block(i))
		}
		e.tiles.load(round*mlp.BlockSize, mlp.BlockSize, blocks)
	}
	return e
}

func (e *blockLanes[T]) Gradient(ctx context.Context) {
	width, dim, blocks := e.width, len(e.w), ceilDiv(e.N, mlp.BlockSize)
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
