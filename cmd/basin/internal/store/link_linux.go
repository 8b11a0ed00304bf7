package store

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// createLinkable makes a file without a name that link can give one, if dir's file system has such files.
func createLinkable(dir string) (*os.File, bool) {
	file, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, 0o666)
	return file, err == nil
}

func link(file *os.File, path string) error {
	descriptor := fmt.Sprint("/proc/self/fd/", file.Fd())
	return unix.Linkat(unix.AT_FDCWD, descriptor, unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}
