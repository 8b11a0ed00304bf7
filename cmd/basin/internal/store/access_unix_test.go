//go:build unix

package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestModeOwnerAndLinkAreKept(t *testing.T) {
	for _, fault := range []string{"none", "link", "another disk"} {
		f, elsewhere := opened(t, t.TempDir()), t.TempDir()
		defer f.Close()
		target, link := filepath.Join(elsewhere, "target"), filepath.Join(f.Path, "a")
		relative, err := filepath.Rel(f.Path, target)
		must(t, errors.Join(err, os.Symlink(relative, filepath.Join(f.Path, "middle")), os.Symlink("middle", link)))
		replace := func(content string) error {
			return f.Replace(t.Context(), testSet, File{Name: "a", Write: Bytes([]byte(content))})
		}
		must(t, replace("0"))
		want := access{0o640, os.Getuid(), os.Getgid()}
		if want.user == 0 {
			want.user, want.group = 1234, 5678
		}
		must(t, errors.Join(os.Chmod(target, want.mode), os.Chown(target, want.user, want.group)))

		Fault = disturbance(fault)
		for next, step := range []func(string) error{
			replace,
			func(content string) error { // as a run that is extended does
				return errors.Join(f.Replace(t.Context(), testSet, File{Name: "a"}), replace(content))
			},
			func(content string) error {
				return errors.Join(os.Truncate(target, 0), testSet.Put(t.Context(), link, Bytes([]byte(content))))
			},
		} {
			text := strings.Repeat("x", 1+next)
			err := step(text)
			to, _ := os.Readlink(link)
			if err != nil || to != "middle" || content(target) != text || *accessOf(target) != want {
				t.Errorf("%s, step %d: %v; the link leads to %q, with %q and %v",
					fault, next, err, to, content(target), accessOf(target))
			}
		}
		Fault = nil
	}
}

// disturbance is a Fault that takes away hard links, or puts the file a or target on a disk of its own.
func disturbance(kind string) func(op, path string) error {
	copied := false
	return func(op, path string) error {
		name := filepath.Base(path)
		switch {
		case kind == "link" && op == "link":
			return syscall.EPERM
		case kind == "another disk" && op == "rename" && (name == "a" || name == "target") && !copied:
			return syscall.EXDEV
		}
		copied = op == "link" && !strings.Contains(path, stagedPart)
		return nil
	}
}
