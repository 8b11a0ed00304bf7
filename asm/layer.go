package asm

// PackedLayer is [Multiply] for the whole of y = max(floor, x·B + bias), with
// sizes of at least 1. B's panels follow each other, and have width columns:
// [PanelWidth], or fewer if there is only one. It has no portable twin, since the
// time that it saves matters only beside the assembly's: p is not [Generic].
func PackedLayer[T Float](p Path, y, x *Matrix[T], panels *T, width int, bias *T, floor T) {
	packedLayerSIMD(p, y, x, panels, width, bias, floor)
}

// ShallowTerms is the most columns that the x and w of [ShallowLayer] may have.
// A panel of w then takes 16 KiB of the stack.
const ShallowTerms = 64

// ShallowLayer is [PackedLayer] for B = wᵀ.
func ShallowLayer[T Float](p Path, y, x, w *Matrix[T], bias *T, floor T) {
	shallowLayerSIMD(p, y, x, w, bias, floor)
}
