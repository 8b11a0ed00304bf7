package tensor

import (
	"bytes"
	"math"
	"slices"
	"testing"

	ft "github.com/basin/basin/internal/filetest"
	"github.com/basin/basin/internal/source"
)

// fuzzFormat checks that whatever starts as the format either fails or gives
// whole tensors, and the same ones whether or not its size is known.
func fuzzFormat(f *testing.F, format source.Format) {
	isFormat := func(file []byte) bool {
		opened, err := source.New(bytes.NewReader(file), int64(len(file)))
		return err == nil && opened.Format == format
	}
	seeds := [][]byte{sampleNPZ(), sampleSafetensors()}
	for _, files := range []map[string][]byte{sameMatrix(), badFiles()} {
		for _, file := range files {
			seeds = append(seeds, file)
		}
	}
	for _, file := range seeds {
		if isFormat(file) {
			f.Add(file)
			f.Add(ft.Gzip(file))
		}
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		sized, sizedErr := read(file)
		streamed, streamedErr := readFrom(bytes.NewReader(file), source.Unknown)
		if (sizedErr == nil) != (streamedErr == nil) {
			t.Fatalf("as a file: %v; as a stream: %v", sizedErr, streamedErr)
		}
		if sizedErr != nil {
			return
		}
		for i, tensor := range sized {
			if want := (&Tensor{Shape: tensor.shape}).Len(); !tensor.unreadable && int64(len(tensor.values)) != want {
				t.Fatalf("%d values for the shape %v", len(tensor.values), tensor.shape)
			}
			if !slices.EqualFunc(tensor.values, streamed[i].values, func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) {
				t.Fatalf("as a file: %v; as a stream: %v", tensor.values, streamed[i].values)
			}
		}
	})
}

func FuzzNPY(f *testing.F)         { fuzzFormat(f, source.NPY) }
func FuzzNPZ(f *testing.F)         { fuzzFormat(f, source.Zip) }
func FuzzIDX(f *testing.F)         { fuzzFormat(f, source.IDX) }
func FuzzSafetensors(f *testing.F) { fuzzFormat(f, source.Safetensors) }
