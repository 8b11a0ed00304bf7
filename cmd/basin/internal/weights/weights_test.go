package weights

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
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

func TestQuantisedTensorsGiveNoProduct(t *testing.T) {
	stored := func(dtype string, size int) ft.Member {
		return ft.Member{Name: "1.weight", Type: dtype, Shape: "[2,2]", Data: slices.Repeat([]byte{0x38}, 4*size)}
	}
	scalar := func(name string) ft.Member {
		return ft.Member{Name: name, Type: "F32", Shape: "[]", Data: ft.Little[float32](1)}
	}
	for _, members := range [][]ft.Member{
		{stored("I8", 1)}, {stored("I32", 4)}, {stored("F8_E4M3", 1), scalar("1.weight_scale")}, {stored("BF16", 2), scalar("1.weight.absmax")},
	} {
		report := surveyOf(t, append(members, filled("2.weight", 1, 2, 1))...)
		ft.WantText(t, report.Tensors[0].Warning, "dequantise")
		if report.Network != nil || report.Tensors[1].Warning != "" || !strings.Contains(report.NoNetwork, "quantised") {
			t.Errorf("%s: got %+v", members[0].Type, report)
		}
	}
	wantNear(t, "the product of unscaled 8-bit floats", surveyOf(t, stored("F8_E4M3", 1), filled("2.weight", 1, 2, 1)).Network.SpectralProduct, 2*math.Sqrt2)
}

func TestOutputAxis(t *testing.T) {
	const height, width, inputs, outputs = 3, 3, 2, 5
	random := rand.New(rand.NewPCG(3, 4))
	values := make([]float64, height*width*inputs*outputs)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	path := ft.Write(t, "conv.npy", ft.NPY("<f8", "(3, 3, 2, 5)", ft.Little(values...)))
	for axis, place := range map[int]func(i int) (row, col int){
		-1: func(i int) (int, int) { return i % outputs, i / outputs },
		2:  func(i int) (int, int) { return i / outputs % inputs, i/(inputs*outputs)*outputs + i%outputs },
	} {
		rows, cols := place(len(values) - 1)
		a := mat.NewDense(rows+1, cols+1, nil)
		for i, value := range values {
			row, col := place(i)
			a.Set(row, col, value)
		}
		var svd mat.SVD
		svd.Factorize(a, mat.SVDNone)
		report, err := Survey(t.Context(), path, Options{Threads: 1, OutputAxis: &axis})
		if err != nil || report.Tensors[0].Warning != "" {
			t.Fatal(report, err)
		}
		wantNear(t, "the spectral norm", report.Tensors[0].Spectral, svd.Values(nil)[0])
	}
}

func TestOutputsLastAreSuspected(t *testing.T) {
	for _, c := range []struct {
		name  string
		shape []int
		want  bool
	}{
		{"arr_0", []int{3, 3, 64, 64}, true}, {"arr_0", []int{5, 5, 1, 6}, true}, {"arr_0", []int{3, 8, 32}, true},
		{"conv/kernel:0", []int{16, 16, 3, 8}, true}, {"w", []int{3, 3, 8, 8}, true}, {"w", []int{5, 4, 8}, true},
		{"arr_0", []int{64, 64, 3, 3}, false}, {"arr_0", []int{6, 1, 5, 5}, false}, {"arr_0", []int{8, 8, 3, 3}, false},
		{"cls_token", []int{1, 1, 768}, false}, {"conv.weight", []int{8, 1, 64}, false},
	} {
		size := 4
		for _, d := range c.shape {
			size *= d
		}
		report := surveyOf(t, ft.Member{Name: c.name, Type: "F32", Shape: "[" + FormatShape(c.shape, ",") + "]", Data: make([]byte, size)})
		if got := strings.Contains(report.Tensors[0].Warning, "--output-axis"); got != c.want {
			t.Errorf("%s %v: warned is %v", c.name, c.shape, got)
		}
	}
}

func TestShardsChainOnlyTogether(t *testing.T) {
	folder := t.TempDir()
	for name, content := range map[string][]byte{
		"model.safetensors.index.json": []byte(`{"weight_map": {"w1": "x.safetensors", "w2": "x.safetensors", "w3": "y.safetensors"}}`),
		"x.safetensors":                ft.Safetensors(filled("w1", 4, 9, 1), filled("w2", 4, 4, 1)),
		"y.safetensors":                ft.Safetensors(filled("w3", 1, 4, 1)),
	} {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	whole, err := Survey(t.Context(), folder, Options{Threads: 1})
	if err != nil || whole.Warnings != nil {
		t.Fatal(whole, err)
	}
	wantNear(t, "the product", whole.Network.SpectralProduct, 6*4*2)
	for _, path := range []string{
		filepath.Join(folder, "x.safetensors"), ft.Write(t, "model-00001-of-00002.safetensors", ft.Safetensors(filled("w1", 4, 9, 1), filled("w2", 4, 4, 1))),
	} {
		part, err := Survey(t.Context(), path, Options{Threads: 1})
		if err != nil || part.Network != nil {
			t.Fatal(part, err)
		}
		ft.WantText(t, strings.Join(part.Warnings, " "), "one shard")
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
