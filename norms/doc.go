// Package norms computes norms of matrices and of networks' weights.
//
// [Spectral] gives the largest singular value from below, to a tolerance, and
// [SpectralUpper] bounds it from above with proof. [SpectralBatch] takes many small
// matrices at once. A [Solver] adds singular vectors, and power iteration with a
// warm start for use in a training loop.
// [Frobenius], [L21] and [PQ] are the entrywise norms.
//
// Every result has the same bits on every instruction set and thread count, and
// for every stride. None overflows or underflows unless the answer itself is
// beyond float64. A matrix whose fields do not fit together, or an option out of
// range, causes a panic; a NaN or infinite entry gives [ErrNotFinite] or, from
// functions that return no error, NaN or +Inf.
package norms
