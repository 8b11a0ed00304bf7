// Package output holds what every subcommand needs to hand results to a
// person: whole-or-nothing files, tables, and a progress bar.
package output

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

const temporaryPrefix = ".basin-tmp-"

// WriteFile replaces the file at path with data, making its folder if need be.
// A reader sees the old file or the new one, never a part of either.
func WriteFile(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	// os.CreateTemp would ignore the umask and hide results from colleagues.
	temporary := filepath.Join(dir, fmt.Sprintf("%s%016x", temporaryPrefix, rand.Uint64()))
	err := os.WriteFile(temporary, data, 0o666)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err == nil {
		return nil
	}
	_ = os.Remove(temporary) // it may never have been made
	if cause := errors.Unwrap(err); cause != nil {
		err = cause // the temporary name would mean nothing to the user
	}
	return &fs.PathError{Op: "write", Path: path, Err: err}
}

// IsTemporary reports whether name is one that a killed WriteFile may have left behind.
func IsTemporary(name string) bool { return strings.HasPrefix(name, temporaryPrefix) }
