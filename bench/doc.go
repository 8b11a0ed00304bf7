// Package bench holds Go benchmarks of every kernel, in each precision and on
// each path. Names have /key=value parts, so benchstat can group by them:
//
//	BenchmarkLinearReLU/type=float32/isa=avx512/shape=128x128x128
//
// benchtrack runs, compares and records them; see docs/benchmarks.md.
package bench
