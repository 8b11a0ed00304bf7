// Package store is how basin writes to a user's disk. It decides by content
// which files are basin's to replace, locks a folder against other processes,
// and replaces one file or several atomically and durably.
//
// Names that begin with ".basin-" are its own.
package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// A Recogniser reports whether a file that begins with head was written by basin.
type Recogniser func(head []byte) bool

// headSize is the most of a file that a Recogniser sees.
const headSize = 16 << 20

// Vouched recognises any file. It is for those that another file of basin's lists as its own.
func Vouched([]byte) bool { return true }

// Begins recognises the files that begin with a mark, or were cut short within it.
func Begins(mark string) Recogniser {
	return func(head []byte) bool {
		n := min(len(head), len(mark))
		return string(head[:n]) == mark[:n]
	}
}

// ErrNotOurs is the refusal to overwrite a file of the user's.
var ErrNotOurs = errors.New("was not written by basin and is in the way: move it, or choose another --out")

// NotOurs is ErrNotOurs for one path.
func NotOurs(path string) error { return fmt.Errorf("%s %w", path, ErrNotOurs) }

// Check returns nil if replacing the file at path would lose nothing of the
// user's: it is absent, recognised, or blank, as a power cut can leave one.
func Check(path string, isOurs Recogniser) error {
	if !Exists(path) {
		return nil
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return NotOurs(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	head := make([]byte, min(info.Size(), headSize))
	_, err = io.ReadFull(file, head)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if isBlank := info.Size() <= headSize && len(bytes.TrimLeft(head, "\x00")) == 0; !isBlank && !isOurs(head) {
		return NotOurs(path)
	}
	return nil
}

// Exists reports whether anything has the path, be it a broken link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isAbsent(err error) bool { return errors.Is(err, fs.ErrNotExist) }
