package tensor

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	ft "github.com/basin/basin/internal/filetest"
	"github.com/basin/basin/internal/source"
)

// loaded is a tensor as a test sees it.
type loaded struct {
	name       string
	shape      []int
	values     []float64
	unreadable bool
}

func readFrom(r io.Reader, size int64) ([]loaded, error) {
	f, err := source.New(r, size)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	file, err := List(f, InOrder)
	if err != nil {
		return nil, err
	}
	var all []loaded
	err = file.Each(func(t *Tensor) (err error) {
		l := loaded{name: t.Name, shape: t.Shape, unreadable: t.Unreadable != nil}
		if !l.unreadable {
			l.values, err = Values[float64](t)
		}
		all = append(all, l)
		return err
	})
	return all, err
}

func read(file []byte) ([]loaded, error) { return readFrom(bytes.NewReader(file), int64(len(file))) }

// wantTensors reads the file whole, gzipped and one byte at a time.
func wantTensors(t *testing.T, file []byte, want ...loaded) {
	t.Helper()
	for way, read := range map[string]func() ([]loaded, error){
		"whole":    func() ([]loaded, error) { return read(file) },
		"gzipped":  func() ([]loaded, error) { return read(ft.Gzip(file)) },
		"bytewise": func() ([]loaded, error) { return readFrom(iotest.OneByteReader(bytes.NewReader(file)), source.Unknown) },
	} {
		if got, err := read(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %.300v, %v; want %.300v", way, got, err, want)
		}
	}
}

var (
	oneToSix   = []float64{1, 2, 3, 4, 5, 6}
	oneToSixF4 = ft.Little[float32](1, 2, 3, 4, 5, 6)
)

// sameMatrix holds [[1,2,3],[4,5,6]] in every form that has one array.
func sameMatrix() map[string][]byte {
	const plain = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }"
	return map[string][]byte{
		"float32":    ft.NPY("<f4", "(2, 3)", oneToSixF4),
		"big-endian": ft.NPY(">f4", "(2, 3)", ft.Big[float32](1, 2, 3, 4, 5, 6)),
		"float16":    ft.NPY("<f2", "(2, 3)", ft.Little[uint16](0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600)),
		"int16":      ft.NPY("<i2", "(2, 3)", ft.Little[int16](1, 2, 3, 4, 5, 6)),
		"bfloat16":   ft.NPY("<V2", "(2, 3)", ft.Little[uint16](0x3f80, 0x4000, 0x4040, 0x4080, 0x40a0, 0x40c0)),
		"uint8":      ft.NPY("|u1", "(2L, 3L)", []byte{1, 2, 3, 4, 5, 6}),
		"format 2":   ft.NPYWithHeader(2, plain, oneToSixF4),
		"format 3":   ft.NPYWithHeader(3, plain, oneToSixF4),
		"fortran":    ft.NPYWithHeader(1, `{"shape":(2,3),"fortran_order":True,"descr":">f8"}`, ft.Big[float64](1, 4, 2, 5, 3, 6)),
		"idx bytes":  ft.IDX(0x08, []uint32{2, 3}, []byte{1, 2, 3, 4, 5, 6}),
		"idx int32":  ft.IDX(0x0c, []uint32{2, 3}, ft.Big[int32](1, 2, 3, 4, 5, 6)),
		"idx double": ft.IDX(0x0e, []uint32{2, 3}, ft.Big(oneToSix...)),
	}
}

func TestEveryFormGivesTheSameMatrix(t *testing.T) {
	for name, file := range sameMatrix() {
		t.Run(name, func(t *testing.T) { wantTensors(t, file, loaded{shape: []int{2, 3}, values: oneToSix}) })
	}
}

