package store

import (
	"cmp"
	"io/fs"
	"os"
)

// access is who may use a file. A new content takes it over from the old.
type access struct {
	mode        fs.FileMode
	user, group int
}

// accessOf is nil unless there is a plain file at path.
func accessOf(path string) *access {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	user, group := ownerOf(info)
	return &access{info.Mode().Perm(), user, group}
}

// grant goes as far as the system lets it. Only root can give a file away, and some disks have no modes.
func (a *access) grant(file *os.File) {
	if a == nil {
		return
	}
	mode := a.mode.Perm()
	if file.Chown(a.user, a.group) != nil && file.Chown(-1, a.group) != nil {
		mode = mode&^0o070 | mode&0o007<<3 // another group gets no more than everybody
	}
	_ = file.Chmod(mode)
}

// isAnothers reports whether there is a file, and another user owns it.
func (a *access) isAnothers() bool { return a != nil && a.user != os.Geteuid() }

// checkOwnerCanStay refuses another user's file that giveBack could not write.
func checkOwnerCanStay(path string) error {
	if !accessOf(path).isAnothers() {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return file.Close()
}

// giveBack restores an owner whom grant could not. It fills the file that was replaced, which
// is now at old, with the content at path, and puts it there. A failure leaves that content whole.
func giveBack(old, path string) {
	was, is := accessOf(old), accessOf(path)
	if was == nil || is == nil || was.user == is.user {
		return
	}
	file, err := os.OpenFile(old, os.O_WRONLY|os.O_TRUNC, 0)
	if err == nil && cmp.Or(contentOf(path)(file), syncFile(file), file.Close()) == nil {
		_ = rename(old, path)
	}
}
