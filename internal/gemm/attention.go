package gemm

import (
	"math"
	"slices"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/matmul"
	"github.com/basin/basin/asm/vecmath"
	"github.com/basin/basin/internal/parallel"
	"github.com/basin/basin/internal/scratch"
)

// An Attention sets each head of Y to softmax(Q·Kᵀ/√size)·V. Y and Q are not empty.
//
// It takes a few queries at a time through two products and a softmax, on the keys that the last
// of them sees. An earlier query gets the share +0 of the keys that it does not see, and those
// come last in every sum, so they change no bit.
type Attention[T asm.Float] struct {
	Y, Q, K, V asm.Matrix[T]
	// Each of the KeyHeads serves Group heads of Q.
	KeyHeads, Group int
	Causal          bool
}

// Run computes Y on at most threads goroutines; 0 stands for GOMAXPROCS.
func (a *Attention[T]) Run(path asm.Path, threads int) {
	asm.NoteMatrixRead(a.Q)
	asm.NoteMatrixRead(a.K)
	asm.NoteMatrixRead(a.V)
	asm.NoteMatrixWrite(a.Y)
	if a.K.Rows == 0 {
		for i := range a.Y.Rows {
			clear(a.Y.Data[i*a.Y.Stride:][:a.Y.Cols])
		}
		return
	}
	threads = parallel.Threads(threads, worthThreads[T](path, a.Q.Rows*a.Group, a.K.Rows, a.K.Cols+a.V.Cols))
	if threads == 1 {
		for head := range a.KeyHeads {
			a.runHead(path, head, 0, a.Q.Rows)
		}
		return
	}
	// Heads are dealt out first, since tasks that share one each pack it. Later tokens see more
	// keys, and so start first.
	parts := min(ceilDiv(tasksPerThread*threads, a.KeyHeads), ceilDiv(a.Q.Rows*a.Group, rowsPerPacking))
	tokens := ceilDiv(a.Q.Rows, parts)
	shared := *a // the copy escapes, so that the serial call's need not
	parallel.For(threads, a.KeyHeads*ceilDiv(a.Q.Rows, tokens), func(task int) {
		end := shared.Q.Rows - task/shared.KeyHeads*tokens
		shared.runHead(path, task%shared.KeyHeads, max(0, end-tokens), end)
	})
}

// seenBy is how many keys a token's queries see.
func (a *Attention[T]) seenBy(token int) int {
	if a.Causal {
		return a.K.Rows - a.Q.Rows + token + 1
	}
	return a.K.Rows
}

// A keyHead is the two products of one head of keys and values, for a few tokens at a time.
// Their rows are these tokens' queries: a group for each token.
type keyHead[T asm.Float] struct{ scores, sums reusedProduct[T] }

// runHead computes what a head of keys gives the tokens from first to end.
func (a *Attention[T]) runHead(path asm.Path, head, first, end int) {
	size, valueSize, keys := a.K.Cols/a.KeyHeads, a.V.Cols/a.KeyHeads, a.seenBy(end-1)
	step := min(ceilDiv(blockRows, a.Group), end-first)
	rows, scoreStride := step*a.Group, asm.OddLines[T](keys)
	var keyRoom, valueRoom int
	if end-first > step {
		keyRoom, valueRoom = panelsSize[T](path, size, keys), panelsSize[T](path, keys, valueSize)
	}
	memory, loan := scratch.Borrow[T](keyRoom + valueRoom + rows*(scoreStride+size+valueSize))
	take := func(n int) (taken []T) {
		taken, memory = memory[:n], memory[n:]
		return taken
	}

	var h keyHead[T]
	h.scores.K, h.scores.Alpha = size, T(1/math.Sqrt(float64(size)))
	h.scores.B = View[T]{a.K.Data[head*size:], 1, a.K.Stride}
	h.scores.C, h.scores.CStride = take(rows*scoreStride), scoreStride
	h.sums.N, h.sums.Alpha = valueSize, 1
	h.sums.B = View[T]{a.V.Data[head*valueSize:], a.V.Stride, 1}
	if keyRoom > 0 {
		h.scores.pack(path, take(keyRoom), size, keys)
		h.sums.pack(path, take(valueRoom), keys, valueSize)
	}

	qWidth, yWidth := a.Group*size, a.Group*valueSize
	queries, results := take(rows*size), take(rows*valueSize)
	for token := first; token < end; token += step {
		tokens := min(step, end-token)
		q, y := a.Q.Data[token*a.Q.Stride+head*qWidth:], a.Y.Data[token*a.Y.Stride+head*yWidth:]
		if a.Group == 1 {
			a.attend(path, &h, y, a.Y.Stride, View[T]{q, a.Q.Stride, 1}, token, tokens)
			continue
		}
		// The queries of a group share their keys, but are not evenly spaced from token to token.
		copyRows(queries, qWidth, q, a.Q.Stride, tokens, qWidth)
		a.attend(path, &h, results, valueSize, View[T]{queries, size, 1}, token, tokens)
		copyRows(y, a.Y.Stride, results, yWidth, tokens, yWidth)
	}
	loan.Return()
}

