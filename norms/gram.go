package norms

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/lanesym"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/asm/matvec"
	"github.com/basin/basin/internal/gemm"
	"github.com/basin/basin/internal/parallel"
	"github.com/basin/basin/internal/structured"
	"github.com/basin/basin/kernels"
)

// A matrix's Gram matrix is the smaller of AᵀA and AAᵀ. It has a term for each row
// of a tall matrix, and for each column of a wide one.

func isTall[T kernels.Float](a asm.Matrix[T]) bool { return a.Rows >= a.Cols }

// termRange is the part of a matrix that has the terms from k0 to k1.
func termRange[T kernels.Float](a asm.Matrix[T], tall bool, k0, k1 int) asm.Matrix[T] {
	if tall {
		return a.RowRange(k0, k1)
	}
	return asm.Matrix[T]{Rows: a.Rows, Cols: k1 - k0, Data: a.Data[k0:], Stride: a.Stride}
}

// wholeGram is [lowerGram] with the upper triangle filled in.
func wholeGram[V, T kernels.Float](w *workspace, b *buffers[V], a asm.Matrix[T], s *settings) asm.Matrix[V] {
	g := lowerGram(w, b, a, s)
	const side = 16
	for top := 0; top < g.Rows; top += side {
		end := min(top+side, g.Rows)
		if top > 0 {
			left := asm.Matrix[V]{Rows: end - top, Cols: top, Data: g.Data[top*g.Stride:], Stride: g.Stride}
			above := asm.Matrix[V]{Rows: top, Cols: end - top, Data: g.Data[top:], Stride: g.Stride}
			matmul.TransposeMatrix(s.path, &above, &left)
		}
		for i := top; i < end; i++ {
			for j := top; j < i; j++ {
				g.Data[j*g.Stride+i] = g.Data[i*g.Stride+j]
			}
		}
	}
	return g
}

// lowerGram forms the lower triangle of the Gram matrix in b.gram. Threads take bands of the
// terms, which depend on the shape alone, and whose sums are added in order.
func lowerGram[V, T kernels.Float](w *workspace, b *buffers[V], a asm.Matrix[T], s *settings) asm.Matrix[V] {
	n, m := sides(a)
	count := gramBands(n, m)
	shares, path := reshape(&b.gram, count*n, n), s.path
	clear(shares.Data)
	if threads := parallel.Threads(s.threads, count); threads > 1 {
		parallel.For(threads, count, func(band int) {
			own := workspaces.Get()
			defer workspaces.Put(own)
			formBand(own, shares, a, band, path, 1)
		})
	} else {
		for band := range count {
			formBand(w, shares, a, band, path, s.threads)
		}
	}
	size := n * shares.Stride
	for band := 1; band < count; band++ {
		addScaled(path, shares.Data[:size], 1, shares.Data[band*size:][:size])
	}
	return shares.RowRange(0, n)
}

func gramBands(n, m int) int {
	if n > maxOblongSide { // such a product has threads of its own
		return 1
	}
	const bandEntries, termsPerRow = 1 << 19, 16
	return min(max(min(n*m/bandEntries, m/n/termsPerRow), 1), maxBands)
}

// gramRoundings is the most that a term meets on its way into a Gram matrix of more than 64 rows.
func gramRoundings(n, m int) int {
	bands := gramBands(n, m)
	return gemm.Chain + m/bands/gemm.Chain + bands + 1
}

// formBand fills one of the squares of zeros that are stacked in shares.
func formBand[V, T kernels.Float](
	w *workspace, shares asm.Matrix[V], a asm.Matrix[T], band int, p asm.Path, threads int,
) {
	n, m := sides(a)
	g, height := shares.RowRange(band*n, (band+1)*n), (m-1)/(shares.Rows/n)+1
	part := termRange(a, isTall(a), band*height, min((band+1)*height, m))
	if n <= lanesym.MaxOrder {
		gramInLanes(w, p, g, part)
	} else {
		gramByProducts(w, p, threads, g, part)
	}
}

func gramByProducts[V, T kernels.Float](w *workspace, p asm.Path, threads int, g asm.Matrix[V], a asm.Matrix[T]) {
	add := func(terms asm.Matrix[V]) {
		x := structured.Matrix[V]{Stored: terms, Transposed: isTall(a)}
		product := structured.Product(1, x, x.Transpose(), 1, structured.Matrix[V]{Stored: g})
		product.RunTriangle(p, threads, false)
	}
	if isFloat32[T]() == isFloat32[V]() {
		add(sameType[V](a))
		return
	}
	_, m := sides(a)
	for k := 0; k < m; k += gemm.Chain {
		part := termRange(a, isTall(a), k, min(k+gemm.Chain, m))
		converted := reshape(&buffersOf[V](w).tiles, part.Rows, part.Cols)
		matvec.Convert(p, converted, 1, part)
		add(converted)
	}
}

// gramInLanes deals the terms out to the lanes, a panel at a time, and adds the lanes up.
// Unlike a product's vectors, these are full however few rows g has.
func gramInLanes[V, T kernels.Float](w *workspace, p asm.Path, g asm.Matrix[V], a asm.Matrix[T]) {
	l := lanePool.Get()
	defer lanePool.Put(l)
	n, m := sides(a)
	l.Order, l.Count = n, lanesym.Lanes
	// An odd count keeps a wide panel's rows from meeting in the cache.
	panelTerms := lanesym.Lanes * (max(32, 256/n) | 1)
	for k := 0; k < m; k += panelTerms {
		part := termRange(a, isTall(a), k, min(k+panelTerms, m))
		each := (min(panelTerms, m-k) + lanesym.Lanes - 1) / lanesym.Lanes
		if isTall(a) {
			dealRows(w, p, l, part, each)
		} else {
			copyPadded(p, dense(n, lanesym.Lanes*each, l.panelElements()), part)
		}
		l.AddGram(p, l.panelOf(each, isTall(a)), k == 0)
	}
	for i := range n {
		row := rowOf(g, i)[:i+1]
		for j := range row {
			c := &l.Lower[i][j]
			row[j] = V(((c[0] + c[1]) + (c[2] + c[3])) + ((c[4] + c[5]) + (c[6] + c[7])))
		}
	}
}

// dealRows gives each lane of the panel so many of a's rows, or zeros once those run out.
func dealRows[T kernels.Float](w *workspace, p asm.Path, l *lanes, a asm.Matrix[T], each int) {
	size := each * a.Cols
	if !isDense(&a, lanesym.Lanes*each, a.Cols) {
		b := buffersOf[T](w)
		b.tiles = resize(b.tiles, lanesym.Lanes*size)
		copyPadded(p, dense(lanesym.Lanes*each, a.Cols, b.tiles), a)
		a.Data = b.tiles
	}
	var sources lanesym.Sources[T]
	for lane := range sources {
		sources[lane] = &a.Data[lane*size]
	}
	lanesym.Gather(p, l.panel[:size], &sources, lanesym.Lanes)
}

// copyPadded copies src to the corner of dst, which is dense and may be larger, and zeroes the rest.
func copyPadded[D, T kernels.Float](p asm.Path, dst asm.Matrix[D], src asm.Matrix[T]) {
	if dst.Rows > src.Rows || dst.Cols > src.Cols {
		clear(dst.Data[:dst.Rows*dst.Cols])
	}
	dst.Rows, dst.Cols = src.Rows, src.Cols
	matvec.Convert(p, dst, 1, src)
}
