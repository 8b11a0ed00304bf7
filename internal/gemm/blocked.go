package gemm

import "github.com/basin/basin/asm"

var (
	BlockRows  = 48
	BlockBytes = asm.L2Bytes() / 2
)

// strips is a block of B, one chain deep, as asm.Multiply reads it.
type strips[T asm.Float] struct {
	first       *T
	strip, step int
}

// runBlocked keeps a block of B in L2 while the rows of A pass by it.
func (p *Product[T]) runBlocked(path asm.Path, r region) {
	width, depth := asm.StripWidth[T](), min(p.K, Chain)
	blockCols := r.j1 - r.j0
	if blockCols*depth*asm.SizeOf[T]() > BlockBytes {
		blockCols = evenShare(blockCols, BlockBytes/asm.SizeOf[T]()/depth, 4*width)
	}
	packB := p.Packed == nil && !p.readsBInPlace(r)
	packA := p.A.ColStride != 1 && blockCols > 4*width && p.A.ColStride > 64

	var aBuffer, bBuffer *T
	var s *scratch
	if packA || packB {
		s = takeScratch()
		aBuffer, bBuffer = scratchSpace[T](s, BlockRows*aBufferRow[T](), ceilDiv(blockCols, width)*(depth+1)*width)
	}
	if !packA {
		aBuffer = nil
	}
	for j := r.j0; j < r.j1; j += blockCols {
		block := region{r.i0, r.i1, j, min(j+blockCols, r.j1)}
		for k := 0; k < p.K; k += Chain {
			var b strips[T]
			switch {
			case packB:
				b = strips[T]{bBuffer, (depth + 1) * width, width}
				pack(path, b, &p.B, k, min(Chain, p.K-k), j, block.j1-j)
			case p.Packed != nil:
				b = p.Packed.block(k, j)
			default:
				b = strips[T]{p.B.at(k, j), width, p.B.RowStride}
			}
			p.multiplyBlock(path, block, k, b, aBuffer)
		}
	}
	if s != nil {
		s.release()
	}
}

func aBufferRow[T asm.Float]() int { return Chain + asm.StripWidth[T]() }

func (p *Product[T]) readsBInPlace(r region) bool {
	if p.B.ColStride != 1 || (r.j1-r.j0)%asm.StripWidth[T]() != 0 {
		return false
	}
	return r.i1-r.i0 <= 6 || p.B.RowStride*min(p.K, Chain)*asm.SizeOf[T]() <= 32<<10
}

func (p *Product[T]) multiplyBlock(path asm.Path, r region, k int, b strips[T], aBuffer *T) {
	var panel asm.Panel[T]
	panel.BStrip, panel.BStep = b.strip, b.step
	width, depth := asm.StripWidth[T](), min(Chain, p.K-k)
	rows := BlockRows
	if depth <= 64 && aBuffer == nil {
		rows *= 4
	}
	for i := r.i0; i < r.i1; i += rows {
		panel.Rows = min(rows, r.i1-i)
		panel.A, panel.ARow, panel.AStep = p.A.at(i, k), p.A.RowStride, p.A.ColStride
		if aBuffer != nil {
			lanes := asm.Lanes[T](path)
			for d := 0; d < depth; d += lanes {
				asm.Transpose(path, asm.Advance(aBuffer, d), aBufferRow[T](), p.A.at(i, k+d), p.A.ColStride, min(lanes, depth-d), panel.Rows)
			}
			panel.A, panel.ARow, panel.AStep = aBuffer, aBufferRow[T](), 1
		}
		for j := r.j0; j < r.j1; j += panel.Cols {
			panel.Cols = panelCols(r.j1-j, width, asm.PanelStrips(path))
			panel.B = asm.Advance(b.first, (j-r.j0)/width*b.strip)
			p.aim(&panel, i, j, k)
			asm.Multiply(path, &panel)
		}
	}
}

// panelCols is the width of the next panel. Narrow panels load more for each
// FMA, so the last two share their strips evenly.
func panelCols(left, width, mostStrips int) int {
	switch {
	case left <= mostStrips*width:
		return left
	case left <= (2*mostStrips-2)*width:
		return (mostStrips - 1) * width
	default:
		return mostStrips * width
	}
}

// evenShare splits n into the fewest equal parts of about most, each a multiple
// of unit.
func evenShare(n, most, unit int) int {
	return ceilDiv(ceilDiv(n, ceilDiv(n, most)), unit) * unit
}
