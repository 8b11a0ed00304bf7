package kernels

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/basin/basin/asm"
)

// A Source reads a stream's 64-bit words in order. It is a math/rand/v2.Source,
// and is not safe for concurrent use. A copy goes on from the same place.
type Source struct {
	stream Stream
	end    uint64 // the index of the word after the buffer's
	unread int    // the words at the buffer's end
	buffer wordBuffer
}

// NewSource starts at the stream's first word.
func NewSource(s Stream) *Source { return &Source{stream: s} }

// Uint64 returns the next word.
func (s *Source) Uint64() uint64 {
	if s.unread == 0 {
		s.refill()
	}
	s.unread--
	return s.buffer[len(s.buffer)-1-s.unread]
}

func (s *Source) refill() {
	s.unread = len(s.buffer.read(asm.Best(), s.stream, sourceWord, s.end, len(s.buffer)))
	s.end += uint64(s.unread)
}

// Seek makes word number offset of the stream the next one, in constant time. It panics beyond the
// stream's 2⁶⁰ words.
func (s *Source) Seek(offset uint64) {
	checkIndices("Source.Seek", offset, 1)
	s.end, s.unread = offset, 0
}

const sourcePrefix = "philox:"

// MarshalBinary encodes the stream and the place in it. It never fails.
func (s *Source) MarshalBinary() ([]byte, error) {
	state := [3]uint64{s.stream.Seed, s.stream.ID, s.end - uint64(s.unread)}
	return binary.Append([]byte(sourcePrefix), binary.BigEndian, state)
}

// UnmarshalBinary goes on from what [Source.MarshalBinary] gave. After an error s is unchanged.
func (s *Source) UnmarshalBinary(data []byte) error {
	var state [3]uint64
	data, ours := bytes.CutPrefix(data, []byte(sourcePrefix))
	n, err := binary.Decode(data, binary.BigEndian, &state)
	// A Source that was sought near the end may have read past it.
	if !ours || err != nil || n < len(data) || state[2] >= 2<<indexBits {
		return errors.New("kernels: the data is not the state of a Source")
	}
	*s = Source{stream: Stream{Seed: state[0], ID: state[1]}, end: state[2]}
	return nil
}
