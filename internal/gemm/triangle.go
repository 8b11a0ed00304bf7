package gemm

import (
	"unsafe"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/internal/parallel"
)

// RunTriangle is [Product.Run] for one triangle of a square C, diagonal included. It
// gives those elements the same bits, and neither reads nor writes the others. The
// product has terms, and its epilogue only scales.
func (p *Product[T]) RunTriangle(path asm.Path, threads int, upper bool) {
	if asm.RaceDetector {
		p.noteTriangle(upper)
	}
	const tasksPerThread = 4
	threads = parallel.Threads(threads, worthThreads[T](path, p.M, p.N, p.K)/2)
	cols := blockCols[T](p.N, min(p.K, Chain))
	if threads == 1 {
		for j := 0; j < p.N; j += cols {
			p.runTrapezium(path, upper, j, min(j+cols, p.N))
		}
		return
	}
	cols = min(cols, roundUp(ceilDiv(p.N, tasksPerThread*threads), widestPanel[T]()))
	shared, width, tasks := *p, cols, ceilDiv(p.N, cols) // copies escape, as in runParallel
	parallel.For(threads, tasks, func(task int) {
		if upper {
			task = tasks - 1 - task // the tallest first
		}
		shared.runTrapezium(path, upper, task*width, min((task+1)*width, shared.N))
	})
}

// span is the columns of row i, between j0 and j1, that lie in the triangle.
func span(upper bool, i, j0, j1 int) (first, end int) {
	if upper {
		return i, j1
	}
	return j0, i + 1
}

func (p *Product[T]) noteTriangle(upper bool) {
	asm.NoteMatrixRead(p.A.stored(p.M, p.K))
	asm.NoteMatrixRead(p.B.stored(p.K, p.N))
	for i := range p.M {
		first, end := span(upper, i, 0, p.N)
		asm.NoteWrite(p.C[i*p.CStride:][first:end])
	}
}

// A trapezium is the triangle's part of the columns j0 to j1, which share a block of B.
// It is a rectangle and bands of rows that reach the diagonal. A band ends in a square,
// and strips of the square pass through a buffer, so the kernel sees only rectangles.
type trapezium[T asm.Float] struct {
	blocking[T]
	upper  bool
	j0, j1 int
	// panels says where the block of B lies.
	panels matmul.Block[T]
	strip  []T
}

func (p *Product[T]) runTrapezium(path asm.Path, upper bool, j0, j1 int) {
	t := trapezium[T]{upper: upper, j0: j0, j1: j1}
	t.path, t.rows = path, blockRows
	band := roundUp(blockRows, matmul.PanelWidth[T](path))
	sizeOfStrip, sizeOfA := asm.LineWidth[T]()*band, max(band, 2*blockRows)*spreadStride[T]()
	strip, b, loan := scratchSpace[T](sizeOfStrip+sizeOfA, roundUp(j1-j0, widestPanel[T]())*min(p.K, Chain))
	defer loan.Return()
	t.strip = unsafe.Slice(strip, sizeOfStrip)
	clear(t.strip) // a subnormal number left there could slow the kernel
	if p.A.ColStride != 1 {
		t.rows, t.packedA = 2*blockRows, asm.Advance(strip, sizeOfStrip)
	}

	rectangle := region{j1, p.M, j0, j1}
	if upper {
		rectangle = region{0, j0, j0, j1}
	}
	for k := 0; k < p.K; k += Chain {
		depth := min(Chain, p.K-k)
		setPanels(&t.panels, b, matmul.PanelWidth[T](path), depth)
		packB(path, &t.panels, &p.B, k, depth, j0, j1-j0)
		for i := j0; i < j1; i += band {
			p.runBand(&t, i, min(i+band, j1), k)
		}
		p.multiplyRows(&t.blocking, &t.panels, rectangle, k)
	}
}

// runBand adds the chains from term k to rows i0 to i1. i0 is the first column of a panel.
func (p *Product[T]) runBand(t *trapezium[T], i0, i1, k int) {
	var a matmul.Block[T]
	p.describe(&a, region{i0, i1, i0, i1}, k)
	if t.packedA != nil {
		packA(t.path, &a, t.packedA)
	}
	blockOf := func(r region) (b matmul.Block[T]) {
		p.describe(&b, r, k)
		b.A, b.AStride, b.ATermStride = asm.Advance(a.A, (r.i0-i0)*a.AStride), a.AStride, a.ATermStride
		width, j := t.panels.PanelWidth, r.j0-t.j0
		setPanels(&b, asm.Advance(t.panels.B, j/width*t.panels.PanelStride+j%width), width, b.Depth)
		return b
	}

	beside := region{i0, i1, t.j0, i0}
	if t.upper {
		beside = region{i0, i1, i1, t.j1}
	}
	if beside.cols() > 0 {
		b := blockOf(beside)
		b.Prefetch = b.Depth >= Chain/2 && exceedsL2[T](p.M, p.N)
		matmul.Multiply(t.path, &b)
	}
	// A strip may start within a panel only if it ends there too. It does: a band is
	// one panel, or the panels are as wide as a strip is high.
	for i, height := i0, asm.LineWidth[T](); i < i1; i += height {
		r := region{i, min(i+height, i1), i0, min(i+height, i1)}
		if t.upper {
			r.j0, r.j1 = i, i1
		}
		b := blockOf(r)
		p.multiplyStrip(t, &b, r)
	}
}

// multiplyStrip computes a block that the diagonal crosses.
func (p *Product[T]) multiplyStrip(t *trapezium[T], b *matmul.Block[T], r region) {
	stride := roundUp(r.cols(), asm.LineWidth[T]())
	row := func(i int) (inC, inStrip []T) {
		first, end := span(t.upper, i, r.j0, r.j1)
		return p.C[i*p.CStride:][first:end], t.strip[(i-r.i0)*stride+first-r.j0:]
	}
	if b.Epilogue.Addend == b.C {
		for i := r.i0; i < r.i1; i++ {
			inC, inStrip := row(i)
			copy(inStrip, inC)
		}
		b.Epilogue.Addend, b.Epilogue.AddendStride = &t.strip[0], stride
	}
	b.C, b.CStride = &t.strip[0], stride
	matmul.Multiply(t.path, b)
	for i := r.i0; i < r.i1; i++ {
		copy(row(i))
	}
}
