package weights

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	ft "github.com/basin/basin/internal/filetest"
	"github.com/basin/basin/tensorfile"
)

// fileOf writes tensors such as "w=4x9", of ones, and ties such as "head=w".
func fileOf(t *testing.T, tensors string) []byte {
	t.Helper()
	var arrays []tensorfile.Array
	ties := map[string]string{}
	for entry := range strings.FieldsSeq(tensors) {
		name, value, _ := strings.Cut(entry, "=")
		if strings.Trim(value, "0123456789x") != "" {
			ties[name] = value
			continue
		}
		shape, size := []int{}, 1
		for side := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == 'x' }) {
			n, _ := strconv.Atoi(side)
			shape, size = append(shape, n), size*n
		}
		arrays = append(arrays, tensorfile.FromSlice(name, shape, slices.Repeat([]float32{1}, size)))
	}
	var file bytes.Buffer
	if err := tensorfile.WriteSafetensors(&file, arrays, ties); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func surveyFile(t *testing.T, content []byte, layers ...string) (*Report, error) {
	t.Helper()
	return Survey(t.Context(), ft.Write(t, "model", content), Options{Upper: true, Threads: 1, Layers: layers})
}

func wantNetwork(t *testing.T, report *Report, err error, layers string, product float64) {
	t.Helper()
	if err != nil || report.Network == nil || strings.Join(report.Network.Layers, " ") != layers {
		t.Fatalf("got %+v and the error %v, want the layers %s", report, err, layers)
	}
	wantNear(t, "the product", report.Network.SpectralProduct, product)
	wantNear(t, "its bound", *report.Network.UpperProduct, product)
}

func TestPlainStacksHaveAProduct(t *testing.T) {
	for layers, tensors := range map[string]string{
		"2.weight 9.weight 10.weight":      "10.weight=1x4 10.bias=1 2.weight=4x9 2.bias=4 9.weight=4x4",
		"fc1.weight fc2.weight end.weight": "end.weight=1x4 fc1.weight=4x9 fc2.weight=4x4 end.bias=1",
		"W1 W2 W3":                         "W1=4x9 W2=4x4 W3=1x4 b1=4x1 b2=4x1 b3=1x1",
		"coefs_0 coefs_1 coefs_2":          "coefs_0=9x4 intercepts_0=1x4 coefs_1=4x4 coefs_2=4x1",

		"d/kernel:0 d_1/kernel:0 d_2/kernel:0": "d/kernel:0=9x4 d/bias:0=4 d_1/kernel:0=4x4 d_2/kernel:0=4x1 d_2/bias:0=1",
	} {
		report, err := surveyFile(t, fileOf(t, tensors))
		wantNetwork(t, report, err, layers, 6*4*2)
	}
}

func TestOtherFilesHaveNoProduct(t *testing.T) {
	const stack = "0.weight=4x9 2.weight=3x4 "
	for tensors, want := range map[string]string{
		"W_xh=4x9 W_hh=4x4 W_hy=1x4":                          "not plainly",
		"in.weight=4x9 again.weight=4x4 out.weight=1x4":       "one order",
		stack + "1.weight=4 1.bias=4":                         `"1.weight" is not plainly`,
		stack + "1.running_var=4":                             "running_var",
		stack + "temperature=":                                "temperature",
		stack + "offset=1x3":                                  "offset",
		stack + "head_b=1x3":                                  "head_b",
		stack + "2.bias=4":                                    "2.bias",
		stack + "2.w=3x4":                                     "not plainly",
		stack + "ema.0.weight=4x9 ema.2.weight=3x4":           "one order",
		stack + "3.parametrizations.weight.original=1x3":      "original",
		stack + "3.weight=2x2":                                "do not chain",
		stack + "3.weight=1x3x1":                              "reshaped",
		"net1.w1=4x9 net1.w2=9x4 net2.w1=4x9 net2.w2=9x4":     "one order",
		"a.weight=4x9 b.weight=3x4 c.weight=4x3 d.weight=2x5": "one order",
		"a.weight=4x9 b.weight=3x4 c.weight=4x3 d.weight=7x9": "one order",
		"arr_0=4x9 arr_1=1x4 arr_2=1x1":                       "not plainly",
		"0.weight=4x9 0.bias=4":                               "fewer than two",
	} {
		report, err := surveyFile(t, fileOf(t, tensors))
		if err != nil || report.Network != nil || !strings.Contains(report.NoNetwork, want) {
			t.Errorf("%s: got %+v and the error %v, want %q", tensors, report, err, want)
		}
	}
	broken := surveyOf(t, filled("w1", 4, 9, 1), filled("w2", 4, 4, float32(math.NaN())), filled("w3", 1, 4, 1))
	ft.WantText(t, broken.NoNetwork, `"w2" was skipped`)
}

func TestListedLayers(t *testing.T) {
	file := fileOf(t, "first=4x9 again=4x4 head_b=1x4 gain=4 conv=4x2x2")
	report, err := surveyFile(t, file, "first", "again", "again", "head_b")
	wantNetwork(t, report, err, "first again again head_b", 6*4*4*2)
	for want, layers := range map[string][]string{
		"do not chain": {"first", "head_b", "again"}, `"gain" is not one of`: {"first", "gain"}, "reshaped": {"first", "conv"},
	} {
		_, err := surveyFile(t, file, layers...)
		ft.WantError(t, err, "--layers", want)
	}
}

func TestTiedLayersCountEachTime(t *testing.T) {
	file := fileOf(t, "w1=4x4 b1=4 w2=w1 b2=b1 w3=w1 w4=1x4")
	for _, content := range [][]byte{file, ft.Gzip(file)} {
		report, err := surveyFile(t, content)
		wantNetwork(t, report, err, "w1 w2 w3 w4", 4*4*4*2)
		if report.Tensors[2].TiedTo != "w1" || len(report.Skipped) != 2 {
			t.Errorf("got %+v", report)
		}
	}
}
