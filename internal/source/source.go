// Package source opens a user's file, unpacks gzip, and tells the format from
// the content, whatever the file's name says.
package source

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
)

// MaxUnpacked is the most bytes that a compressed file or a pipe may yield.
const MaxUnpacked int64 = 8 << 30

// Unknown is the Size of content that comes from gzip or a pipe.
const Unknown = -1

const (
	bufferSize = 64 << 10
	// Browsers and web servers sometimes gzip a file that is gzipped already.
	maxGzipLayers = 2
)

// File is the unpacked content of a file.
type File struct {
	Format Format
	// Size is the length of the content in bytes, or Unknown.
	Size int64

	content *bufio.Reader
	at      io.ReaderAt // nil unless the content can be read out of order
	release []func()
	limits  []*limited
}

// Open opens the file at path. Its errors leave the path for the caller to add.
// Once ctx is done, reading fails with its error.
func Open(ctx context.Context, path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	f, err := fromOpenFile(cancellable{ctx, file})
	if err != nil {
		_ = file.Close() // only read from
		return nil, withoutPath(err)
	}
	f.release = append(f.release, func() { _ = file.Close() })
	return f, nil
}

// cancellable is a file that refuses to be read once its context is done.
type cancellable struct {
	ctx  context.Context
	file *os.File
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.file.Read(p)
}

func (c cancellable) ReadAt(p []byte, offset int64) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.file.ReadAt(p, offset)
}

func fromOpenFile(file cancellable) (*File, error) {
	info, err := file.file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("this is a folder, not a file")
	case info.Mode().IsRegular():
		return New(file, info.Size())
	default:
		return New(file, Unknown)
	}
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Stem is a file's name without its folder, its extension and any .gz after that.
func Stem(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), ".gz")
	return cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), name)
}

// New reads a file's bytes from r, which holds size of them or an Unknown number.
func New(r io.Reader, size int64) (*File, error) {
	f := &File{Size: size}
	if size == Unknown {
		r = f.limit(r)
	} else {
		f.at, _ = r.(io.ReaderAt)
	}
	for range maxGzipLayers + 1 {
		buffered := int64(bufferSize)
		if f.Size != Unknown { // clearing a whole buffer takes longer than reading a small file
			buffered = min(buffered, max(f.Size, headSize))
		}
		f.content = bufio.NewReaderSize(r, int(buffered))
		head, err := f.content.Peek(headSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if f.Format, err = recognise(head); err != nil {
			return nil, err
		}
		if f.Format != gzipped {
			return f, nil
		}
		unpacked, err := gzip.NewReader(f.content)
		if err != nil {
			return nil, gzipError(err)
		}
		unpacked.Multistream(false)
		r = f.limit(&gunzip{r: unpacked, packed: f.content})
		f.Size, f.at = Unknown, nil
	}
	return nil, fmt.Errorf("the file is gzipped more than %d times over", maxGzipLayers)
}

func (f *File) limit(r io.Reader) io.Reader {
	f.limits = append(f.limits, &limited{r: r, left: MaxUnpacked})
	return f.limits[len(f.limits)-1]
}

// Unlimit lifts MaxUnpacked, for a reader that keeps nothing of what it has read.
func (f *File) Unlimit() {
	for _, l := range f.limits {
		l.left = math.MaxInt64
	}
}

// Read reads the unpacked content.
func (f *File) Read(p []byte) (int, error) { return f.content.Read(p) }

// ReaderAt gives the content for reading out of order, with its size. It takes
// the place of Read. Content from gzip or a pipe goes through a temporary file.
func (f *File) ReaderAt() (io.ReaderAt, int64, error) {
	if f.at != nil {
		return f.at, f.Size, nil
	}
	return f.Spool(f.content)
}

// Spool copies r, a part of the content, to a temporary file that lasts until Close.
func (f *File) Spool(r io.Reader) (io.ReaderAt, int64, error) {
	spool, err := Temporary(os.TempDir())
	if err != nil {
		return nil, 0, err
	}
	f.release = append(f.release, func() { _ = spool.Close() }) // its content is no longer wanted
	size, err := io.Copy(spool, r)
	return spool, size, err
}

// Close releases the file. Nothing was written, so nothing can be lost.
func (f *File) Close() {
	for _, release := range f.release {
		release()
	}
}

// gunzip reads gzip members one after another, past the zeros with which tapes
// and block devices pad them. It rewords gzip's errors, so that a parser cannot
// take a cut stream for the end of its own input.
type gunzip struct {
	r      *gzip.Reader
	packed *bufio.Reader
	err    error
}

func (g *gunzip) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && g.err == nil {
		if n, err = g.r.Read(p); errors.Is(err, io.EOF) {
			err = g.nextMember()
		}
		if g.err = err; err != nil && !errors.Is(err, io.EOF) {
			g.err = gzipError(err)
		}
	}
	return n, g.err
}

func (g *gunzip) nextMember() error {
	for {
		next, err := g.packed.Peek(1)
		if err != nil {
			return err
		}
		if next[0] != 0 {
			err = g.r.Reset(g.packed)
			g.r.Multistream(false)
			return err
		}
		_, _ = g.packed.Discard(1) // it is in the buffer
	}
}

func gzipError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the gzip data is cut short")
	}
	return fmt.Errorf("the gzip data is damaged: %w", err)
}

// limited fails once more than left bytes have come.
type limited struct {
	r    io.Reader
	left int64
}

func (l *limited) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if l.left -= int64(n); l.left < 0 {
		return 0, fmt.Errorf("the content passes the limit of %d GiB for compressed files and pipes", MaxUnpacked>>30)
	}
	return n, err
}
