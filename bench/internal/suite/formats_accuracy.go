package suite

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/tensorfile"
)

// runFormatAccuracy trains the network of docs/train.md, and tests it with its weights in each format.
func runFormatAccuracy(s *session) error {
	const mostPointsLost = 0.2
	if _, err := os.Stat(s.Fashion); err != nil {
		s.problem(fmt.Errorf("not measured, for want of Fashion-MNIST (Debian's dataset-fashion-mnist, or -fashion): %w", err))
		return nil
	}
	idx := func(name string) string { return filepath.Join(s.Fashion, name+"-ubyte.gz") }
	out := filepath.Join(s.scratch, "formats")
	if _, _, err := s.basinCommand(1, kernels.ActiveISA(), "train", idx("train-images-idx3"), "--labels", idx("train-labels-idx1"),
		"--test", idx("t10k-images-idx3"), "--test-labels", idx("t10k-labels-idx1"), "--hidden", trainHidden, "--epochs", "10", "--out", out); err != nil {
		return err
	}
	layers, metadata, errWeights := readMatrices(filepath.Join(out, "weights.safetensors"))
	images, _, errImages := readMatrices(idx("t10k-images-idx3"))
	labels, _, errLabels := readMatrices(idx("t10k-labels-idx1"))
	if err := errors.Join(errWeights, errImages, errLabels); err != nil {
		return err
	}
	x, err := encodeImages(images[0], metadata["encoding"])
	if err != nil {
		return err
	}

	plain := percentRight(kernels.Pack[float32], layers, x, labels[0].Data)
	err = verifyAccuracy(plain / 100)
	line := fmt.Sprintf("Test accuracy on Fashion-MNIST: %.2f%% with Pack", plain)
	for _, f := range []weightFormat{bfloat16Format, int8Format} {
		right := percentRight(f.pack, layers, x, labels[0].Data)
		line += fmt.Sprintf(", %.2f%% with %s", right, f.name)
		if plain-right > mostPointsLost {
			err = errors.Join(err, fmt.Errorf("%s loses %.2f points, want at most %g", f.name, plain-right, mostPointsLost))
		}
	}
	s.board.Setting = append(s.board.Setting, line+".")
	fmt.Fprintln(s.Progress, line)
	return err
}

// readMatrices reads all of a file's tensors, in their order.
func readMatrices(path string) (matrices []kernels.Matrix[float32], metadata map[string]string, err error) {
	file, err := tensorfile.Open(path)
	if err != nil {
		return nil, nil, err
	}
	for _, tensor := range file.Tensors() {
		m, errRead := tensorfile.Read[float32](file, tensor.Name)
		matrices, err = append(matrices, m), errors.Join(err, errRead)
	}
	return matrices, file.Metadata(), errors.Join(err, file.Close())
}

// encodeImages scales each pixel as in training, and adds the constant input.
func encodeImages(images kernels.Matrix[float32], encodingJSON string) (kernels.Matrix[float32], error) {
	var encoding struct{ Features []struct{ Min, Max float32 } }
	if err := json.Unmarshal([]byte(encodingJSON), &encoding); err != nil {
		return images, err
	}
	x := kernels.NewMatrix[float32](images.Rows, images.Cols+1)
	for i := range x.Rows {
		for j, f := range encoding.Features {
			if f.Max > f.Min {
				x.Set(i, j, (images.At(i, j)-f.Min)/(f.Max-f.Min))
			}
		}
		x.Set(i, images.Cols, 1)
	}
	return x, nil
}

func percentRight(pack packer, layers []kernels.Matrix[float32], x kernels.Matrix[float32], labels []float32) float64 {
	for i, w := range layers {
		y, activation := kernels.NewMatrix[float32](x.Rows, w.Rows), kernels.ReLU
		if i == len(layers)-1 {
			activation = kernels.Identity
		}
		pack(w, nil).LinearActivate(y, x, activation)
		x = y
	}
	right := 0
	for i, label := range labels {
		if scores := x.Row(i); slices.Index(scores, slices.Max(scores)) == int(label) {
			right++
		}
	}
	return 100 * float64(right) / float64(len(labels))
}