func TestFortranOrderAcrossChunks(t *testing.T) {
	const a, b, c = 7, 101, 53
	stored, want := make([]float64, a*b*c), make([]float64, a*b*c)
	for n := range want {
		i, j, k := n/(b*c), n/c%b, n%c
		want[n], stored[i+a*(j+b*k)] = float64(n), float64(n)
	}
	file := ft.NPYWithHeader(1, "{'descr': '<f8', 'fortran_order': True, 'shape': (7, 101, 53)}", ft.Little(stored...))
	wantTensors(t, file, loaded{shape: []int{a, b, c}, values: want})
}

func TestIntegersKeepTheirSign(t *testing.T) {
	for descr, data := range map[string][]byte{
		"|i1": ft.Little[int8](-128, 127), ">i2": ft.Big[int16](-128, 127), "<i4": ft.Little[int32](-128, 127), ">i8": ft.Big[int64](-128, 127),
	} {
		wantTensors(t, ft.NPY(descr, "(2,)", data), loaded{shape: []int{2}, values: []float64{-128, 127}})
	}
	wantTensors(t, ft.NPY("<u8", "(1,)", ft.Little[uint64](1<<63)), loaded{shape: []int{1}, values: []float64{1 << 63}})
	wantTensors(t, ft.NPY("|b1", "(2,)", []byte{0, 1}), loaded{shape: []int{2}, values: []float64{0, 1}})
}

// definedValue is a binary floating-point number's value, from its definition.
func definedValue(bits, fractionBits int) float64 {
	top := 1<<(15-fractionBits) - 1
	exponent, fraction := bits>>fractionBits&top, float64(bits&(1<<fractionBits-1))
	sign, bias := float64(1-bits>>15*2), top/2
	switch {
	case exponent == top && fraction == 0:
		return math.Inf(int(sign))
	case exponent == top:
		return math.NaN()
	case exponent == 0:
		return sign * math.Ldexp(fraction, 1-bias-fractionBits)
	}
	return sign * math.Ldexp(1+math.Ldexp(fraction, -fractionBits), exponent-bias)
}

func TestEveryHalfPrecisionPattern(t *testing.T) {
	patterns := make([]uint16, 1<<16)
	for i := range patterns {
		patterns[i] = uint16(i)
	}
	for dtype, fractionBits := range map[string]int{"F16": 10, "BF16": 7} {
		got, err := read(ft.Safetensors(ft.Member{Name: "all", Type: dtype, Shape: "[65536]", Data: ft.Little(patterns...)}))
		if err != nil || len(got[0].values) != len(patterns) {
			t.Fatal(err)
		}
		for bits, value := range got[0].values {
			want := definedValue(bits, fractionBits)
			if math.Float64bits(value) != math.Float64bits(want) && (!math.IsNaN(value) || !math.IsNaN(want)) {
				t.Fatalf("%s %#04x: got %v, want %v", dtype, bits, value, want)
			}
		}
	}
}

func sampleNPZ() []byte {
	return ft.Zip(
		ft.Member{Name: "indptr.npy", Data: ft.NPY("<f4", "(2, 3)", oneToSixF4)},
		ft.Member{Name: "empty.npy", Data: ft.NPY("<f4", "(0, 3)", nil)},
		ft.Member{Name: "objects.npy", Data: ft.NPY("|O", "(3,)", []byte("\x80\x04"))},
		ft.Member{Name: "notes.txt", Data: []byte("hello")},
	)
}

func TestNPZListsEveryMember(t *testing.T) {
	wantTensors(t, sampleNPZ(),
		loaded{name: "indptr", shape: []int{2, 3}, values: oneToSix},
		loaded{name: "empty", shape: []int{0, 3}, values: []float64{}},
		loaded{name: "objects", shape: []int{3}, unreadable: true},
		loaded{name: "notes.txt", unreadable: true})
}

func sampleSafetensors() []byte {
	return ft.Safetensors(
		ft.Member{Name: "odd", Type: "U8", Shape: "[1]", Data: []byte{9}},
		ft.Member{Name: "unaligned", Type: "F64", Shape: "[2,3]", Data: ft.Little(oneToSix...)},
		ft.Member{Name: "empty", Type: "F32", Shape: "[0,3]"},
		ft.Member{Name: "four", Type: "F4", Shape: "[2]", Data: []byte{1}},
		ft.Member{Name: "scalar", Type: "F32", Shape: "[]", Data: ft.Little[float32](2.5)},
	)
}

