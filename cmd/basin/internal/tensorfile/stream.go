package tensorfile

import (
	"errors"
	"fmt"
	"io"

	"github.com/basin/basin/cmd/basin/internal/source"
)

var errCutShort = errors.New("the file is cut short: it ends before the data that its header declares")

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

// expect fails if the content is known not to hold n more bytes.
func (s *stream) expect(n int64) error {
	left := s.size - s.position
	switch {
	case s.size != source.Unknown && n > left:
		return fmt.Errorf("the file is cut short: its header declares %d bytes of data and %d follow", n, left)
	case s.size == source.Unknown && n > source.MaxUnpacked:
		return fmt.Errorf("the header declares %d bytes of data, over the limit of %d GiB for compressed files and pipes",
			n, source.MaxUnpacked>>30)
	}
	return nil
}

// visit offers the next n bytes as the elements of t, and moves past them.
func (s *stream) visit(t *Tensor, n int64, visit func(*Tensor) error) error {
	if err := s.expect(n); err != nil {
		return err
	}
	data := &io.LimitedReader{R: s, N: n}
	t.data, t.present = data, s.size != source.Unknown
	if err := visit(t); err != nil {
		return err
	}
	return s.skip(data.N)
}

// end checks that nothing follows. Reaching the end also makes gzip and zip
// verify their checksums.
func (s *stream) end() error {
	_, err := io.ReadFull(s, make([]byte, 1))
	switch {
	case err == nil:
		return errors.New("the file has more data than its header declares")
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}
