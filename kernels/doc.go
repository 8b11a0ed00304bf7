// Package kernels has fast CPU kernels for neural networks: dense layers with
// their backward pass, general matrix products, activations, softmax, attention, norms,
// Adam, and random numbers that are addressed by index.
//
// # The same bits everywhere
//
// A result depends on its inputs alone: not on the instruction set, the number
// of threads, alignment or packing, nor on how many other rows share a batch.
// Only the payloads of NaNs may differ.
//
// Each element of a product starts as its bias, beta·c or +0. The terms are taken
// in runs of 256; a run is summed in order by FMA from +0, and then added to the
// element as FMA(alpha, run, element).
//
// # Mistakes
//
// A wrong shape or stride, a short slice, or an output that overlaps an input
// panics before anything is written, with a message that names the argument.
// Where a function says that its output may be an input, it must be the very same
// slice or matrix.
//
// Every function may be called from many goroutines at once, on different outputs.
package kernels
