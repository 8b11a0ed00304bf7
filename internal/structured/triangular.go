package structured

import (
	"math"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/internal/parallel"
	"github.com/basin/basin/internal/scratch"
)

// An Operation is what a triangular matrix does to X, in place.
type Operation bool

// The operations. Solve is substitution, and inverts no block.
const (
	Multiply Operation = false // X = alpha·A·X
	Solve    Operation = true  // X = alpha·A⁻¹·X
)

// kernelOrder is the largest triangle that one call of a kernel takes.
const kernelOrder = 128

// HasReciprocals reports whether the diagonal's reciprocals are normal numbers, as
// [Triangle.Apply] needs to solve: it multiplies by them.
func (t *Triangle[T]) HasReciprocals() bool {
	least := 0x1p-1022
	if asm.SizeOf[T]() == 4 {
		least = 0x1p-126
	}
	for i := 0; !t.Unit && i < t.order(); i++ {
		if size := math.Abs(float64(t.diagonal(i))); !(least <= size && size*least <= 1) {
			return false
		}
	}
	return true
}

// Apply does the operation on at most threads goroutines; 0 stands for GOMAXPROCS.
func (t Triangle[T]) Apply(path asm.Path, threads int, op Operation, alpha T, x Matrix[T]) {
	// The columns are independent, but each share packs all of the triangle again.
	const leastShare = 64
	n, cols := x.Size()
	work := float64(n) * float64(n) / 2 * float64(cols) * float64(asm.SizeOf[T]())
	shares := parallel.Threads(threads, int(min(work/float64(asm.Paths[path].ThreadWork), float64(cols/leastShare))))
	if shares == 1 {
		application[T]{path, threads, op}.byHalves(alpha, t, x)
		return
	}
	shared, all, width := t, x, ((cols-1)/shares/leastShare+1)*leastShare // copies escape, so that the arguments need not
	parallel.For(shares, (cols+width-1)/width, func(share int) {
		application[T]{path, 1, op}.byHalves(alpha, shared, all.block(0, n, share*width, min((share+1)*width, cols)))
	})
}

// An application is what stays the same while a triangle is halved.
type application[T asm.Float] struct {
	path    asm.Path
	threads int
	op      Operation
}

func (a application[T]) byHalves(alpha T, t Triangle[T], x Matrix[T]) {
	if t.order() <= kernelOrder {
		a.byPanels(alpha, &t, &x)
		return
	}
	half := t.half(matmul.PanelWidth[T](a.path))
	// One half of X depends on itself alone, and the other on both.
	free, bound, between := t.split(half)
	xFree, xBound := x.splitRows(half)
	if t.Upper {
		free, bound, xFree, xBound = bound, free, xBound, xFree
	}
	if a.op == Solve {
		a.byHalves(alpha, free, xFree)
		p := Product(-1, between, xFree, alpha, xBound)
		p.Run(a.path, a.threads)
		a.byHalves(1, bound, xBound)
		return
	}
	a.byHalves(alpha, bound, xBound)
	p := Product(alpha, between, xFree, 1, xBound)
	p.Run(a.path, a.threads)
	a.byHalves(alpha, free, xFree)
}

// byPanels takes X through a buffer, as many panels at a time as stay in L1.
func (a application[T]) byPanels(alpha T, t *Triangle[T], x *Matrix[T]) {
	const bufferBytes = 8 << 10
	n, cols := x.Size()
	panel := matmul.PanelWidth[T](a.path)
	width := max(1, min(bufferBytes/asm.SizeOf[T]()/n, cols)/panel) * panel
	data, loan := scratch.Borrow[T](n*width + n)
	defer loan.Return()
	buffer, diagonal := data[:n*width], data[n*width:]
	k := a.describe(t, buffer, width, diagonal)
	start := k.X
	t.noteRead()
	for j := 0; j < cols; j += width {
		part := x.block(0, n, j, min(j+width, cols))
		held := Matrix[T]{Stored: asm.Matrix[T]{Rows: n, Cols: min(width, cols-j), Data: buffer, Stride: width}}
		if held.Stored.Cols%asm.Lanes[T](a.path) != 0 {
			clear(buffer) // a subnormal number in an idle lane could slow the kernel
		}
		assign(a.path, held, part)
		if alpha != 1 {
			matvec.Convert(a.path, held.Stored, float64(alpha), held.Stored)
		}
		for done := 0; done < held.Stored.Cols; done += panel {
			k.X, k.Cols = asm.Advance(start, done), min(panel, held.Stored.Cols-done)
			if a.op == Solve {
				matmul.SolveLower(a.path, &k)
			} else {
				matmul.MultiplyUpper(a.path, &k)
			}
		}
		assign(a.path, part, held)
	}
}

// describe fills in the diagonal's factors. Each kernel takes one kind of triangle, and
// gets the other from its last row to its first.
func (a application[T]) describe(t *Triangle[T], buffer []T, width int, diagonal []T) matmul.Triangle[T] {
	n, view := t.order(), t.View()
	first, step := 0, 1
	if t.Upper == (a.op == Solve) {
		first, step = n-1, -1
	}
	for i := range diagonal {
		switch {
		case t.Unit:
			diagonal[i] = 1
		case a.op == Solve:
			diagonal[i] = 1 / t.diagonal(first+i*step)
		default:
			diagonal[i] = t.diagonal(first + i*step)
		}
	}
	return matmul.Triangle[T]{
		Order: n, Diagonal: &diagonal[0],
		A: &view.Data[first*(t.Stored.Stride+1)], AStride: step * view.RowStride, ATermStride: step * view.ColStride,
		X: &buffer[first*width], XStride: step * width,
	}
}

// noteRead tells the race detector of the elements off the diagonal.
func (t *Triangle[T]) noteRead() {
	for i := 0; asm.RaceDetector && i < t.order(); i++ {
		row := t.Stored.Data[i*t.Stored.Stride:][:t.order()]
		if t.Upper != t.Transposed {
			asm.NoteRead(row[i+1:])
		} else {
			asm.NoteRead(row[:i])
		}
	}
}
