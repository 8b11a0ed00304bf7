package gonumblas

import (
	"gonum.org/v1/gonum/blas"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/structured"
)

func tryGemm[T asm.Float](tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) bool {
	path := asm.Best()
	transA, validA := transposed(tA)
	transB, validB := transposed(tB)
	route := chooseRoute(transA, transB, m, n, k)
	if alpha != 0 && (route == byGonum || path == asm.Generic) || !validA || !validB {
		return false
	}
	left, right, out := newOperand(transA, m, k, a, lda), newOperand(transB, k, n, b, ldb), newOperand(false, m, n, c, ldc)
	if alpha == 0 && left.fits() && right.fits() && out.fits() { // gonum would read A and B
		for i := range m {
			scale(path, beta, out.row(i).data[:n])
		}
		return true
	}
	if !out.takesFrom(&left) || !out.takesFrom(&right) {
		return false
	}
	switch route {
	case byRows:
		right.Transposed = !right.Transposed
		for i := range m {
			multiplyVector(path, alpha, &right, left.row(i), beta, out.row(i))
		}
	case byColumns:
		for j := range n {
			multiplyVector(path, alpha, &left, right.column(j), beta, out.column(j))
		}
	default:
		product := structured.Product(alpha, left.Matrix, right.Matrix, beta, out.Matrix)
		product.Run(path, 0)
	}
	return true
}
