package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/basin/basin/internal/source"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func opened(t *testing.T, dir string) *Folder {
	t.Helper()
	f, err := Open(dir)
	must(t, err)
	return f
}

var testSet = Set{Name: "test"}

var names = []string{"dropped", "added", "kept", "record"}

// read returns those of the named files that there are, from where locate says.
func read(dir string, locate func(dir, name string) string) map[string]string {
	files := map[string]string{}
	for _, name := range names {
		if content, err := os.ReadFile(locate(dir, name)); err == nil {
			files[name] = string(content)
		}
	}
	return files
}

func plainly(dir, name string) string { return filepath.Join(dir, name) }

func filesOf(set map[string]string) (files []File) {
	for _, name := range names {
		file := File{Name: name}
		if content, ok := set[name]; ok {
			file.Write = Bytes([]byte(content))
		}
		files = append(files, file)
	}
	return files
}

func isPartOf(part, whole map[string]string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return part[name] != "" && part[name] != whole[name] })
}

// failing fails the changes to the disk that fails picks by their number, until the returned function says whether any did.
func failing(fails func(n int) bool) (end func() bool) {
	n, failed := -1, false
	Fault = func(string, string) error {
		if n++; fails(n) {
			failed = true
			return syscall.ENOSPC
		}
		return nil
	}
	return func() bool { Fault = nil; return failed }
}

func TestEachFailureLeavesTheOldFilesOrTheNew(t *testing.T) {
	before := map[string]string{"dropped": "ours 1", "kept": "ours 2", "record": "ours 3"}
	after := map[string]string{"added": "ours 4", "kept": "ours 5", "record": "ours 6"}
	for mode, fails := range map[string]func(n, first int) bool{
		"one failure":               func(n, first int) bool { return n == first },
		"a crash":                   func(n, first int) bool { return n >= first },
		"a crash while taking back": func(n, first int) bool { return n == first || n > first+2 },
	} {
		for first, failed := 0, true; failed; first++ {
			dir := t.TempDir()
			f := opened(t, dir)
			must(t, f.Replace(t.Context(), testSet, filesOf(before)...))
			end := failing(func(n int) bool { return fails(n, first) })
			err := f.Replace(t.Context(), testSet, filesOf(after)...)
			f.Close()
			failed = end()

			seen, located := read(dir, plainly), read(dir, Locate)
			switch {
			case err == nil && !maps.Equal(seen, after), err != nil && mode == "one failure" && !maps.Equal(seen, before):
				t.Errorf("%s at %d gave %v, and left %v", mode, first, err, seen)
			case !maps.Equal(located, before) && !maps.Equal(located, after), !isPartOf(seen, located):
				t.Errorf("%s at %d left %v, of %v", mode, first, seen, located)
			case seen["record"] != "" && !maps.Equal(seen, located):
				t.Errorf("%s at %d left a record without its files: %v", mode, first, seen)
			case err != nil && (!errors.As(err, new(*WriteError)) || strings.Contains(err.Error(), ".basin-")):
				t.Errorf("%s at %d gave %v", mode, first, err)
			}
			f = opened(t, dir)
			const hidden = 2 // the lock and the manifest
			entries, _ := os.ReadDir(dir)
			if !maps.Equal(read(dir, plainly), located) || len(entries) != len(located)+hidden {
				t.Errorf("%s at %d: opening again left %v", mode, first, entries)
			}
			if err := testSet.Check(dir, filesOf(nil)...); err != nil {
				t.Errorf("%s at %d: the manifest is not that of the files: %v", mode, first, err)
			}
			f.Close()
			if !failed && first < 20 {
				t.Fatalf("only %d changes could fail", first)
			}
		}
	}
}

func TestNothingIsRenamedBeforeItIsOnTheDisk(t *testing.T) {
	dir := t.TempDir()
	f := opened(t, dir)
	defer f.Close()
	for _, files := range [][]File{filesOf(map[string]string{"kept": "ours", "record": "ours"}), filesOf(map[string]string{"dropped": "ours"})[:1]} {
		unsynced, writes := map[string]bool{}, 0
		Fault = func(op, path string) error {
			switch op {
			case "write":
				unsynced[path], writes = true, writes+1
			case "sync":
				delete(unsynced, path)
			case "rename":
				if delete(unsynced, dir); len(unsynced) > 0 {
					t.Errorf("%s appears while %v may be lost", path, unsynced)
				}
				if filepath.Dir(path) == dir && !strings.Contains(path, source.TemporaryPrefix) {
					unsynced[dir] = true
				}
			}
			return nil
		}
		err := f.Replace(t.Context(), testSet, files...)
		if Fault = nil; err != nil || len(unsynced) > 0 || writes == 0 {
			t.Errorf("after %d writes, %v are not on the disk: %v", writes, unsynced, err)
		}
	}
}

