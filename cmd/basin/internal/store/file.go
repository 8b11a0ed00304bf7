package store

import (
	"context"
	"io"
	"path/filepath"
)

// File is something to write.
type File struct {
	Name string
	// Ours recognises an earlier file of this name that may be replaced.
	Ours Recogniser
	// Write gives the content. In a call of [Folder.Replace], nil removes the file.
	Write func(io.Writer) error
}

// With returns the file with a content.
func (f File) With(write func(io.Writer) error) File {
	f.Write = write
	return f
}

// Bytes is the Write of a content that is already at hand.
func Bytes(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

// Put writes one file into dir, which it makes if need be. It needs no lock:
// whatever happens, a reader finds the old file or the new one, whole.
func Put(ctx context.Context, dir string, file File) error {
	path := filepath.Join(dir, file.Name)
	if err := Check(path, file.Ours); err != nil {
		return err
	}
	if _, err := makeFolders(filepath.Clean(dir)); err != nil {
		return failedWrite(dir, err)
	}
	temporary := temporaryIn(dir)
	err := writeNew(ctx, temporary, file.Write)
	if err == nil {
		err = Check(path, file.Ours) // again, as the writing may have taken long
	}
	if err == nil {
		err = rename(temporary, path)
	}
	if err != nil {
		_ = removeAll(temporary) // Tidy has a second go
		return failedWrite(path, err)
	}
	return failedWrite(path, syncFolders(filepath.Clean(dir)))
}

// Remove deletes files that the caller knows to be basin's.
func Remove(paths ...string) error {
	for _, path := range paths {
		if err := removeAll(path); err != nil {
			return failedWrite(path, err)
		}
	}
	return nil
}
