package kernels

import (
	"fmt"

	"github.com/basin/basin/internal/gemm"
	"github.com/basin/basin/internal/option"
)

// Heads says how [Attention] divides its columns, and what each query sees.
type Heads struct {
	// Queries is the number of heads in q and y, and Keys that in k and v. Keys divides
	// Queries, and each head of keys serves Queries/Keys neighbouring heads of queries.
	Queries, Keys int
	// Causal hides later tokens. The queries are the last tokens, so the last query sees every key.
	Causal bool
}

// Attention sets each head of y to softmax(q·kᵀ/√size)·v, where size is the number of columns
// in a head of q or k. A row is a token, and holds its heads side by side. The heads of v and y may
// have another size. With no keys, y is 0.
//
// A row of y has the bits of [Gemm], [Softmax] and Gemm on its query and the keys that it sees.
// So it is the same whether its token comes alone, in a chunk or with the whole prompt, and even a
// NaN in a later token does not reach it. The working memory is linear in the number of keys.
func Attention[T Float](y, q, k, v Matrix[T], h Heads, opts ...Option) {
	checkAttention(&y, &q, &k, &v, h)
	if y.empty() {
		return
	}
	a := gemm.Attention[T]{
		Y: *y.unchecked(), Q: *q.unchecked(), K: *k.unchecked(), V: *v.unchecked(),
		KeyHeads: h.Keys, Group: h.Queries / h.Keys, Causal: h.Causal,
	}
	a.Run(option.Resolve(opts))
}

func checkAttention[T Float](y, q, k, v *Matrix[T], h Heads) {
	const c caller = "Attention"
	switch {
	case h.Keys < 1 || h.Queries < 1 || h.Queries%h.Keys != 0:
		c.fail(fmt.Sprintf("h.Queries and h.Keys are %d and %d, but must be positive, and Keys must divide Queries",
			h.Queries, h.Keys))
	case q.Cols == 0 && v.Cols > 0 || q.Cols%h.Queries != 0:
		c.fail(fmt.Sprintf("q has %d columns, which do not make %d heads", q.Cols, h.Queries))
	case v.Cols%h.Keys != 0:
		c.fail(fmt.Sprintf("v has %d columns, which do not make %d heads", v.Cols, h.Keys))
	}
	group := h.Queries / h.Keys
	// The inputs go first, so that y is not blamed for a size that it takes from a wrong one.
	check(c, 0, expect("q", q, q.Rows, q.Cols), expect("k", k, k.Rows, q.Cols/group), expect("v", v, k.Rows, v.Cols))
	check(c, 1, expect("y", y, q.Rows, v.Cols*group),
		expect("q", q, q.Rows, q.Cols), expect("k", k, k.Rows, k.Cols), expect("v", v, v.Rows, v.Cols))
	if h.Causal && k.Rows < q.Rows {
		c.fail(fmt.Sprintf("k has %d rows, but under h.Causal it needs one for each of q's %d", k.Rows, q.Rows))
	}
}
