//go:build !amd64 || purego

package asm

import "runtime"

const noAssembly = "asm: a SIMD path was chosen in a build without assembly"

func detect() (Path, string) {
	if runtime.GOARCH == "amd64" {
		return Generic, "built with the purego tag"
	}
	return Generic, "basin has no assembly for " + runtime.GOARCH
}
