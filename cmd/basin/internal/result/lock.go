package result

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// newLock returns the system's lock on a folder, which ends with its process however that ends.
func newLock(folder string) (*flock.Flock, error) {
	return flock.New(filepath.Join(folder, ".lock"), flock.SetPermissions(0o666)), os.MkdirAll(folder, 0o777)
}

// tryLock takes a folder's lock, or fails at once if another process has it.
func tryLock(folder string) (unlock func(), err error) {
	lock, err := newLock(folder)
	if err != nil {
		return nil, err
	}
	locked, err := lock.TryLock()
	if err == nil && !locked {
		return nil, fmt.Errorf("%s is in use by another basin process: wait for it, or choose another --out", folder)
	}
	return unlocker(lock, err)
}

// Lock takes a folder's lock, waiting for it if need be.
func Lock(ctx context.Context, folder string) (unlock func(), err error) {
	lock, err := newLock(folder)
	if err != nil {
		return nil, err
	}
	_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	return unlocker(lock, err)
}

// unlocker lets a run go on where a cluster's file system has no locks. Files
// are still written whole, and records still carry their run's fingerprint.
func unlocker(lock *flock.Flock, err error) (func(), error) {
	if err != nil && !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.ENOLCK) {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil // the lock ends with the process in any case
}
