package gonumblas

import "github.com/basin/basin/asm"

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
