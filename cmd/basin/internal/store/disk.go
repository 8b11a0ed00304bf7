package store

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// Fault is for tests. If set, it is asked before each change to the disk, and an error from it stands for that change failing.
var Fault func(op, path string) error

func change(op, path string, do func() error) error {
	if Fault != nil {
		if err := Fault(op, path); err != nil {
			return &fs.PathError{Op: op, Path: path, Err: err}
		}
	}
	return do()
}

func rename(from, to string) error {
	return change("rename", to, func() error { return os.Rename(from, to) })
}

func removeAll(path string) error {
	return change("remove", path, func() error { return os.RemoveAll(path) })
}

func mkdir(path string) error {
	return change("mkdir", path, func() error { return os.Mkdir(path, 0o777) })
}

// makeFolders makes a folder and its parents durably, and lists those that it made, outermost first.
func makeFolders(path string) (made []string, err error) {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder: choose another --out", path)
	}
	parent := filepath.Dir(path)
	if !isAbsent(err) || parent == path {
		return nil, err
	}
	if made, err = makeFolders(parent); err != nil {
		return made, err
	}
	if err := mkdir(path); errors.Is(err, fs.ErrExist) {
		return made, nil // another process was quicker
	} else if err != nil {
		return made, err
	}
	return append(made, path), syncFolders(parent)
}

// syncFolders makes the folders' lists of names survive a power cut, where the system can.
func syncFolders(paths ...string) error {
	for _, path := range paths {
		err := change("sync", path, func() error {
			if runtime.GOOS == "windows" {
				return nil
			}
			folder, err := os.Open(path)
			if errors.Is(err, fs.ErrPermission) {
				return nil // a folder may be writable and not readable
			} else if err != nil {
				return err
			}
			return cmp.Or(flush(folder), folder.Close())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func flush(file *os.File) error {
	err := file.Sync()
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil // some network file systems cannot
	}
	return err
}

const temporaryPrefix = ".basin-tmp-"

func temporaryIn(dir string) string {
	return filepath.Join(dir, fmt.Sprintf("%s%016x", temporaryPrefix, rand.Uint64()))
}

// Tidy removes what a killed process left half written in a folder whose lock the caller holds.
func Tidy(dir string) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read has nothing to tidy
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), temporaryPrefix) {
			_ = removeAll(filepath.Join(dir, entry.Name())) // it harms nothing by staying
		}
	}
}

// create makes a new file. os.CreateTemp would ignore the umask, and hide results from colleagues.
func create(path string) (file *os.File, err error) {
	err = change("create", path, func() error {
		file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
		return err
	})
	return file, err
}

// writeNew makes a file, and returns once its content is on the disk.
func writeNew(ctx context.Context, path string, write func(io.Writer) error) error {
	file, err := create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(&pacedFile{ctx: ctx, file: file}, 1<<16)
	if err = write(buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil {
		err = change("sync", path, func() error { return flush(file) })
	}
	return cmp.Or(err, file.Close())
}

// pacedFile writes a large file in flushed pieces, so that no one call holds up an interrupt.
type pacedFile struct {
	ctx       context.Context
	file      *os.File
	unflushed int
}

func (p *pacedFile) Write(data []byte) (written int, err error) {
	const piece = 16 << 20
	for written < len(data) && err == nil {
		err = change("write", p.file.Name(), func() error {
			if err := p.ctx.Err(); err != nil {
				return err
			}
			n, err := p.file.Write(data[written:min(len(data), written+piece)])
			if written, p.unflushed = written+n, p.unflushed+n; err == nil && p.unflushed >= piece {
				p.unflushed, err = 0, flush(p.file)
			}
			return err
		})
	}
	return written, err
}

// WriteError says that the disk did not take something.
type WriteError struct {
	Path string
	Err  error
}

func (e *WriteError) Error() string { return fmt.Sprintf("cannot write %s: %v", e.Path, e.Err) }
func (e *WriteError) Unwrap() error { return e.Err }

// failedWrite restates a failure of the disk in terms of the path that the user knows.
func failedWrite(path string, err error) error {
	if errors.As(err, new(*WriteError)) {
		return err
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return &WriteError{path, failed.Err}
	}
	if failed, ok := errors.AsType[*os.LinkError](err); ok {
		return &WriteError{path, failed.Err}
	}
	return err
}
