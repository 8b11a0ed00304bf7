package matmul

import "github.com/basin/basin/asm"

// PackedLayer is [Multiply] for the whole of y = max(floor, x·B + bias), with
// sizes of at least 1, which y and x's Cols give. B's panels follow each other, and have width columns:
// [PanelWidth], or fewer if there is only one. It is optional.
func PackedLayer[T asm.Float](p asm.Path, y, x *asm.Matrix[T], panels *T, width int, bias *T, floor T) {
	layerSIMD(p, y, x, nil, panels, width, bias, floor)
}

// LayerTerms is the most columns that the x and w of [Layer] may have. A panel of w
// then takes 16 KiB of the stack.
const LayerTerms = 64

// Layer is [PackedLayer] for B = wᵀ.
func Layer[T asm.Float](p asm.Path, y, x, w *asm.Matrix[T], bias *T, floor T) {
	unpackedLayerSIMD(p, y, x, w, bias, floor)
}

// FewRowsLayer is [Layer] for any number of terms, and at most the path's FewRows rows.
func FewRowsLayer[T asm.Float](p asm.Path, y, x, w *asm.Matrix[T], bias *T, floor T) {
	fewRowsLayerSIMD(p, y, x, w, bias, floor)
}

// FewColsLayer is [Layer] for any number of terms, and fewer than [asm.Lanes] columns.
func FewColsLayer[T asm.Float](p asm.Path, y, x, w *asm.Matrix[T], bias *T, floor T) {
	fewColsLayerSIMD(p, y, x, w, bias, floor)
}

// Bands computes y = max(floor, alpha·x·wᵀ + bias), with at most len(BandVectors) rows, and at least
// BandCell columns. It sums 1, 2 or 4 chains side by side: at most BandChains, and several only if
// there are more terms than one has. With prefetch, it fetches the memory that follows the rows of w in use.
// It is optional.
func Bands[T asm.Float](p asm.Path, y, x, w *asm.Matrix[T], bias *T, floor, alpha T, chains int, prefetch bool) {
	bandsSIMD(p, y, x, w, bias, floor, alpha, chains, prefetch)
}
