package weights

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/cmd/basin/internal/output"
	ft "github.com/basin/basin/internal/filetest"
)

func surveyOf(t *testing.T, members ...ft.Member) *Report {
	t.Helper()
	report, err := Survey(t.Context(), ft.Write(t, "model", ft.Safetensors(members...)), Options{Upper: true, Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// filled is a matrix with one value throughout, whose spectral norm is value·√(rows·cols).
func filled(name string, rows, cols int, value float32) ft.Member {
	return ft.Member{Name: name, Type: "F32", Shape: fmt.Sprintf("[%d,%d]", rows, cols), Data: ft.Little(slices.Repeat([]float32{value}, rows*cols)...)}
}

func wantNear(t *testing.T, what string, got output.Float, want float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= 2e-6*want) {
		t.Errorf("%s is %v, want %v", what, float64(got), want)
	}
}

func TestNormsAgreeWithGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := make([]float64, 12*5*7)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	a := mat.NewDense(12, 35, values)
	var svd mat.SVD
	svd.Factorize(a, mat.SVDNone)
	spectral, frobenius, l21 := svd.Values(nil)[0], mat.Norm(a, 2), 0.0
	for i := range 12 {
		l21 += mat.Norm(a.RowView(i), 2)
	}
	got := surveyOf(t, ft.Member{Name: "conv", Type: "F64", Shape: "[12,5,7]", Data: ft.Little(values...)}).Tensors[0]
	wantNear(t, "the spectral norm", got.Spectral, spectral)
	wantNear(t, "the Frobenius norm", got.Frobenius, frobenius)
	wantNear(t, "the 2,1 norm", got.L21, l21)
	wantNear(t, "the stable rank", got.StableRank, frobenius*frobenius/(spectral*spectral))
	if upper := float64(*got.Upper); upper < spectral || upper > 1.001*spectral || !got.Reshaped || got.Cols != 35 {
		t.Errorf("got %+v with the bound %v", got, upper)
	}
}

func TestLargeTensorInSinglePrecision(t *testing.T) {
	got := surveyOf(t, filled("big", 16, largeTensor/16, 0.1)).Tensors[0]
	wantNear(t, "the spectral norm", got.Spectral, 102.4)
	wantNear(t, "the Frobenius norm", got.Frobenius, 102.4)
}

func TestChains(t *testing.T) {
	bias := ft.Member{Name: "bias", Type: "F32", Shape: "[1]", Data: ft.Little[float32](1)}
	conv := ft.Member{Name: "b", Type: "F32", Shape: "[1,2,2]", Data: ft.Little[float32](1, 1, 1, 1)}
	for _, c := range []struct {
		want    string
		members []ft.Member
	}{
		{"l2 l9 l10", []ft.Member{filled("l10", 1, 4, 1), filled("l2", 4, 9, 1), bias, filled("l9", 4, 4, 1)}},
		{"in.weight hidden.weight head.weight", []ft.Member{
			filled("head.weight", 1, 4, 1), filled("hidden.weight", 4, 4, 1), filled("in.weight", 4, 9, 1),
		}},
		{"k1 k2 k3", []ft.Member{filled("k1", 9, 4, 1), filled("k2", 4, 4, 1), filled("k3", 4, 1, 1)}},
		{"", []ft.Member{filled("a", 4, 9, 1), filled("b", 2, 3, 1)}},
		{"", []ft.Member{filled("a", 4, 9, 1), conv}},
		{"", []ft.Member{filled("a", 4, 9, 1), filled("b", 4, 4, float32(math.NaN())), filled("c", 1, 4, 1)}},
	} {
		network := surveyOf(t, c.members...).Network
		if network == nil {
			network = &Network{}
		}
		if got := strings.Join(network.Layers, " "); got != c.want {
			t.Errorf("the layers are %q, want %q", got, c.want)
		} else if got != "" {
			wantNear(t, "the product", network.SpectralProduct, 6*4*2)
			wantNear(t, "its bound", *network.UpperProduct, 6*4*2)
		}
	}
}

func TestPrintedReportSaysWhatItDid(t *testing.T) {
	var text strings.Builder
	err := surveyOf(t,
		ft.Member{Name: `\u001b[31mconv`, Type: "F32", Shape: "[1,2,2]", Data: ft.Little[float32](1, 1, 1, 1)},
		ft.Member{Name: "bias", Type: "F32", Shape: "[1]", Data: ft.Little[float32](1)},
		filled("none", 0, 3, 0), filled("zero", 2, 2, 0), filled("broken", 1, 1, float32(math.Inf(1))),
	).Print(&text)
	if err != nil {
		t.Fatal(err)
	}
	ft.WantText(t, text.String(), `\x1b[31mconv`, "1×2×2 as 1×4", "reshaped", "a vector", "empty", "NaN or infinity")
}

func TestNothingMeasurableIsAnError(t *testing.T) {
	for want, file := range map[string][]byte{
		"pickled":         ft.NPY("|O", "(3,)", nil),
		"NaN or infinity": ft.NPY("<f8", "(1, 1)", ft.Little(math.NaN())),
	} {
		_, err := Survey(t.Context(), ft.Write(t, "w.npy", file), Options{Threads: 1})
		ft.WantError(t, err, "w.npy", want)
	}
}

func TestPrintedBoundsRoundUp(t *testing.T) {
	for value, want := range map[output.Float]string{1.0000001: "1.00001", 9.9999912: "10", 2: "2", 1.234567e-9: "1.23457e-09"} {
		if got := formatUpper(&value); got != want {
			t.Errorf("%v prints as %s, want %s", float64(value), got, want)
		}
	}
}
