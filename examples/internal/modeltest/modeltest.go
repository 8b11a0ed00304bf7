// Package modeltest makes up models for the examples' tests.
package modeltest

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/tensorfile"
)

// Weights makes up each tensor when it is first asked for.
type Weights map[string]kernels.Matrix[float64]

// Row is row i of a rows×cols tensor.
func (w Weights) Row(name string, rows, cols, i int) []float64 {
	if _, known := w[name]; !known {
		w[name] = kernels.MatrixOf(rows, cols, asmtest.Random[float64](uint64(len(w)), rows*cols))
	}
	return w[name].Row(i)
}

// Save returns a folder with the config and the tensors, under the names that rename gives.
func (w Weights) Save(t *testing.T, config string, rename func(string) string) string {
	var arrays []tensorfile.Array
	for name, m := range w {
		arrays = append(arrays, tensorfile.FromMatrix(rename(name), m))
	}
	var weights bytes.Buffer
	folder := t.TempDir()
	err := errors.Join(tensorfile.WriteSafetensors(&weights, arrays, nil),
		os.WriteFile(filepath.Join(folder, "model.safetensors"), weights.Bytes(), 0o600),
		os.WriteFile(filepath.Join(folder, "config.json"), []byte(config), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	return folder
}