func TestSafetensorsOddities(t *testing.T) {
	wantTensors(t, sampleSafetensors(),
		loaded{name: "odd", shape: []int{1}, values: []float64{9}},
		loaded{name: "unaligned", shape: []int{2, 3}, values: oneToSix},
		loaded{name: "empty", shape: []int{0, 3}, values: []float64{}},
		loaded{name: "four", shape: []int{2}, unreadable: true},
		loaded{name: "scalar", shape: []int{}, values: []float64{2.5}})
	outOfOrder := `{"b":{"dtype":"U8","shape":[1],"data_offsets":[1,2]},"a":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}`
	wantTensors(t, ft.SafetensorsWithHeader(outOfOrder, []byte{1, 2}),
		loaded{name: "a", shape: []int{1}, values: []float64{1}}, loaded{name: "b", shape: []int{1}, values: []float64{2}})
}

func TestBlanksMayPrecedeTheSafetensorsHeader(t *testing.T) {
	for _, blanks := range []string{" ", "\r\n\t", strings.Repeat(" ", 1000)} {
		file := ft.SafetensorsWithHeader(blanks+`{ "a":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}`, []byte{7})
		wantTensors(t, file, loaded{name: "a", shape: []int{1}, values: []float64{7}})
	}
}

// The values are the landmarks of each format's definition.
func TestEightBitFloats(t *testing.T) {
	nan, negativeZero := math.NaN(), math.Copysign(0, -1)
	for dtype, values := range map[string]map[byte]float64{
		"F8_E4M3":     {0: 0, 1: 0x1p-9, 7: 0x7p-9, 8: 0x1p-6, 0x38: 1, 0xb9: -1.125, 0x78: 256, 0x7e: 448, 0x7f: nan, 0x80: negativeZero, 0xff: nan},
		"F8_E4M3FNUZ": {0: 0, 1: 0x1p-10, 8: 0x1p-7, 0x40: 1, 0x7f: 240, 0x80: nan, 0xff: -240},
		"F8_E5M2":     {1: 0x1p-16, 4: 0x1p-14, 0x3c: 1, 0x7b: 57344, 0x7c: math.Inf(1), 0x7d: nan, 0x80: negativeZero},
		"F8_E5M2FNUZ": {1: 0x1p-17, 4: 0x1p-15, 0x40: 1, 0x7f: 57344, 0x80: nan, 0xc1: -1.25},
		"F8_E8M0":     {0: 0x1p-127, 127: 1, 254: 0x1p127, 255: nan},
	} {
		for bits, want := range values {
			got, err := read(ft.Safetensors(ft.Member{Name: "a", Type: dtype, Shape: "[1]", Data: []byte{bits}}))
			if err != nil || fmt.Sprint(got[0].values[0]) != fmt.Sprint(want) {
				t.Errorf("%s %#02x: got %v, %v; want %v", dtype, bits, got, err, want)
			}
		}
	}
}

func TestLimitsNameTheTrueReason(t *testing.T) {
	large := &Tensor{Shape: []int{50000, 10000}, element: elementsByName["F32"]}
	if err := large.checkLoad(4, 64); err != nil {
		t.Error(err)
	}
	ft.WantError(t, large.checkLoad(4, 32), "1907 MiB", "32-bit")
	large.Shape[1] *= 5
	ft.WantError(t, large.checkLoad(4, 32), "limit of 2147483647 elements")
	_, err := read(ft.NPY("<f4", "(50000, 10000)", nil))
	ft.WantError(t, err, "cut short")
}

func TestEveryCutIsAnError(t *testing.T) {
	files := sameMatrix()
	files["npz"], files["safetensors"], files["gzip"] = sampleNPZ(), sampleSafetensors(), ft.Gzip(sampleSafetensors())
	for name, file := range files {
		for n := range file {
			if _, err := read(file[:n]); err == nil {
				t.Errorf("%s: its first %d bytes were read as a whole file", name, n)
			}
		}
	}
}

