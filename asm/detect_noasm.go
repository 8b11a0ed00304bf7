//go:build (!amd64 && !arm64) || purego

package asm

import "runtime"

func detect() (Path, string) {
	if runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64" {
		return Generic, "built with the purego tag"
	}
	return Generic, "basin has no assembly for " + runtime.GOARCH
}

func detectByteDot(string) bool { return false }