func copyRows[T asm.Float](dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	for i := range rows {
		copy(dst[i*dstStride:][:cols], src[i*srcStride:])
	}
}

// attend sets the rows of y from those of q, for some tokens from first on.
func (a *Attention[T]) attend(path asm.Path, h *keyHead[T], y []T, yStride int, q View[T], first, tokens int) {
	h.scores.M, h.scores.N, h.scores.A = tokens*a.Group, a.seenBy(first+tokens-1), q
	h.scores.compute(path)
	shares := asm.Matrix[T]{Rows: h.scores.M, Cols: h.scores.N, Data: h.scores.C, Stride: h.scores.CStride}
	masks := a.seenBy(first) < shares.Cols
	if masks {
		for i := range shares.Rows {
			hidden := shares.Data[i*shares.Stride:][a.seenBy(first+i/a.Group):shares.Cols]
			for j := range hidden {
				hidden[j] = T(math.Inf(-1))
			}
		}
	}
	vecmath.Softmax(path, &shares, &shares)
	h.sumValues(path, y, yStride, shares)

	// But +0 times a hidden value that is not finite is NaN. The first row hides the most.
	if masks && slices.ContainsFunc(y[:h.sums.N], func(x T) bool { return math.IsNaN(float64(x)) }) {
		for i := range tokens {
			seen := shares.RowRange(i*a.Group, (i+1)*a.Group)
			seen.Cols = a.seenBy(first + i)
			h.sumValues(path, y[i*a.Group*yStride:], yStride, seen)
		}
	}
}

// sumValues sets y = shares·V.
func (h *keyHead[T]) sumValues(path asm.Path, y []T, yStride int, shares asm.Matrix[T]) {
	h.sums.M, h.sums.K, h.sums.A = shares.Rows, shares.Cols, View[T]{shares.Data, shares.Stride, 1}
	h.sums.C, h.sums.CStride = y, yStride
	h.sums.compute(path)
}

// A reusedProduct meets one block of rows after another, each with the first rows and columns
// of one B. It holds its panels by value, since what a Product points to moves to the heap.
type reusedProduct[T asm.Float] struct {
	Product[T]
	b Packed[T]
}

func (p *reusedProduct[T]) pack(path asm.Path, memory []T, rows, cols int) {
	p.b.path, p.b.k = path, rows
	p.b.packInto(memory, &p.B, cols)
}

func (p *reusedProduct[T]) compute(path asm.Path) {
	if p.b.panels == nil {
		p.runRegion(path, chooseRoute[T](path, 1, p.M, p.N, p.K, p.form()), region{0, p.M, 0, p.N})
		return
	}
	var b matmul.Block[T]
	if exceedsL2[T](p.K, p.N) {
		b.NextPanelStep = matmul.NextPanelStep(path, p.M)
	}
	width := blockCols[T](p.N, min(p.K, Chain))
	for j := 0; j < p.N; j += width {
		for k := 0; k < p.K; k += Chain {
			p.b.locate(&b, k, j)
			p.describe(&b, region{0, p.M, j, min(j+width, p.N)}, k)
			matmul.Multiply(path, &b)
		}
	}
}
