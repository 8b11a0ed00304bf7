package source

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
)

// TemporaryPrefix begins the name of each temporary file.
const TemporaryPrefix = ".basin-tmp-"

// TemporaryPath returns an unused path in dir.
func TemporaryPath(dir string) string {
	return filepath.Join(dir, fmt.Sprintf("%s%016x", TemporaryPrefix, rand.Uint64()))
}

// Temporary makes a private file in dir that the system deletes once it is closed, however the process ends.
func Temporary(dir string) (*os.File, error) {
	const flags, deleteOnClose = os.O_RDWR | os.O_CREATE | os.O_EXCL, 0x04000000 // FILE_FLAG_DELETE_ON_CLOSE
	path := TemporaryPath(dir)
	if runtime.GOOS == "windows" {
		return os.OpenFile(path, flags|deleteOnClose, 0o600)
	}
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return nil, err
	}
	if err := os.Remove(path); err != nil {
		_ = file.Close() // nothing was written
		return nil, err
	}
	return file, nil
}
