package tensor

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/basin/basin/internal/source"
)

var (
	errCutShort  = errors.New("the file is cut short: it ends before the data that its header declares")
	errExtraData = errors.New("the file has more data than its header declares")
)

func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutShort
	}
	return err
}

// stream is content that is read once from start to end, so that gzip and
// pipes serve as well as files.
type stream struct {
	r        io.Reader
	size     int64 // or source.Unknown
	position int64
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	s.position += int64(n)
	return n, err
}

// take reads n bytes, and allocates only for those that come.
func (s *stream) take(n int) ([]byte, error) {
	b, err := io.ReadAll(io.LimitReader(s, int64(n)))
	if err == nil && len(b) < n {
		err = errors.New("the file is cut short: it ends within its header")
	}
	return b, err
}

func (s *stream) skip(n int64) error {
	_, err := io.CopyN(io.Discard, s, n)
	return cutShort(err)
}

// expect fails if the rest of the content is known not to be n bytes.
func (s *stream) expect(n int64) error {
	left := s.size - s.position
	switch {
	case s.size != source.Unknown && n > left:
		return fmt.Errorf("the file is cut short: its header declares %d bytes of data and %d follow", n, left)
	case s.size != source.Unknown && n < left:
		return errExtraData
	case s.size == source.Unknown && n > source.MaxUnpacked:
		return fmt.Errorf("the header declares %d bytes of data, over the limit of %d GiB for compressed files and pipes",
			n, source.MaxUnpacked>>30)
	}
	return nil
}

// ReadAt serves offsets that only rise.
func (s *stream) ReadAt(p []byte, offset int64) (int, error) {
	if offset < s.position {
		return 0, errors.New("a compressed file or a pipe is read once, in order")
	}
	if err := s.skip(offset - s.position); err != nil {
		return 0, err
	}
	return io.ReadFull(s, p)
}

// end checks that nothing follows. Reaching the end also makes gzip and zip
// verify their checksums.
func (s *stream) end() error {
	_, err := io.ReadFull(s, make([]byte, 1))
	switch {
	case err == nil:
		return errExtraData
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}

// placed is a tensor and its range of the bytes after the header.
type placed struct {
	*Tensor
	begin, end int64
}

// alone places the array of a format that is one header and then elements.
func alone(t *Tensor, err error) ([]placed, error) {
	if err != nil {
		return nil, err
	}
	size := t.byteSize()
	if t.Unreadable != nil {
		size = source.Unknown
	}
	return []placed{{t, 0, size}}, nil
}

// place adds tensors that fill the rest of s, which reads content.
func (f *File) place(tensors []placed, s *stream, content *source.File, access Access) error {
	var size int64
	for _, t := range tensors {
		f.Tensors, size = append(f.Tensors, t.Tensor), t.end
	}
	if size == source.Unknown {
		return nil
	}
	if err := s.expect(size); err != nil {
		return err
	}
	data, start := io.ReaderAt(s), s.position
	finish := func() error { return cmp.Or(s.skip(start+size-s.position), s.end()) }
	var err error
	switch {
	case s.size != source.Unknown:
		data, _, err = content.ReaderAt()
	case access == AnyOrder:
		data, _, err = content.Spool(io.LimitReader(s, size))
		err = cmp.Or(err, finish())
		start = 0
	default:
		f.endings = append(f.endings, finish)
	}
	for _, t := range tensors {
		t.present = s.size != source.Unknown || access == AnyOrder
		t.withData = func(use func(io.Reader) error) error {
			return use(io.NewSectionReader(data, start+t.begin, t.end-t.begin))
		}
	}
	return err
}
