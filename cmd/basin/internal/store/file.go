package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// File is something to write.
type File struct {
	Name  string
	Claim Claim
	// Write gives the content. In a call of [Folder.Replace], nil removes the file.
	Write func(io.Writer) error
}

// Bytes is the Write of a content that is already at hand.
func Bytes(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

// Put writes a file whatever is in its place, and makes its folder if need be. It
// needs no lock: whatever happens, a reader finds the old file or the new one, whole.
func Put(ctx context.Context, path string, write func(io.Writer) error) error {
	if _, err := makeFolders(filepath.Dir(path)); err != nil {
		return failedWrite(filepath.Dir(path), err)
	}
	return failedWrite(path, put(ctx, path, accessOf(path), write))
}

func put(ctx context.Context, path string, a *access, write func(io.Writer) error) error {
	d, err := newDraft(ctx, filepath.Dir(path), write)
	if err != nil {
		return err
	}
	defer d.close()
	return d.replace(ctx, path, a)
}

// Put writes a file that the user named, as a set of its own. Like the function Put, it needs no lock.
func (s Set) Put(ctx context.Context, path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return NotOurs(path) // a link to a pipe leads to no path
	}
	return failedWrite(path, s.put(ctx, followLinks(path), write))
}

func (s Set) put(ctx context.Context, path string, write func(io.Writer) error) error {
	dir, name := filepath.Split(path)
	file := File{Name: name}
	// Most systems limit a name to 255 bytes, and some refuse one that ends in part of a character.
	s.Name += "-" + strings.ToValidUTF8(name[:min(len(name), 200)], "")
	if refusal := s.Check(dir, file); errors.Is(refusal, ErrNotOurs) {
		write = onlyIfSame(path, write, refusal)
	} else if refusal != nil {
		return refusal
	}
	if _, err := makeFolders(filepath.Clean(dir)); err != nil {
		return err
	}
	d, err := newDraft(ctx, filepath.Clean(dir), write)
	if err != nil {
		return err
	}
	defer d.close()
	m := s.readManifest(dir)
	old, _, err := s.judge(m, dir, file, d.hash)
	if err != nil {
		return err
	}
	// The manifest goes first and lists both contents, so a kill between the two leaves the file known.
	m.hashes[name] = slices.Compact([]string{cmp.Or(old, d.hash), d.hash})
	a := accessOf(path)
	if err := put(ctx, filepath.Join(dir, s.manifestName()), a, Bytes([]byte(m.String()))); err != nil {
		return err
	}
	tidy(filepath.Clean(dir), abandonedAfter)
	return d.replace(ctx, path, a)
}

// onlyIfSame is write for as long as it repeats the file at path, which then loses nothing by being replaced.
func onlyIfSame(path string, write func(io.Writer) error, refusal error) func(io.Writer) error {
	return func(w io.Writer) error {
		old, err := os.Open(path)
		if err != nil {
			return err
		}
		defer old.Close() //nolint:errcheck // only read from
		return write(io.MultiWriter(comparer{old, refusal}, w))
	}
}

// comparer fails once what is written to it departs from what a reader gives.
type comparer struct {
	expected io.Reader
	differs  error
}

func (c comparer) Write(p []byte) (int, error) {
	expected := make([]byte, len(p))
	if _, err := io.ReadFull(c.expected, expected); err != nil || !bytes.Equal(p, expected) {
		return 0, c.differs
	}
	return len(p), nil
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
