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
	Magic       [8]byte
	Format      uint32
	Fingerprint fingerprint
}

// A chunk is this header and Size bytes, which hold records First to First+Count-1 of a job.
type chunkHeader struct{ Job, First, Count, Size uint32 }

// chunk is a finished piece of work on its way to the disk.
type chunk struct {
	span
	payload []byte
	mended  bool
}

// encodeSegment returns a segment and its file name, which follows from its content.
func encodeSegment(id fingerprint, chunks []chunk) (name string, data []byte) {
	// Append fails only on types of no fixed size.
	data, _ = binary.Append(nil, binary.LittleEndian, segmentHeader{segmentMagic, Format, id})
	for _, c := range chunks {
		if c.mended {
			c.job |= mendedBit
		}
		data, _ = binary.Append(data, binary.LittleEndian, chunkHeader{uint32(c.job), uint32(c.first), uint32(c.count), uint32(len(c.payload))})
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

// stored is where a chunk's payload lies.
type stored struct {
	span
	path         string
	offset, size int
	mended       bool
}

// decodeSegment checks a record file and lists its chunks.
func decodeSegment(path string, data []byte) (fingerprint, []stored, error) {
	damaged := fmt.Errorf("%s is %w", filepath.Clean(path), errDamaged)
	end := len(data) - sha256.Size
	if end < 0 {
		return fingerprint{}, nil, damaged
	}
	var header segmentHeader
	offset, err := binary.Decode(data[:end], binary.LittleEndian, &header)
	if sum := sha256.Sum256(data[:end]); err != nil || header.Magic != segmentMagic || !bytes.Equal(sum[:], data[end:]) {
		return fingerprint{}, nil, damaged
	}
	if header.Format > Format {
		return fingerprint{}, nil, newerFormat(path, int(header.Format))
	}
	var chunks []stored
	for offset < end {
		var c chunkHeader
		n, err := binary.Decode(data[offset:end], binary.LittleEndian, &c)
		if offset += n; err != nil || int64(c.Size) > int64(end-offset) {
			return fingerprint{}, nil, damaged
		}
		at := span{int(c.Job &^ mendedBit), int(c.First), int(c.Count)}
		chunks = append(chunks, stored{at, path, offset, int(c.Size), c.Job&mendedBit != 0})
		offset += int(c.Size)
	}
	return header.Fingerprint, chunks, nil
}
