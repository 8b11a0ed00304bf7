package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/basin/basin/internal/source"
)

// No system renames several files in one step, and the folder itself cannot be
// swapped, since it may hold the user's files too. So Replace goes through a
// journal, a hidden folder with these parts:
//
//  1. The drafts get their names in staged.
//  2. The old files move into old.
//  3. staged is renamed new. This is the moment of the change.
//  4. The new files move out to their places, and the journal is removed.
//
// So the folder never shows old and new files together, and one set is always whole.
// Only one process can make the journal, so it keeps writers apart even without locks.
const (
	journalName = ".basin-journal"
	stagedPart  = "staged"
	oldPart     = "old"
	newPart     = "new"
)

func journal(dir string, path ...string) string {
	return filepath.Join(append([]string{dir, journalName}, path...)...)
}

// placeOf is where one of a folder's files has its content. A symbolic link stays, and its target is replaced.
func placeOf(dir, name string) string { return followLinks(filepath.Join(dir, name)) }

// patience is how long a journal must lie unchanged, where there are no locks, to pass for that of a dead process.
var patience = 10 * time.Second

// beginJournal makes an empty journal. It waits for a live process's, and settles a dead one's.
func (f *Folder) beginJournal(ctx context.Context) error {
	var state string
	var changed time.Time
	for {
		err := mkdir(journal(f.Path))
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		if now := journalState(f.Path); now != state {
			state, changed = now, time.Now()
		}
		if f.lock != nil || time.Since(changed) > patience {
			err = settle(f.Path)
		} else {
			err = pause(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// journalState is a text that changes as long as a process works on the journal.
func journalState(dir string) (state string) {
	_ = filepath.Walk(journal(dir), func(path string, info fs.FileInfo, err error) error {
		if state += path; err == nil {
			state += fmt.Sprint(info.Size(), info.ModTime())
		}
		return nil
	})
	return state
}

// exchange takes the four steps in an empty journal, but for removing it.
func exchange(ctx context.Context, dir string, files []staged) error {
	for _, part := range []string{stagedPart, oldPart} {
		if err := mkdir(journal(dir, part)); err != nil {
			return err
		}
	}
	for _, file := range files {
		if file.draft == nil {
			continue
		}
		if err := file.draft.name(ctx, journal(dir, stagedPart, file.Name), file.access); err != nil {
			return failedWrite(shownPath(dir, file.Name), err)
		}
	}
	if err := syncFolders(journal(dir, stagedPart), journal(dir), dir); err != nil {
		return err
	}
	if err := swap(dir, files); err != nil {
		return err
	}
	for _, file := range files {
		giveBack(journal(dir, oldPart, file.Name), placeOf(dir, file.Name))
	}
	return nil
}

// swap takes steps 2 to 4, and after a failure retraces them.
func swap(dir string, files []staged) (err error) {
	var moved [][2]string
	step := func(from, to string) {
		if err == nil {
			if err = move(from, to); err == nil {
				moved = append(moved, [2]string{from, to})
			}
		}
	}
	sync := func(folders ...string) {
		if err == nil {
			err = syncFolders(folders...)
		}
	}
	folders := []string{dir}
	for _, file := range slices.Backward(files) {
		place := placeOf(dir, file.Name)
		if Exists(place) {
			step(place, journal(dir, oldPart, file.Name))
		}
		if !slices.Contains(folders, filepath.Dir(place)) {
			folders = append(folders, filepath.Dir(place))
		}
	}
	sync(journal(dir, oldPart))
	sync(folders...)
	step(journal(dir, stagedPart), journal(dir, newPart))
	sync(journal(dir))
	for _, file := range files {
		if file.draft != nil {
			step(journal(dir, newPart, file.Name), placeOf(dir, file.Name))
		}
	}
	sync(folders...)
	for _, m := range slices.Backward(moved) {
		if err == nil || move(m[1], m[0]) != nil {
			break
		}
	}
	return err
}

// move is rename, also to another disk, where a link may lead. A crash can then leave the file on both.
func move(from, to string) error {
	err := rename(from, to)
	if !isAcrossDisks(err) {
		return err
	}
	if err := put(context.Background(), to, accessOf(from), contentOf(from)); err != nil {
		return err
	}
	return removeAll(from)
}

// current returns the part of a folder's journal whose files belong in the folder.
func current(dir string) string {
	if Exists(journal(dir, newPart)) {
		return journal(dir, newPart)
	}
	return journal(dir, oldPart)
}

// settle moves the current files of a journal to their places, and removes it.
func settle(dir string) error {
	if !Exists(journal(dir)) {
		return nil
	}
	part := current(dir)
	entries, err := os.ReadDir(part)
	if err != nil && !isAbsent(err) {
		return err
	}
	for _, entry := range entries {
		held, place := filepath.Join(part, entry.Name()), placeOf(dir, entry.Name())
		if Exists(place) && !SameContent(held, place) {
			return NotOurs(place) // it was put there after the crash
		}
		if err := move(held, place); err != nil {
			return err
		}
	}
	if err := syncFolders(dir); err != nil {
		return err
	}
	// In one step: a journal that had lost its new part would bring the old files back.
	discarded := source.TemporaryPath(dir)
	if err := rename(journal(dir), discarded); err != nil {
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

// ReadFile reads one of a folder's files, even as another process moves it through the journal.
func ReadFile(dir, name string) (content []byte, err error) {
	for range 3 {
		if content, err = os.ReadFile(Locate(dir, name)); !isAbsent(err) {
			break
		}
	}
	return content, err
}
