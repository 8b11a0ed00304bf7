//go:build !purego && !darwin

package asm

func systemKeepsMasks() bool { return true }
