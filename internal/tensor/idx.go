package tensor

import (
	"encoding/binary"
	"fmt"
)

var idxTypes = map[byte]string{0x08: "U8", 0x09: "I8", 0x0b: "I16", 0x0c: "I32", 0x0d: "F32", 0x0e: "F64"}

// readIDXHeader reads the header of MNIST's format: two zeros, a type, a rank
// and the dimensions. All of the file is big-endian.
func readIDXHeader(s *stream) (*Tensor, error) {
	start, err := s.take(4)
	if err != nil {
		return nil, err
	}
	name, ok := idxTypes[start[2]]
	if !ok {
		return nil, fmt.Errorf("the IDX header has the unknown element type %#02x", start[2])
	}
	dims := make([]uint64, start[3])
	raw, err := s.take(4 * len(dims))
	if err != nil {
		return nil, err
	}
	for i := range dims {
		dims[i] = uint64(binary.BigEndian.Uint32(raw[4*i:]))
	}
	t, err := newTensor(dims)
	if err != nil {
		return nil, err
	}
	e := elementsByName[name]
	e.bigEndian = e.size > 1
	t.setElement(e)
	return t, nil
}
