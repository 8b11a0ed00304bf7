//go:build !arm64 && !amd64.v3

package scalar

// CompilerFuses says that a*b + c compiles to the fused instruction.
const CompilerFuses = false
