package sgd

import (
	"fmt"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd/internal/machine"
	"github.com/basin/basin/sgd/internal/mlp"
)

// ExampleLosses has the loss of each example, where a [Risk] gives only their mean. outputs is what [Predict]
// returned, and y is as in [Data]. The arithmetic is float64's. It panics if y does not suit the outputs and the loss.
func ExampleLosses[T kernels.Float](l Loss, outputs, y kernels.Matrix[T], opts ...kernels.Option) []float64 {
	if outputs.Rows != y.Rows {
		panic(fmt.Sprintf("sgd: outputs has %d rows and y has %d", outputs.Rows, y.Rows))
	}
	if y.Rows == 0 {
		return nil
	}
	n, path := Network{Widths: []int{outputs.Cols, outputs.Cols}, Loss: l}, machine.Of(opts).Path
	must(n.Validate())
	must(Data[T]{X: outputs, Y: y}.suits(n))
	must(Data[T]{Y: y}.checkLabels(n))
	loss, losses := n.loss(0), make([]float64, 0, y.Rows)
	block := mlp.NewBlock[float64](path, loss, outputs.Cols, min(y.Rows, mlp.BlockSize))
	targets := kernels.NewMatrix[float64](block.Out.Cols, y.Cols)
	for first := 0; first < y.Rows; first += mlp.BlockSize {
		targets.Rows = min(y.Rows-first, mlp.BlockSize)
		block.Out.Cols = targets.Rows
		for i := range targets.Rows {
			for j, f := range outputs.Row(first + i) {
				block.Out.Data[j*block.Out.Stride+i] = float64(f)
			}
			for j, target := range y.Row(first + i) {
				targets.Data[i*targets.Stride+j] = float64(target)
			}
		}
		for _, term := range block.ScoreTerms(targets) {
			losses = append(losses, loss.Mean(term, 1))
		}
	}
	return losses
}
