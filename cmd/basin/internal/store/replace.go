package store

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// staged is a file of a replacement.
type staged struct {
	File
	draft  *draft // nil if the file is to be removed
	access *access
}

// replacement is one call of [Folder.Replace].
type replacement struct {
	dir   string
	files []staged
	// records are the manifest, and the copies that are kept of old files.
	records []staged
	kept    []string
}

// Replace writes all the files and their manifest or, if it fails, none. They are
// written in order, and the last is the first to go and the last to appear, so it should
// be the one that describes the others. After a crash, [Locate] and [Open] find
// the old set whole or the new one. The set's other files stay as they are.
func (f *Folder) Replace(ctx context.Context, s Set, files ...File) error {
	r := &replacement{dir: f.Path}
	defer r.close()
	for _, file := range files {
		if err := r.add(ctx, &r.files, file, nil); err != nil {
			return err
		}
	}
	if err := f.beginJournal(ctx); err != nil {
		return failedWrite(f.Path, err)
	}
	err := r.approve(ctx, s)
	if err == nil {
		err = exchange(ctx, f.Path, slices.Concat(r.records, r.files))
	}
	// After a failure this puts the old files back. If it fails too, the next Open or Replace has a go.
	_ = settle(f.Path)
	if err == nil {
		f.used, f.Kept = true, append(f.Kept, r.kept...)
	}
	return failedWrite(f.Path, err)
}

// add drafts a file, and appends it to one of the replacement's lists.
func (r *replacement) add(ctx context.Context, list *[]staged, file File, a *access) (err error) {
	s := staged{File: file, access: a}
	if file.Write != nil {
		s.draft, err = newDraft(ctx, r.dir, file.Write)
	}
	*list = append(*list, s)
	return failedWrite(shownPath(r.dir, file.Name), err)
}

// shownPath is the path of a file for a message. The user knows nothing of a manifest but its folder.
func shownPath(dir, name string) string {
	if strings.HasPrefix(name, manifestPrefix) {
		return dir
	}
	return filepath.Join(dir, name)
}

func (r *replacement) close() {
	for _, file := range slices.Concat(r.files, r.records) {
		if file.draft != nil {
			file.draft.close()
		}
	}
}

// approve checks that nothing of the user's would be lost, and drafts the records. It runs under the journal.
func (r *replacement) approve(ctx context.Context, s Set) error {
	if s.Allow != nil {
		if err := s.Allow(); err != nil {
			return err
		}
	}
	m := s.readManifest(r.dir)
	for i := range r.files {
		file := &r.files[i]
		path, next := filepath.Join(r.dir, file.Name), cmp.Or(file.draft, &draft{}).hash
		_, keep, err := s.judge(m, r.dir, file.File, next)
		if err != nil {
			return err
		}
		file.access = cmp.Or(accessOf(path), m.removed[file.Name])
		if keep {
			if err := r.keep(ctx, file.Name, contentOf(path), file.access); err != nil {
				return err
			}
		}
		delete(m.hashes, file.Name)
		delete(m.removed, file.Name)
		if file.draft != nil {
			m.hashes[file.Name] = []string{next}
		} else if file.access != nil {
			m.removed[file.Name] = file.access
		}
	}
	manifest := File{Name: s.manifestName(), Write: Bytes([]byte(m.String()))}
	return r.add(ctx, &r.records, manifest, accessOf(filepath.Join(r.dir, manifest.Name)))
}

// keep adds a copy of an old file, as NAME.old or else NAME.old2 and so on.
func (r *replacement) keep(ctx context.Context, name string, content func(io.Writer) error, a *access) error {
	copyName := name + ".old"
	for n := 2; Exists(filepath.Join(r.dir, copyName)); n++ {
		copyName = fmt.Sprint(name, ".old", n)
	}
	r.kept = append(r.kept, copyName)
	return r.add(ctx, &r.records, File{Name: copyName, Write: content}, a)
}
