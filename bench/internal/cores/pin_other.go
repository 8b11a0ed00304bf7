//go:build !linux

package cores

func pinThread() (restore func(), err error) { return func() {}, nil }
