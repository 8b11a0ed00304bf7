package store

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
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
		file := File{Name: name, Ours: Begins("ours")}
		if content, ok := set[name]; ok {
			file = file.With(Bytes([]byte(content)))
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
			must(t, f.Replace(t.Context(), filesOf(before)...))
			end := failing(func(n int) bool { return fails(n, first) })
			err := f.Replace(t.Context(), filesOf(after)...)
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
			opened(t, dir).Close()
			if entries, _ := os.ReadDir(dir); !maps.Equal(read(dir, plainly), located) || len(entries) != len(located)+1 {
				t.Errorf("%s at %d: opening again left %v", mode, first, entries)
			}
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
				if filepath.Dir(path) == dir && !strings.Contains(path, temporaryPrefix) {
					unsynced[dir] = true
				}
			}
			return nil
		}
		err := f.Replace(t.Context(), files...)
		if Fault = nil; err != nil || len(unsynced) > 0 || writes == 0 {
			t.Errorf("after %d writes, %v are not on the disk: %v", writes, unsynced, err)
		}
	}
}

func TestOnlyOurOwnOrBlankFilesAreReplaced(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "kept")
	file := File{"kept", Begins("ours"), Bytes([]byte("ours now"))}
	for content, replaced := range map[string]bool{"ours once": true, "ou": true, "": true, "\x00\x00": true, "mine": false, "\x00x": false} {
		must(t, os.WriteFile(path, []byte(content), 0o666))
		err := Put(t.Context(), dir, file)
		if got := read(dir, plainly)["kept"]; errors.Is(err, ErrNotOurs) == replaced || (got == content) == replaced {
			t.Errorf("%q became %q: %v", content, got, err)
		}
	}
	must(t, errors.Join(os.Remove(path), os.Mkdir(path, 0o777)))
	if err := Put(t.Context(), dir, File{"kept", Vouched, Bytes(nil)}); !errors.Is(err, ErrNotOurs) {
		t.Errorf("writing over a folder gave %v", err)
	}

	f := opened(t, dir)
	defer f.Close()
	meanwhile := File{"added", Begins("ours"), func(io.Writer) error { return os.WriteFile(filepath.Join(dir, "added"), []byte("mine"), 0o666) }}
	if err := f.Replace(t.Context(), meanwhile, File{"record", Vouched, Bytes(nil)}); !errors.Is(err, ErrNotOurs) || read(dir, plainly)["added"] != "mine" {
		t.Errorf("a file that appeared during the writing gave %v", err)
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
	if err := f.Replace(ctx, filesOf(map[string]string{"kept": "ours"})...); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled Replace gave %v", err)
	}
	f.Close()
	if entries, err := os.ReadDir(top); err != nil || len(entries) > 0 {
		t.Errorf("left behind: %v, %v", entries, err)
	}
}
