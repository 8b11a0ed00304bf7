package result

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"strings"
)

const (
	recordsName   = "records"
	segmentSuffix = ".rec"
)

var segmentMagic = [8]byte{'b', 'a', 's', 'i', 'n', 'r', 'e', 'c'}

// A segment is one record file: this header, chunks, and the SHA-256 of all before it. Numbers are little-endian.
type segmentHeader struct {
	Magic  [8]byte
	Format uint32
}

// bodyOffset is where a segment's header ends.
var bodyOffset = binary.Size(segmentHeader{})

// A chunk is this header, the job's name, and Size bytes, which hold records First to First+Count-1 of the job.
type chunkHeader struct {
	Point                        PointID
	First, Count, NameSize, Size uint32
}

// span is consecutive records of one job.
type span struct{ first, count int }

func (s span) end() int { return s.first + s.count }

// chunk is a finished piece of work, on its way to the disk or from it.
type chunk struct {
	Address
	span
	payload []byte
	offset  int // of the payload in its segment's body, once it has been read
}

// encodeSegment returns a segment and its file name, which follows from its content.
func encodeSegment(chunks []chunk) (name string, data []byte) {
	// Append fails only on types of no fixed size.
	data, _ = binary.Append(nil, binary.LittleEndian, segmentHeader{segmentMagic, Format})
	for _, c := range chunks {
		header := chunkHeader{c.Point, uint32(c.first), uint32(c.count), uint32(len(c.Job)), uint32(len(c.payload))}
		data, _ = binary.Append(data, binary.LittleEndian, header)
		data = append(data, c.Job...)
		data = append(data, c.payload...)
	}
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x%s", sum[:12], segmentSuffix), append(data, sum[:]...)
}

// isSegmentName tells basin's record files from anything else that a user keeps beside them.
func isSegmentName(name string) bool {
	stem, ok := strings.CutSuffix(name, segmentSuffix)
	return ok && len(stem) == 24 && strings.Trim(stem, "0123456789abcdef") == ""
}

// openSegment checks a record file, and returns its format and what lies between its header and its checksum.
func openSegment(path string, data []byte) (format int, body []byte, err error) {
	end := max(len(data)-sha256.Size, 0)
	var header segmentHeader
	_, err = binary.Decode(data[:end], binary.LittleEndian, &header)
	switch sum := sha256.Sum256(data[:end]); {
	case err != nil || header.Magic != segmentMagic || !bytes.Equal(sum[:], data[end:]):
		return 0, nil, fmt.Errorf("%s is %w", filepath.Clean(path), errDamaged)
	case header.Format > Format:
		return 0, nil, newerFormat(path, int(header.Format))
	}
	return int(header.Format), data[bodyOffset:end], nil
}

func decodeChunks(body []byte) (chunks []chunk, err error) {
	for offset := 0; offset < len(body); {
		var h chunkHeader
		n, err := binary.Decode(body[offset:], binary.LittleEndian, &h)
		offset += n
		if err != nil || int64(h.NameSize)+int64(h.Size) > int64(len(body)-offset) {
			return nil, errDamaged
		}
		address := Address{h.Point, string(body[offset:][:h.NameSize])}
		offset += int(h.NameSize)
		chunks = append(chunks, chunk{address, span{int(h.First), int(h.Count)}, body[offset:][:h.Size], offset})
		offset += int(h.Size)
	}
	return chunks, nil
}
