//go:build !amd64

package asmtest

func takeSubnormalFlag() bool { return false }
