package norms_test

import (
	"testing"

	"github.com/basin/basin/internal/asmtest"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
)

func TestConcurrentMistakesAreReported(t *testing.T) {
	a := kernels.Matrix[float64]{Rows: 8, Cols: 8, Data: asmtest.Random[float64](1, 64), Stride: 8}
	write := func() { a.Data[9] = 1 }
	var largest [1]float64
	batch := func() { _ = norms.SpectralBatch(largest[:], []kernels.Matrix[float64]{a}) }
	asmtest.RacesAreReported(t, map[string]asmtest.Race{
		"Frobenius":           {write, func() { norms.Frobenius(a) }},
		"Spectral":            {write, func() { _, _ = norms.Spectral(a) }},
		"SpectralBatch's dst": {batch, batch},
	})
}
