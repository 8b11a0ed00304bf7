//go:build !purego

package asm

import (
	"fmt"
	"syscall"
)

// systemKeepsMasks reports whether mask registers survive a signal, as they do
// from Darwin 21.3 (macOS 12.2) on.
func systemKeepsMasks() bool {
	release, err := syscall.Sysctl("kern.osrelease")
	if err != nil {
		return false
	}
	var major, minor int
	if _, err := fmt.Sscanf(release, "%d.%d", &major, &minor); err != nil {
		return false
	}
	return major > 21 || major == 21 && minor >= 3
}
