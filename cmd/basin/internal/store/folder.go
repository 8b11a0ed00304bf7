package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
)

const lockName = ".lock"

// Folder is a folder that this process alone writes, until it closes it or ends.
// On a file system without locks, several processes take turns.
type Folder struct {
	Path string
	// Kept names the copies that Replace has made of files which it could not tell from edited ones.
	Kept []string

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
	f.Tidy(".")
	var err error
	if f.lock != nil { // or else the journal may be a live process's
		err = settle(f.Path)
	}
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
		if err := pause(ctx); err != nil {
			return nil, err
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
	file, err := create(path, 0o666)
	if f.madeLock = err == nil; f.madeLock {
		err = file.Close()
	} else if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return failedWrite(f.Path, err)
}

func tryLock(path string, flag int) (lock *flock.Flock, locked bool, err error) {
	lock = flock.New(path, flock.SetFlag(flag))
	err = change("lock", path, func() error {
		locked, err = lock.TryLock()
		return err
	})
	return lock, locked, err
}

func (f *Folder) takeLock(path string) error {
	// NFSv4 locks only a descriptor that can write. A colleague's lock file may allow only reading.
	lock, locked, err := tryLock(path, os.O_RDWR)
	if errors.Is(err, fs.ErrPermission) {
		lock, locked, err = tryLock(path, os.O_RDONLY)
	}
	switch failed, ok := errors.AsType[*fs.PathError](err); {
	case ok && failed.Op == "open":
		return fmt.Errorf("cannot lock %s: %w", path, err)
	case err != nil:
		// The file opened, so its file system has no locks. Each has an error of its own to say so.
		return nil //nolint:nilerr // the journal keeps writers apart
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

// Tidy removes what a killed process left half written in the folder, or in one inside it.
func (f *Folder) Tidy(inner string) {
	age := abandonedAfter
	if f.lock != nil {
		age = 0
	}
	tidy(filepath.Join(f.Path, inner), age)
}

// Scratch makes an empty file for work in progress, on the folder's disk. It lasts until it is closed.
func (f *Folder) Scratch() (*os.File, error) {
	d, err := blankDraft(f.Path)
	return d.file, failedWrite(f.Path, err)
}

// Failure restates a failure to write a scratch file as a [WriteError]. Other errors pass unchanged.
func (f *Folder) Failure(err error) error { return failedWrite(f.Path, err) }

// Close releases the folder. If nothing was written, it takes back what Open made.
func (f *Folder) Close() {
	// Windows cannot remove an open file. Elsewhere the lock is held until its file is gone, so that nobody takes it.
	if onWindows {
		f.unlock()
	}
	if f.madeLock && !f.used {
		_ = removeAll(filepath.Join(f.Path, lockName)) // it harms nothing by staying
	}
	f.unlock()
	f.removeMade()
}

func (f *Folder) unlock() {
	if f.lock != nil {
		_ = f.lock.Unlock() // the lock ends with the process in any case
	}
}

func (f *Folder) removeMade() {
	for _, path := range slices.Backward(f.made) {
		_ = os.Remove(path) // it fails, as it should, on a folder that holds anything
	}
}
