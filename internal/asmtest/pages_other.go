//go:build !linux && !darwin

package asmtest

import "testing"

// guardedPages has no guards here; the tests still check their values.
func guardedPages(_ testing.TB, size int) []byte { return make([]byte, size) }
