//go:build !linux

package cores

func pin(bool) error { return nil }
