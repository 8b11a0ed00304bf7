package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

const lockName = ".lock"

// Folder is a folder that this process alone writes, until it closes it or ends.
type Folder struct {
	Path string

	lock     *flock.Flock // nil where the file system has no locks
	made     []string     // the folders that did not exist, outermost first
	madeLock bool
	used     bool
}

// ErrInUse says that another process holds a folder.
var ErrInUse = errors.New("is in use by another basin process: wait for it, or choose another --out")

// Open locks a folder, making it if need be, and fails at once if it is in use
// or cannot be written. It finishes or undoes a Replace that a crash cut short.
func Open(path string) (*Folder, error) {
	f := &Folder{Path: filepath.Clean(path)}
	if err := f.acquire(); err != nil {
		f.removeMade()
		return nil, err
	}
	Tidy(f.Path)
	err := f.settle()
	if err == nil {
		err = f.probe()
	}
	if err != nil {
		f.Close()
		return nil, failedWrite(f.Path, err)
	}
	return f, nil
}

// Await is Open, but waits for a folder that is in use.
func Await(ctx context.Context, path string) (*Folder, error) {
	for {
		if f, err := Open(path); !errors.Is(err, ErrInUse) {
			return f, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// OpenNew opens a folder that did not exist: path, or else path-2, path-3 and so on.
func OpenNew(path string) (*Folder, error) {
	made, err := makeFolders(filepath.Dir(path))
	chosen := path
	for n := 2; err == nil; n++ {
		// Only one of several processes can make a folder.
		if err = mkdir(chosen); err == nil {
			break
		} else if errors.Is(err, fs.ErrExist) {
			chosen, err = fmt.Sprint(path, "-", n), nil
		}
	}
	if err == nil {
		err = syncFolders(filepath.Dir(path))
	}
	if err != nil {
		return nil, failedWrite(chosen, err)
	}
	f, err := Open(chosen)
	if err == nil {
		f.made = append(slices.Clip(made), chosen)
	}
	return f, err
}

// acquire tries again if a process that wrote nothing took its folder or lock file back meanwhile.
func (f *Folder) acquire() (err error) {
	path := filepath.Join(f.Path, lockName)
	for range 5 {
		if err = f.makeLockFile(path); err == nil {
			err = f.takeLock(path)
		}
		if !isAbsent(err) {
			break
		}
	}
	return err
}

func (f *Folder) makeLockFile(path string) error {
	made, err := makeFolders(f.Path)
	if f.made = append(f.made, made...); err != nil || Exists(path) {
		return failedWrite(f.Path, err)
	}
	file, err := create(path)
	if f.madeLock = err == nil; f.madeLock {
		err = file.Close()
	} else if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return failedWrite(f.Path, err)
}

func (f *Folder) takeLock(path string) error {
	// NFSv4 locks only a descriptor that can write. A colleague's lock file may allow only reading.
	lock := flock.New(path, flock.SetFlag(os.O_RDWR))
	locked, err := lock.TryLock()
	if errors.Is(err, fs.ErrPermission) {
		lock = flock.New(path, flock.SetFlag(os.O_RDONLY))
		locked, err = lock.TryLock()
	}
	switch {
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, syscall.ENOLCK):
		return nil // some clusters have no locks; files are still written whole
	case err != nil:
		return fmt.Errorf("cannot lock %s: %w", path, err)
	case !locked:
		return fmt.Errorf("%s %w", f.Path, ErrInUse)
	}
	held, errHeld := lock.Stat()
	named, errNamed := os.Stat(path)
	if errHeld == nil && (errNamed != nil || !os.SameFile(held, named)) {
		_ = lock.Unlock() // of a file that is gone
		return fmt.Errorf("cannot lock %s: %w", path, fs.ErrNotExist)
	}
	f.lock = lock
	return nil
}

// probe finds a folder that cannot be written before any work is spent on it.
func (f *Folder) probe() error {
	scratch, err := f.Scratch()
	if err != nil {
		return err
	}
	return scratch.Close()
}

// Scratch is a file for work in progress, which Close deletes.
type Scratch struct{ *os.File }

// Scratch makes an empty scratch file in the folder.
func (f *Folder) Scratch() (Scratch, error) {
	file, err := create(temporaryIn(f.Path))
	return Scratch{file}, failedWrite(f.Path, err)
}

// Failure restates a failure to write a scratch file as a [WriteError]. Other errors pass unchanged.
func (f *Folder) Failure(err error) error { return failedWrite(f.Path, err) }

// Close implements io.Closer.
func (s Scratch) Close() error {
	err := s.File.Close()
	_ = removeAll(s.Name()) // Tidy has a second go
	return err
}

// Close releases the folder. If nothing was written, it takes back what Open made.
func (f *Folder) Close() {
	if f.madeLock && !f.used {
		_ = removeAll(filepath.Join(f.Path, lockName)) // it harms nothing by staying
	}
	if f.lock != nil {
		_ = f.lock.Unlock() // the lock ends with the process in any case
	}
	f.removeMade()
}

func (f *Folder) removeMade() {
	for _, path := range slices.Backward(f.made) {
		_ = os.Remove(path) // it fails, as it should, on a folder that holds anything
	}
}
