// Package store is how basin writes to a user's disk. It replaces only bytes that
// it wrote, which a manifest knows by their hashes. It locks a folder against other
// processes, and replaces one file or several atomically and durably.
//
// Names that begin with ".basin-" are its own.
package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Set is the files that one command keeps in a folder. Its manifest is the hidden file .basin-NAME beside them.
type Set struct {
	Name string
	// Inputs are the paths that the command reads. It replaces none of them.
	Inputs []string
	// Allow, if not nil, can call a replacement off at the last moment. Where there are no
	// locks, it is how a process finds that another has put other results in the folder.
	Allow func() error
}

const manifestPrefix = ".basin-"

func (s Set) manifestName() string { return manifestPrefix + s.Name }

// A Claim says what becomes of an existing file whose hash the manifest lacks.
type Claim int

const (
	// Unclaimed is the user's, and stops the command.
	Unclaimed Claim = iota
	// Unhashed was written before there were manifests, so an edit would not show. It is replaced,
	// and a copy is kept. If the manifest does list the file, it counts as Unclaimed.
	Unhashed
	// Damaged fails a checksum of its own. It is replaced, and a copy is kept.
	Damaged
	// Sound passes a checksum of its own, and is replaced.
	Sound
)

// ErrNotOurs is the refusal to overwrite a file of the user's.
var ErrNotOurs = errors.New(
	"was not written by basin, or has changed since, and is in the way: move it, or choose another --out")

// NotOurs is ErrNotOurs for one path.
func NotOurs(path string) error { return fmt.Errorf("%s %w", path, ErrNotOurs) }

// A manifest is stored as sha256sum prints it: a line for each hash, with the name of its file.
type manifest struct {
	hashes map[string][]string
	// removed is the access of the files that basin has taken away, for when it writes them again.
	removed map[string]*access
}

const removedLine = "# mode %o, owner %d:%d"

// readManifest finds no entries in what it cannot read, so damage never gives a file to basin.
func (s Set) readManifest(dir string) manifest {
	m := manifest{map[string][]string{}, map[string]*access{}}
	text, _ := ReadFile(dir, s.manifestName())
	for line := range strings.Lines(string(text)) {
		fact, name, ok := strings.Cut(strings.TrimRight(line, "\r\n"), "  ")
		var a access
		if _, err := fmt.Sscanf(fact, removedLine, &a.mode, &a.user, &a.group); err == nil {
			m.removed[name] = &a
		} else if ok {
			m.hashes[name] = append(m.hashes[name], fact)
		}
	}
	return m
}

func (m manifest) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(m.hashes)) {
		for _, hash := range m.hashes[name] {
			fmt.Fprintf(&text, "%s  %s\n", hash, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.removed)) {
		a := m.removed[name]
		fmt.Fprintf(&text, removedLine+"  %s\n", a.mode, a.user, a.group, name)
	}
	return text.String()
}

// Check reports the first of the files in dir that would stop a replacement. It needs no lock.
func (s Set) Check(dir string, files ...File) error {
	for {
		m := s.readManifest(dir)
		err := s.checkAgainst(m, dir, files)
		// Another process may have replaced the set meanwhile.
		if err == nil || s.readManifest(dir).String() == m.String() {
			return err
		}
	}
}

func (s Set) checkAgainst(m manifest, dir string, files []File) error {
	for _, file := range files {
		if _, _, err := s.judge(m, dir, file, ""); err != nil {
			return err
		}
	}
	return nil
}

// judge decides whether what is now at a file's place may give way to a content with the hash next,
// and whether a copy must be kept. The hash that it returns is empty if there is nothing to lose.
func (s Set) judge(m manifest, dir string, file File, next string) (hash string, keep bool, err error) {
	path, located := filepath.Join(dir, file.Name), Locate(dir, file.Name)
	info, err := os.Stat(located)
	switch {
	case isAbsent(err):
		return "", false, nil
	case err != nil || !info.Mode().IsRegular():
		return "", false, NotOurs(path)
	case slices.ContainsFunc(s.Inputs, func(input string) bool { return SameFile(input, located) }):
		return "", false, fmt.Errorf("%s is an input of this command: choose another --out", path)
	}
	err = checkOwnerCanStay(located)
	if err != nil && !isAbsent(err) {
		return "", false, failedWrite(path, err)
	}
	hash, err = Hash(located)
	listed := m.hashes[file.Name]
	switch {
	case info.Size() == 0, isAbsent(err): // another process may be replacing it
		return "", false, nil
	case err != nil:
		return "", false, err
	case hash == next, slices.Contains(listed, hash), file.Claim == Sound:
		return hash, false, nil
	case file.Claim == Damaged, file.Claim == Unhashed && listed == nil:
		return hash, true, nil
	}
	return "", false, NotOurs(path)
}

// Hash returns a file's SHA-256, in hexadecimal.
func Hash(path string) (string, error) {
	hash := sha256.New()
	err := contentOf(path)(hash)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// contentOf is the Write of a copy.
func contentOf(path string) func(io.Writer) error {
	return func(w io.Writer) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(w, file)
		return errors.Join(err, file.Close())
	}
}
