package kernels

import "github.com/basin/basin/asm"

// A Source reads a stream's 64-bit words in order. It is a math/rand/v2.Source,
// and is not safe for concurrent use. A copy goes on from the same place.
type Source struct {
	stream Stream
	next   uint64
	buffer wordBuffer
}

// NewSource starts at the stream's first word.
func NewSource(s Stream) *Source { return &Source{stream: s} }

// Uint64 returns the next word.
func (s *Source) Uint64() uint64 {
	place := s.next % uint64(len(s.buffer))
	if place == 0 {
		s.buffer.read(asm.Best(), s.stream, sourceWord, s.next, len(s.buffer))
	}
	s.next++
	return s.buffer[place]
}
