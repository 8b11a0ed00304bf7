package gonumblas

import (
	"testing"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
)

func randomDense(seed uint64, rows, cols int) *mat.Dense {
	return mat.NewDense(rows, cols, asmtest.Random[float64](seed, rows*cols))
}

// The sizes are above LAPACK's block sizes, below which it calls no Gemm.
func TestMatAgreesWithGonumAlone(t *testing.T) {
	if testing.Short() {
		t.Skip("needs large matrices")
	}
	tall, square := randomDense(1, 260, 170), randomDense(2, 170, 170)
	for name, compute := range map[string]func(result *mat.Dense) error{
		"Mul":           func(r *mat.Dense) error { r.Mul(square.T(), tall.T()); return nil },
		"Solve":         func(r *mat.Dense) error { return r.Solve(square, tall.T()) },
		"least squares": func(r *mat.Dense) error { return r.Solve(tall, randomDense(3, 260, 40)) },
		"QR": func(r *mat.Dense) error {
			var qr mat.QR
			var q, upper mat.Dense
			qr.Factorize(tall)
			qr.QTo(&q)
			qr.RTo(&upper)
			r.Augment(&q, &upper)
			return nil
		},
		"SVD": func(r *mat.Dense) error {
			var svd mat.SVD
			var u, v mat.Dense
			if !svd.Factorize(tall, mat.SVDThin) {
				return mat.ErrFailedEigen
			}
			svd.UTo(&u)
			svd.VTo(&v)
			// Dropping half of the values checks the factors, whatever their signs.
			values := svd.Values(nil)
			clear(values[len(values)/2:])
			r.Product(&u, mat.NewDiagDense(len(values), values), v.T())
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			var want, got mat.Dense
			wantErr := compute(&want)
			defer blas64.Use(blas64.Implementation())
			blas64.Use(Implementation{})
			if err := compute(&got); err != nil || wantErr != nil {
				t.Fatalf("the error is %v, and with gonum alone %v", err, wantErr)
			}
			if !mat.EqualApprox(&got, &want, 1e-10) {
				t.Error("the result differs from that of gonum alone")
			}
		})
	}
}

func TestConversionsShareMemory(t *testing.T) {
	parent := randomDense(1, 5, 6)
	m := FromDense(parent.Slice(1, 4, 2, 6).(*mat.Dense))
	m.Set(2, 3, 7)
	ToDense(m).Set(1, 0, 8)
	if rows, cols := ToDense(m).Dims(); rows != 3 || cols != 4 || parent.At(3, 5) != 7 || parent.At(2, 2) != 8 {
		t.Errorf("the view is %d×%d and the parent is\n%v", rows, cols, mat.Formatted(parent))
	}
	if !ToDense(kernels.NewMatrix[float64](0, 3)).IsEmpty() || FromDense(new(mat.Dense)).Rows != 0 {
		t.Error("an empty matrix did not stay empty")
	}

	g := blas32.General{Rows: 2, Cols: 3, Stride: 4, Data: make([]float32, 7)}
	FromGeneral32(g).Set(1, 2, 9)
	if back := ToGeneral32(FromGeneral32(g)); back.Rows != 2 || back.Cols != 3 || back.Stride != 4 || &back.Data[0] != &g.Data[0] || g.Data[6] != 9 {
		t.Errorf("%+v came back as %+v", g, back)
	}
}
