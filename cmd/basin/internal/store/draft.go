package store

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/basin/basin/internal/source"
)

// A draft is a finished content that has no name yet, so a kill leaves nothing of it.
type draft struct {
	file *os.File
	hash string
	// canLink says that the file itself can be given a name. Any other is copied.
	canLink bool
}

// blankDraft makes an empty draft on the disk of the folder dir.
func blankDraft(dir string) (*draft, error) {
	d := new(draft)
	return d, change("create", dir, func() (err error) {
		if d.file, d.canLink = createLinkable(dir); !d.canLink {
			d.file, err = source.Temporary(dir)
		}
		return err
	})
}

func newDraft(ctx context.Context, dir string, write func(io.Writer) error) (*draft, error) {
	d, err := blankDraft(dir)
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	buffered := bufio.NewWriterSize(io.MultiWriter(&pacedFile{ctx: ctx, file: d.file}, hash), 1<<16)
	if err = write(buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil && d.canLink {
		err = syncFile(d.file)
	}
	if err != nil {
		d.close()
		return nil, err
	}
	d.hash = fmt.Sprintf("%x", hash.Sum(nil))
	return d, nil
}

func (d *draft) close() { _ = d.file.Close() } // what is kept of it is already on the disk

// name puts the content, on the disk, at a path that is free. Its access is a new file's if a is nil.
func (d *draft) name(ctx context.Context, path string, a *access) error {
	if d.canLink {
		a.grant(d.file)
		if change("link", path, func() error { return link(d.file, path) }) == nil {
			return nil
		}
	}
	mode := fs.FileMode(0o666)
	if a != nil {
		mode = 0o600 // nobody else may open it before it has its own
	}
	file, err := create(path, mode)
	if err != nil {
		return err
	}
	a.grant(file)
	_, err = io.Copy(&pacedFile{ctx: ctx, file: file}, io.NewSectionReader(d.file, 0, math.MaxInt64))
	if err == nil {
		err = syncFile(file)
	}
	return cmp.Or(err, file.Close())
}

// replace puts the content in the place of any file at path, in one step.
func (d *draft) replace(ctx context.Context, path string, a *access) error {
	dir := filepath.Dir(path)
	temporary, old := source.TemporaryPath(dir), source.TemporaryPath(dir)
	err := d.name(ctx, temporary, a)
	if err == nil && a.isAnothers() {
		_ = os.Link(path, old) // without it, giveBack does nothing
		defer removeAll(old)   //nolint:errcheck // tidy has a second go
	}
	if err == nil {
		err = rename(temporary, path)
	}
	if err != nil {
		_ = removeAll(temporary) // tidy has a second go
		return err
	}
	giveBack(old, path)
	return syncFolders(dir)
}

// pacedFile writes a large file in flushed pieces, so that no one call holds up an interrupt.
type pacedFile struct {
	ctx       context.Context
	file      *os.File
	unflushed int
}

func (p *pacedFile) Write(data []byte) (written int, err error) {
	const piece = 16 << 20
	for written < len(data) && err == nil {
		err = change("write", p.file.Name(), func() error {
			if err := p.ctx.Err(); err != nil {
				return err
			}
			n, err := p.file.Write(data[written:min(len(data), written+piece)])
			if written, p.unflushed = written+n, p.unflushed+n; err == nil && p.unflushed >= piece {
				p.unflushed, err = 0, flush(p.file)
			}
			return err
		})
	}
	return written, err
}
