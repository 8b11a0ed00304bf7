package tensorfile_test

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/tensorfile"
)

func Example() {
	folder, err := os.MkdirTemp("", "model")
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(folder, "model.safetensors")
	if err := save(path); err != nil {
		log.Fatal(err)
	}
	if err := apply(path); err != nil {
		log.Fatal(err)
	}
	_ = os.RemoveAll(folder)
	// Output:
	// [{layer.weight F32 [2 3]} {layer.bias F32 [2]}]
	// [6.5 14.5]
}

func save(path string) error {
	weight := kernels.Matrix[float32]{Rows: 2, Cols: 3, Data: []float32{1, 2, 3, 4, 5, 6}, Stride: 3}
	var file bytes.Buffer
	err := tensorfile.WriteSafetensors(&file, []tensorfile.Array{
		tensorfile.FromMatrix("layer.weight", weight),
		tensorfile.FromSlice("layer.bias", []int{2}, []float32{0.5, -0.5}),
	}, nil)
	if err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o666)
}

func apply(path string) error {
	f, err := tensorfile.Open(path)
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // only read from
	fmt.Println(f.Tensors())
	weight, err := tensorfile.Read[float32](f, "layer.weight")
	if err != nil {
		return err
	}
	bias, err := tensorfile.Read[float32](f, "layer.bias")
	if err != nil {
		return err
	}
	x, y := kernels.Matrix[float32]{Rows: 1, Cols: 3, Data: []float32{1, 1, 1}, Stride: 3}, kernels.NewMatrix[float32](1, 2)
	kernels.Linear(y, x, weight, bias.Data)
	fmt.Println(y.Data)
	return nil
}

func ExampleFromFunc() {
	const rows = 1000
	squares := tensorfile.FromFunc("squares", []int{rows, 2}, func(write func([]int64) error) error {
		for i := range int64(rows) {
			if err := write([]int64{i, i * i}); err != nil {
				return err
			}
		}
		return nil
	})
	var file bytes.Buffer
	if err := tensorfile.WriteNPY(&file, squares); err != nil {
		log.Fatal(err)
	}
	fmt.Println(file.Len())
	// Output: 16128
}
