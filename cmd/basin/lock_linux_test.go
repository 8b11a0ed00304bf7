package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/basin/basin/cmd/basin/internal/store"
)

// NFSv4 refuses an exclusive lock on a descriptor that cannot write.
func TestTheLockIsHeldForWriting(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	folder, err := store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	for _, link := range matches(t, "/proc/self/fd/*") {
		if target, _ := os.Readlink(link); target == filepath.Join(dir, ".lock") {
			_, rest, _ := strings.Cut(contentOf(t, "/proc/self/fdinfo/"+filepath.Base(link)), "flags:")
			if flags, err := strconv.ParseInt(strings.Fields(rest)[0], 8, 64); err != nil || flags&syscall.O_ACCMODE != syscall.O_RDWR {
				t.Errorf("the lock file has the flags %o, %v", flags, err)
			}
			return
		}
	}
	t.Error("the lock file is not open")
}

func TestALockThatFailsIsNamed(t *testing.T) {
	inTinyFolder(t)
	putFile(t, "f/wells/.lock/inner", "")
	mustRefuse(t, exitFailed, tinyWells("--out", "f"), "cannot lock f/wells/.lock")
}
