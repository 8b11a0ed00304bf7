package gonumblas

import (
	"gonum.org/v1/gonum/blas"

	"github.com/basin/basin/asm"
)

// The limits in this file come from BenchmarkBesideGonum, on AVX-512 and AVX2.
// Each sits where the kernels are clearly ahead, not where they draw level.

// tinyGemm and tinyGemv are the first test, kept cheap because it delays the
// calls that gonum ends in a few nanoseconds.
func tinyGemm(m, n, k int) bool { return m*n*k < 512 }
func tinyGemv(m, n int) bool    { return m*n < 1024 }

// A route is a way to compute a product of matrices.
type route int

const (
	byGonum   route = iota
	byTiles         // the general kernels
	byRows          // a matrix-vector product for each row of C
	byColumns       // and for each column
)

func chooseRoute(transA, transB bool, m, n, k int) route {
	if transB && !transA {
		return routeBesideDots(m, n, k)
	}
	// gonum makes m·k calls that each add a multiple of a row to another.
	switch calls := m * k; {
	case calls < 32 && n < 512, calls < 8:
		return byGonum
	case m == 1:
		return byRows
	case n == 1:
		return byColumns
	case k < 3, calls < 128 && calls*n < 2048:
		return byGonum
	case calls < 32, m == 2 && k < 64:
		return byRows
	}
	return byTiles
}

// routeBesideDots is for A·Bᵀ, where gonum takes m·n dot products and is at its
// best. Tiles have most of their lanes idle if m or n is small.
func routeBesideDots(m, n, k int) route {
	few := min(m, n)
	switch calls := m * n; {
	case calls < 32 && k < 512, calls < 8:
		return byGonum
	case (few == 2 || few == 3) && k < 64:
		return byGonum
	case few > 4, few == 4 && k < 64:
		return byTiles
	case m <= n:
		return byRows
	}
	return byColumns
}

// gemvPays takes the stored size of a matrix that is not tiny.
func gemvPays[T asm.Float](m, n int, contiguous bool) bool {
	// gonum has a Gemv in assembly for float64 only.
	switch single := asm.SizeOf[T]() == 4; {
	case single && contiguous:
		return m >= 4
	case single:
		return m >= 16
	case contiguous:
		return m*n >= 4096 && n >= 24
	}
	return m >= 64 && n >= 64
}

func gerPays(m, n, incY int) bool {
	return m*n >= 2048 && n >= 12 && (m >= 96 || m >= 12 && incY == 1)
}

// gonum takes dot products for A·Aᵀ, which waste nothing on a small C.
func syrkPays(tA blas.Transpose, n, k int) bool {
	if tA == blas.NoTrans {
		return n*k >= 256 && n >= 16
	}
	return n*k >= 256 && n >= 5 && k >= 8
}

// From the left, gonum makes a call for each element of A, and is fast if A is small and
// B wide. From the right it works along the rows of A, and is fast if B has few rows.

func symmPays(s blas.Side, m, n int) bool {
	if s == blas.Left {
		return m >= 12
	}
	return m*n >= 128 && m >= 2 && n >= 3
}

func triangularPays(s blas.Side, m, n int) bool {
	if s == blas.Left {
		return m >= 24 || m >= 16 && n <= 64
	}
	return n >= leastTrmv || m*n >= 96 && m >= 5 && n >= 3
}

// oneAtATime reports whether a triangle should act on each column as on a vector.
func oneAtATime(order, cols int) bool { return cols == 1 || cols <= 4 && order >= leastTrmv }

// The least lengths of vectors.
const (
	leastTrmv   = 400
	leastTrsv   = 96
	leastDot    = 384
	leastNorm   = 32
	leastScan   = 64  // Asum, Iamax and Swap
	leastUpdate = 768 // Axpy and Scal
)
