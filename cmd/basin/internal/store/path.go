package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Exists reports whether anything has the path, be it a broken link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isAbsent(err error) bool { return errors.Is(err, fs.ErrNotExist) }

// SameFile reports whether two paths lead to one file or folder, through links of either kind.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// SameContent reports whether two files can be read, and hold the same bytes.
func SameContent(a, b string) bool {
	hashA, errA := Hash(a)
	hashB, errB := Hash(b)
	return errA == nil && errB == nil && hashA == hashB
}

// followLinks returns the end of a chain of symbolic links, which need not exist. Any other path stays as it is.
func followLinks(path string) string {
	const longestChain = 40
	for range longestChain {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.Split(path)
			target = dir + target // Join would cancel ".." against a folder that is a link
		}
		dir, name := filepath.Split(target)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
		}
		path = filepath.Join(dir, name)
	}
	return path
}
