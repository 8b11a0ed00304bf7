package store

import (
	"context"
	"os"
	"path/filepath"
	"slices"
)

// No system renames several files in one step, and the folder itself cannot be
// swapped, since it may hold the user's files too. So Replace goes through a
// journal, a hidden folder with these parts:
//
//  1. The new files are written into staged.
//  2. The old files move into old.
//  3. staged is renamed new. This is the moment of the change.
//  4. The new files move out to their places, and the journal is removed.
//
// So the folder never shows old and new files together, and one set is always whole.
const (
	journalName = ".basin-journal"
	stagedPart  = "staged"
	oldPart     = "old"
	newPart     = "new"
)

func journal(dir string, path ...string) string {
	return filepath.Join(append([]string{dir, journalName}, path...)...)
}

// Check reports the first of the files that Replace would refuse to overwrite.
func (f *Folder) Check(files ...File) error {
	for _, file := range files {
		if err := Check(filepath.Join(f.Path, file.Name), file.Ours); err != nil {
			return err
		}
	}
	return nil
}

// Replace writes all the files or, if it fails, none. They are written in
// order, and the last is the first to go and the last to appear, so it should
// be the one that describes the others. After a crash, [Locate] and [Open] find
// the old set whole or the new one.
func (f *Folder) Replace(ctx context.Context, files ...File) error {
	if err := f.settle(); err != nil {
		return failedWrite(f.Path, err)
	}
	if len(files) == 1 && files[0].Write != nil {
		err := Put(ctx, f.Path, files[0])
		f.used = f.used || err == nil
		return err
	}
	if err := f.Check(files...); err != nil {
		return err
	}
	err := f.stage(ctx, files)
	if err == nil {
		err = f.swap(files)
	}
	// After a failure this puts the old files back. If it fails too, the next Open or Replace has a go.
	_ = f.settle()
	f.used = f.used || err == nil
	return failedWrite(f.Path, err)
}

func (f *Folder) stage(ctx context.Context, files []File) error {
	for _, part := range []string{"", stagedPart, oldPart} {
		if err := mkdir(journal(f.Path, part)); err != nil {
			return err
		}
	}
	for _, file := range files {
		if file.Write == nil {
			continue
		}
		if err := writeNew(ctx, journal(f.Path, stagedPart, file.Name), file.Write); err != nil {
			return failedWrite(filepath.Join(f.Path, file.Name), err)
		}
	}
	if err := syncFolders(journal(f.Path, stagedPart), journal(f.Path), f.Path); err != nil {
		return err
	}
	return f.Check(files...) // again, as the writing may have taken long
}

// swap takes steps 2 to 4, and after a failure retraces them.
func (f *Folder) swap(files []File) (err error) {
	var moved [][2]string
	move := func(from, to string) {
		if err == nil {
			if err = rename(from, to); err == nil {
				moved = append(moved, [2]string{from, to})
			}
		}
	}
	sync := func(folders ...string) {
		if err == nil {
			err = syncFolders(folders...)
		}
	}
	for _, file := range slices.Backward(files) {
		if path := filepath.Join(f.Path, file.Name); Exists(path) {
			move(path, journal(f.Path, oldPart, file.Name))
		}
	}
	sync(journal(f.Path, oldPart), f.Path)
	move(journal(f.Path, stagedPart), journal(f.Path, newPart))
	sync(journal(f.Path))
	for _, file := range files {
		if file.Write != nil {
			move(journal(f.Path, newPart, file.Name), filepath.Join(f.Path, file.Name))
		}
	}
	sync(f.Path)
	for _, m := range slices.Backward(moved) {
		if err == nil || rename(m[1], m[0]) != nil {
			break
		}
	}
	return err
}

// current returns the part of a folder's journal whose files belong in the folder.
func current(dir string) string {
	if Exists(journal(dir, newPart)) {
		return journal(dir, newPart)
	}
	return journal(dir, oldPart)
}

// settle moves the current files of a journal to their places, and removes it.
func (f *Folder) settle() error {
	if !Exists(journal(f.Path)) {
		return nil
	}
	part := current(f.Path)
	entries, err := os.ReadDir(part)
	if err != nil && !isAbsent(err) {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(f.Path, entry.Name())
		if Exists(path) {
			return NotOurs(path) // it was put there after the crash
		}
		if err := rename(filepath.Join(part, entry.Name()), path); err != nil {
			return err
		}
	}
	if err := syncFolders(f.Path); err != nil {
		return err
	}
	// In one step: a journal that had lost its new part would bring the old files back.
	discarded := temporaryIn(f.Path)
	if err := rename(journal(f.Path), discarded); err != nil {
		return err
	}
	return removeAll(discarded)
}

// Locate returns the path from which to read one of a folder's files. That is
// the plain one, unless a Replace is under way or was cut short.
func Locate(dir, name string) string {
	if held := filepath.Join(current(dir), name); Exists(held) {
		return held
	}
	return filepath.Join(dir, name)
}