func TestAFolderHasOneWriterAndIsTakenBackIfUnused(t *testing.T) {
	top := t.TempDir()
	dir := filepath.Join(top, "a", "b")
	f := opened(t, dir)
	if _, err := Open(dir); !errors.Is(err, ErrInUse) || !strings.Contains(err.Error(), dir) {
		t.Errorf("a second Open gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Await(ctx, dir); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled Await gave %v", err)
	}
	if err := f.Replace(ctx, testSet, filesOf(map[string]string{"kept": "ours"})...); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled Replace gave %v", err)
	}
	f.Close()
	if entries, err := os.ReadDir(top); err != nil || len(entries) > 0 {
		t.Errorf("left behind: %v, %v", entries, err)
	}
}

// failWith fails each change of one kind with an error, until the test ends.
func failWith(t *testing.T, op string, err error) {
	Fault = func(asked, _ string) error {
		if asked == op {
			return err
		}
		return nil
	}
	t.Cleanup(func() { Fault = nil })
}

func TestWritersWithoutLocksTakeTurns(t *testing.T) {
	const cray, wsl = syscall.Errno(524), syscall.Errno(1)
	for _, errno := range []syscall.Errno{cray, wsl, syscall.ENOLCK, syscall.ENOSYS} {
		failWith(t, "lock", errno)
		dir := t.TempDir()
		var writers errgroup.Group
		for writer := range 3 {
			writers.Go(func() error {
				for round := range 3 {
					f, err := Open(dir)
					if err != nil {
						return err
					}
					content := fmt.Sprint(writer, round)
					files := filesOf(map[string]string{"kept": content, "record": content})
					err = errors.Join(testSet.Check(dir, files...), f.Replace(t.Context(), testSet, files...),
						Put(t.Context(), filepath.Join(dir, "single"), Bytes([]byte(content))))
					if f.Close(); err != nil {
						return err
					}
				}
				return nil
			})
		}
		must(t, writers.Wait())
		if files := read(dir, plainly); len(files) != 2 || files["kept"] != files["record"] {
			t.Errorf("errno %d left %v", errno, files)
		}
	}
}

func TestWithoutLocksOnlyWhatIsAbandonedIsCleared(t *testing.T) {
	failWith(t, "lock", syscall.ENOLCK)
	dir := t.TempDir()
	live, dead := source.TemporaryPath(dir), source.TemporaryPath(dir)
	for _, path := range []string{live, dead, journal(dir, oldPart, "added")} {
		must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte("x"), 0o666)))
	}
	must(t, os.Chtimes(dead, time.Time{}, time.Now().Add(-2*abandonedAfter)))
	f := opened(t, dir)
	defer f.Close()
	if !Exists(live) || Exists(dead) || !Exists(journal(dir)) {
		t.Errorf("the live file is there: %v, the dead one: %v", Exists(live), Exists(dead))
	}
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = 0
	must(t, f.Replace(t.Context(), testSet, File{Name: "kept", Write: Bytes([]byte("y"))}))
	if files := read(dir, plainly); files["added"] != "x" || files["kept"] != "y" {
		t.Errorf("the dead journal was not settled: %v", files)
	}
}

func TestWindowsRetriesAndUnlocksFirst(t *testing.T) {
	defer func(was bool) { onWindows, Fault = was, nil }(onWindows)
	onWindows = true
	dir := filepath.Join(t.TempDir(), "unused")
	f, asked := opened(t, dir), map[string]bool{}
	Fault = func(op, path string) error {
		if op == "remove" && filepath.Base(path) == lockName && f.lock.Locked() {
			return fs.ErrInvalid // as Windows cannot remove an open file
		}
		if (op == "rename" || op == "remove") && !asked[op+path] {
			asked[op+path] = true
			return sharingViolation
		}
		return nil
	}
	if f.Close(); Exists(dir) {
		t.Error("an unused folder stays")
	}
	f = opened(t, dir)
	defer f.Close()
	must(t, f.Replace(t.Context(), testSet, filesOf(map[string]string{"kept": "1", "record": "2"})...))
}
