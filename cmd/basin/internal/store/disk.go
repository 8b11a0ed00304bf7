package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/basin/basin/internal/source"
)

// onWindows is a variable so that tests can follow Windows's rules anywhere.
var onWindows = runtime.GOOS == "windows"

// Errors of Windows.
const (
	accessDenied     = syscall.Errno(5)
	notSameDevice    = syscall.Errno(17)
	sharingViolation = syscall.Errno(32)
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

// insist is change, but gives a virus scanner or an indexer on Windows time to let go of the file.
func insist(op, path string, do func() error) error {
	deadline := time.Now().Add(2 * time.Second)
	for {
		err := change(op, path, do)
		isBusy := onWindows && (errors.Is(err, sharingViolation) || errors.Is(err, accessDenied))
		if !isBusy || time.Now().After(deadline) {
			return err
		}
		time.Sleep(retryEvery)
	}
}

const retryEvery = 20 * time.Millisecond

func pause(ctx context.Context) error {
	time.Sleep(retryEvery)
	return ctx.Err()
}

func rename(from, to string) error {
	return insist("rename", to, func() error { return os.Rename(from, to) })
}

func isAcrossDisks(err error) bool {
	return errors.Is(err, syscall.EXDEV) || onWindows && errors.Is(err, notSameDevice)
}

func removeAll(path string) error {
	return insist("remove", path, func() error { return os.RemoveAll(path) })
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
			if onWindows {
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

func syncFile(file *os.File) error {
	return change("sync", file.Name(), func() error { return flush(file) })
}

func flush(file *os.File) error {
	err := file.Sync()
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil // some network file systems cannot
	}
	return err
}

// abandonedAfter is the age at which a temporary file is surely no live process's.
const abandonedAfter = time.Hour

// tidy removes the temporary files of some age that a killed process left in a folder.
func tidy(dir string, age time.Duration) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read has nothing to tidy
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), source.TemporaryPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && (age == 0 || time.Since(info.ModTime()) > age) {
			_ = removeAll(filepath.Join(dir, entry.Name())) // it harms nothing by staying
		}
	}
}

func create(path string, mode fs.FileMode) (file *os.File, err error) {
	err = change("create", path, func() error {
		file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
		return err
	})
	return file, err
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