func badFiles() map[string][]byte {
	tensor := func(entry string) []byte { return ft.SafetensorsWithHeader(`{"a":`+entry+`}`, make([]byte, 4)) }
	const four = `{"dtype":"U8","shape":[4],"data_offsets":[0,4]}`
	wrongSum := ft.Zip(ft.Member{Name: "a.npy", Data: ft.NPY("<f4", "(2, 3)", oneToSixF4)})
	wrongSum[bytes.Index(wrongSum, []byte("PK\x01\x02"))+16] ^= 1
	return map[string][]byte{
		"PyTorch checkpoint":     ft.Zip(ft.Member{Name: "model/data.pkl"}),
		"Excel workbook":         ft.Zip(ft.Member{Name: "xl/workbook.xml"}),
		"no .npy array":          ft.Zip(ft.Member{Name: "table.csv"}),
		"checksum":               wrongSum,
		"version 4":              ft.NPYWithHeader(4, "{}", nil),
		"lacks descr":            ft.NPYWithHeader(1, "{'shape': (1,)}", nil),
		`"-1" is not a dimensio`: ft.NPY("<f4", "(-1, 3)", nil),
		"limit of 2147483647":    ft.NPY("<f4", "(4294967296, 4294967296)", nil),
		"limit of 1 MiB":         []byte("\x93NUMPY\x02\x00\xff\xff\xff\xff"),
		"more data than":         ft.NPY("<f4", "(5,)", oneToSixF4),
		"unknown element type":   ft.IDX(0x0a, nil, nil),
		"65 dimensions":          ft.IDX(0x08, slices.Repeat([]uint32{1}, 65), []byte{1}),
		"limit of 64 MiB":        append(ft.Little[uint64](1<<63), `{"a"`...),
		"not a JSON object":      ft.SafetensorsWithHeader(`{"a":`, nil),
		"hole of 1 bytes":        tensor(`{"dtype":"U8","shape":[3],"data_offsets":[1,4]}`),
		"SciPy sparse":           ft.Zip(ft.Member{Name: "format.npy"}, ft.Member{Name: "shape.npy"}, ft.Member{Name: "data.npy"}),
		"twice":                  tensor(four + `,"a":` + four),
		"overlap":                tensor(four + `,"b":` + four),
		"takes 16 bytes":         tensor(`{"dtype":"F32","shape":[4],"data_offsets":[0,4]}`),
		"not a range":            tensor(`{"dtype":"U8","shape":[4],"data_offsets":[-4,0]}`),
		"whole numbers":          tensor(`{"dtype":"U8","shape":[-4],"data_offsets":[0,4]}`),
		"not a safetensors":      []byte("a,b\n1,2\n"),
	}
}

func TestBadFilesSayWhy(t *testing.T) {
	for want, file := range badFiles() {
		_, err := read(file)
		ft.WantError(t, err, want)
	}
}

func TestClaimsAllocateNothing(t *testing.T) {
	npy := ft.NPY("<f4", "(10000, 10000)", oneToSixF4)
	for _, file := range [][]byte{
		npy,
		ft.Zip(ft.Member{Name: "a.npy", Data: npy}),
		ft.IDX(0x08, []uint32{10000, 10000}, []byte{1}),
		ft.SafetensorsWithHeader(`{"a":{"dtype":"F32","shape":[10000,10000],"data_offsets":[0,400000000]}}`, oneToSixF4),
		append(ft.Little[uint64](60<<20), `{"a"`...),
	} {
		for _, stored := range [][]byte{file, ft.Gzip(file)} {
			var err error
			taken := ft.Allocated(func() { _, err = read(stored) })
			ft.WantError(t, err, "cut short")
			if taken > 2<<20 {
				t.Errorf("a file of %d bytes made the reader allocate %d", len(stored), taken)
			}
		}
	}
}
