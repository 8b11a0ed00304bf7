package engine

import (
	"runtime"
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanenet"
	"github.com/basin/basin/internal/gemm"
	"github.com/basin/basin/internal/parallel"
	"github.com/basin/basin/sgd/internal/machine"
	"github.com/basin/basin/sgd/internal/mlp"
)

// A Plan says how replicas share the lanes and the threads.
type Plan struct {
	Kind    Kind
	Lanes   int // replicas in a group
	Workers int // groups at a time
	// Machine is what each group may use.
	machine.Machine
}

// Groups is how many groups count replicas make.
func (p Plan) Groups(count int) int { return ceilDiv(count, p.Lanes) }

// Choose plans a run of count replicas.
func (p *Problem[T]) Choose(count int, m machine.Machine) Plan {
	// Goroutines beyond the processors would add memory and no speed.
	threads := parallel.Threads(m.Threads, runtime.GOMAXPROCS(0))
	plan := Plan{Kind: p.fastest(count, threads, m.Path), Lanes: 1, Machine: m}
	if plan.Kind == ReplicaLanes {
		plan.Lanes = asm.Lanes[T](m.Path)
	}
	plan.Workers = parallel.Threads(threads, plan.Groups(count))
	plan.Threads = threads / plan.Workers
	return plan
}

var kinds = []Kind{Products, ReplicaLanes, BlockLanes}

// Kinds lists the engines that can serve the problem on a path.
func (p *Problem[T]) Kinds(path asm.Path) []Kind {
	switch {
	case !p.fitsLaneKernel(path):
		return kinds[:1]
	case p.isRandom(): // blocks would have to be dealt out again at every step
		return kinds[:2]
	default:
		return kinds
	}
}

func (p *Problem[T]) fitsLaneKernel(path asm.Path) bool {
	const mostWeights = 1 << 12
	// The kernel sums a unit's terms in one chain.
	tooWide := func(l mlp.Layer) bool { return max(l.Rows, l.Cols) > gemm.Chain }
	return p.Objective == nil && asm.Paths[path].LaneTile > 0 &&
		p.Net.Activation.Lanes != 0 && p.Loss.Lanes != 0 &&
		p.Net.Dim <= mostWeights && !slices.ContainsFunc(p.Net.Layers, tooWide)
}

func (p *Problem[T]) fastest(count, threads int, path asm.Path) Kind {
	offered, lanes := p.Kinds(path), asm.Lanes[T](path)
	if !slices.Contains(offered, ReplicaLanes) {
		return Products
	}
	perGroup := p.laneCycles(p.perStep(), lanenet.CellSize[T](path, p.sharesTiles()))
	alone, perReplica := Products, p.productCycles(lanes)
	if path == asm.Generic {
		perReplica = 1.4 * perGroup / float64(lanes) // the portable code pays in full for empty lanes
	} else if cycles := p.blockCycles(lanes); cycles < perReplica && slices.Contains(offered, BlockLanes) {
		alone, perReplica = BlockLanes, cycles
	}
	// Idle threads are worth only a little more work in all.
	const mostExtraWork = 1.25
	groups := ceilDiv(count, lanes)
	sooner := float64(ceilDiv(groups, threads))*perGroup < float64(ceilDiv(count, threads))*perReplica
	cheaper := mostExtraWork*float64(groups)*perGroup < float64(count)*perReplica
	if p.groupFitsMemory(path) && (sooner || cheaper) {
		return ReplicaLanes
	}
	return alone
}

// groupFitsMemory reports whether a replica in each lane can have all its examples at hand.
func (p *Problem[T]) groupFitsMemory(path asm.Path) bool {
	const mostValues = 1 << 24
	lanes := asm.Lanes[T](path)
	held := float64(p.Held)
	switch {
	case p.sharesTiles():
		held += float64(p.N) * (1 + float64(p.columns()*lanenet.CellSize[T](path, true))/float64(lanes))
	case p.Shared:
		held += float64(p.Batch) * float64(p.columns())
	default:
		held += float64(max(p.Batch, p.N)) * float64(p.columns())
	}
	return held*float64(lanes) <= mostValues
}

// multiplications is how many one example takes, up and down.
func (p *Problem[T]) multiplications() float64 { return float64(3*p.Net.Dim - p.Net.Layers[0].End()) }

// laneCycles is roughly the time of a step in which each lane takes n examples, whose
// values are cells of so many elements.
func (p *Problem[T]) laneCycles(n, cell int) float64 {
	perExample := 1.15*p.multiplications() + 20
	if bytes := cell * p.columns() * asm.SizeOf[T](); n > asm.L2Bytes()/bytes {
		perExample += float64(bytes) / 8
	}
	return float64(n)*perExample + 300
}

// blockCycles is roughly the time of a step for one replica that fills the lanes.
func (p *Problem[T]) blockCycles(lanes int) float64 {
	rounds := p.rounds(lanes)
	return p.laneCycles(rounds*mlp.BlockSize, lanes) + float64(rounds)*float64(8*p.Net.Dim+50*lanes)
}

// productCycles is roughly the time of a step for one replica on the products.
func (p *Problem[T]) productCycles(lanes int) float64 {
	units := p.Net.Inputs()
	for _, layer := range p.Net.Layers {
		units += layer.Rows
	}
	n, layers := float64(p.perStep()), float64(len(p.Net.Layers))
	return n*(1.15*p.multiplications()/float64(lanes)+1.5*float64(units)+7*layers) + 600*layers
}
