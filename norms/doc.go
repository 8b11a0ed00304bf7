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
//
// # The order of sums
//
// These orders define the bits:
//
//   - A dot product, or the powers along a row, is summed as package kernels sums a row, with 16
//     partial sums in float32 arithmetic and 8 in float64. They start at +0, and the row is padded
//     with zeros to fill them evenly.
//   - For the squares of all entries, rows of at most 256 entries are joined, 8·⌊256/columns⌋ at a
//     time. The joined rows' sums are added in order.
//   - The powers of a column are summed down the joined rows, and then across the sums that belong
//     to the column, in order.
//   - The norms of up to 256 rows or columns are added in order, and more as [kernels.Dot] sums.
//   - For Aᵀ times a vector, A is cut into bands of 128·⌈rows/4096⌉ rows. Each band is summed down
//     its rows by fused multiply-adds, and the bands are added in order.
//   - An element of the Gram matrix is one chain of fused multiply-adds if both sides are at most 48.
//     A longer side is cut into bands that depend on the shape alone, as in gram.go.
package norms
