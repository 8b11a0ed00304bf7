package lanenet

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// Softmax replaces each column of logits by the slopes of its cross-entropy: its
// probabilities, less 1 in the row that its class names, if any does. It sets each
// column's peak to its largest logit, and its total to the sum of exp(logit - peak),
// from the first row down.
//
// It takes whole vectors of columns, so every row and slice must have room for them.
func Softmax[T asm.Float](p asm.Path, logits asm.Matrix[T], classes, peaks, totals []T) {
	if p == asm.Generic {
		for i := range logits.Cols {
			peaks[i], totals[i] = softmaxColumn(logits, i, classes[i])
		}
		return
	}
	lanes := asm.Lanes[T](p)
	vectorsPerCall := max(1, asm.ElementsPerCall/(lanes*logits.Rows))
	for i := 0; i < logits.Cols; i += vectorsPerCall * lanes {
		vectors := min(vectorsPerCall, (logits.Cols-i+lanes-1)/lanes)
		softmaxSIMD(p, &logits.Data[i], logits.Stride, logits.Rows, &classes[i], &peaks[i], &totals[i], vectors)
	}
}

func softmaxColumn[T asm.Float](logits asm.Matrix[T], i int, class T) (peak, total T) {
	at := func(row int) *T { return &logits.Data[row*logits.Stride+i] }
	peak = *at(0)
	for j := range logits.Rows {
		peak = scalar.AtLeast(peak, *at(j))
	}
	for j := range logits.Rows {
		*at(j) = scalar.Rounded(scalar.Exp(*at(j) - peak))
		total += *at(j)
	}
	for j := range logits.Rows {
		*at(j) /= total
		if T(j) == class {
			*at(j)--
		}
	}
	return peak, total
}
