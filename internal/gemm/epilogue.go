package gemm

import (
	"math"
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/asm/vecmath"
)

// An Epilogue says what becomes of a product's sums:
//
//	C = activation(gate(Alpha·A·B + addend))
//
// The kernels do the cheap steps on each tile, in registers. A costly activation
// runs on each block as the kernel leaves it, while that is in the cache.
type Epilogue[T asm.Float] struct {
	// The addend is Beta·C if Beta is not 0, else Bias in every row, else +0. With an
	// Alpha of 0, A and B are not read.
	Alpha, Beta T
	Bias        []T

	// Gate, if set, is M×N. Sums become +0 unless their gate is above 0, or with
	// GateBySign unless its sign bit is clear.
	Gate       []T
	GateStride int
	GateBySign bool

	Activation Activation
}

// An Activation is a function of each element.
type Activation uint8

// The activations. The first three are a floor, and the others are costly.
const (
	Identity Activation = iota
	ReLU
	// SignedReLU leaves -0 for what is below 0, so that the sign bit tells a unit
	// that is off from one that is at 0.
	SignedReLU
	// Tanh is package sgd's, which is accurate only absolutely.
	Tanh
	PreciseTanh
	GELU
	GELUTanh
	SiLU
	Sigmoid
)

var formulas = [...]vecmath.Formula{
	Tanh: vecmath.Tanh, PreciseTanh: vecmath.PreciseTanh, GELU: vecmath.GELU,
	GELUTanh: vecmath.GELUTanh, SiLU: vecmath.SiLU, Sigmoid: vecmath.Sigmoid,
}

var floors = [...]float64{Identity: math.Inf(-1), ReLU: 0, SignedReLU: math.Copysign(0, -1)}

func isCostly[A ~uint8](a A) bool { return int(a) >= len(floors) }

// floorOf is the part of an activation that the kernels do.
func floorOf[T asm.Float](a Activation) T {
	if isCostly(a) {
		a = Identity
	}
	return T(floors[a])
}

// activateRows applies a costly activation in place.
func activateRows[T asm.Float](path asm.Path, a Activation, first *T, rows, cols, stride int) {
	vecmath.ApplyInPlace(path, formulas[a], first, rows, cols, stride)
}

// zeros is the addend of a call that has none. It is as wide as any block, and no whole
// layer may be wider.
var zeros [widestLayer]uint64

const widestLayer = widestBlock / 8 // in columns

// biasAt is the addend for the columns from j on, of a bias that may be nil.
func biasAt[T asm.Float](bias []T, j int) *T {
	if bias == nil {
		return (*T)(unsafe.Pointer(&zeros))
	}
	return &bias[j]
}

// forTiles sets the epilogue of a block whose C is the region. Of the chains of a
// sum, the first is folded into the addend, and the last is gated and activated.
func (e *Epilogue[T]) forTiles(b *matmul.Block[T], r region, first, last bool) {
	tile := &b.Epilogue
	tile.Addend, tile.AddendStride, tile.Alpha, tile.Beta = b.C, b.CStride, e.Alpha, 1
	switch {
	case !first:
	case e.Beta != 0:
		tile.Beta = e.Beta
	default:
		tile.Addend, tile.AddendStride = biasAt(e.Bias, r.j0), 0
	}
	tile.Scaled = tile.Alpha != 1 || tile.Beta != 1

	tile.Floor, tile.Gate = floorOf[T](Identity), nil
	if !last {
		return
	}
	tile.Floor = floorOf[T](e.Activation)
	if e.Gate != nil {
		tile.Gate, tile.GateStride, tile.GateBySign = &e.Gate[r.i0*e.GateStride+r.j0], e.GateStride, e.GateBySign
	}
}

// afterBlock follows each call of a kernel on the chains that begin at term k.
func (p *Product[T]) afterBlock(path asm.Path, b *matmul.Block[T], k int) {
	if isCostly(p.Activation) && k+Chain >= p.terms() {
		activateRows(path, p.Activation, b.C, b.Rows, b.Cols, b.CStride)
	}
}

func (p *Product[T]) runEpilogueAlone(path asm.Path) {
	width := widestBlock / asm.SizeOf[T]()
	for j := 0; j < p.N; j += width {
		r := region{0, p.M, j, min(j+width, p.N)}
		b := matmul.Block[T]{Rows: r.rows(), Cols: r.cols(), C: &p.C[j], CStride: p.CStride}
		p.forTiles(&b, r, true, true)
		b.Epilogue.Alpha = 1
		matmul.EpilogueAlone(&b)
		p.afterBlock(path, &b, 0)
	}
}
