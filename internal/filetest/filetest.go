// Package filetest builds the files that tests read, with no help from the
// code that they test.
package filetest

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Write puts content in a new temporary folder, and gives its path.
func Write[T string | []byte](tb testing.TB, name string, content T) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

// WantError fails the test unless err is one line that holds all the parts.
func WantError(tb testing.TB, err error, parts ...string) {
	tb.Helper()
	if err == nil || strings.Contains(err.Error(), "\n") {
		tb.Fatalf("got %v, want a one-line error with %q", err, parts)
	}
	WantText(tb, err.Error(), parts...)
}

// WantText fails the test unless text holds all the parts.
func WantText(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// Allocated is the number of bytes allocated while work runs.
func Allocated(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// Live is the number of bytes that are in use now.
func Live() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// must is for writing to memory, which fails only if the test is wrong.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// Little gives the values' bytes in little-endian order.
func Little[T number](values ...T) []byte {
	return must(binary.Append(nil, binary.LittleEndian, values))
}

// Big gives the values' bytes in big-endian order.
func Big[T number](values ...T) []byte { return must(binary.Append(nil, binary.BigEndian, values)) }

// NPY is a row-major .npy file of format 1. shape is a Python tuple.
func NPY(descr, shape string, data []byte) []byte {
	return NPYWithHeader(1, fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", descr, shape), data)
}

// NPYWithHeader is a .npy file of any format version and header.
func NPYWithHeader(version byte, header string, data []byte) []byte {
	header += "  \n"
	length := Little(uint32(len(header)))
	if version == 1 {
		length = length[:2]
	}
	return bytes.Join([][]byte{[]byte("\x93NUMPY"), {version, 0}, length, []byte(header), data}, nil)
}

// IDX is an IDX file with the given type code.
func IDX(code byte, shape []uint32, data []byte) []byte {
	return bytes.Join([][]byte{{0, 0, code, byte(len(shape))}, Big(shape...), data}, nil)
}

// Member is a file in a zip archive, or a tensor in a safetensors file.
type Member struct {
	Name string
	// Type and Shape, a JSON array, are for safetensors.
	Type, Shape string
	Data        []byte
}

// Safetensors is a safetensors file with the members end to end.
func Safetensors(members ...Member) []byte {
	entries := []string{`"__metadata__":{"format":"pt"}`}
	var data []byte
	for _, m := range members {
		entries = append(entries, fmt.Sprintf(`"%s":{"dtype":"%s","shape":%s,"data_offsets":[%d,%d]}`,
			m.Name, m.Type, m.Shape, len(data), len(data)+len(m.Data)))
		data = append(data, m.Data...)
	}
	return SafetensorsWithHeader("{"+strings.Join(entries, ",")+"}", data)
}

// SafetensorsWithHeader is a safetensors file with any header.
func SafetensorsWithHeader(header string, data []byte) []byte {
	return bytes.Join([][]byte{Little(uint64(len(header))), []byte(header), data}, nil)
}

// Zip is a compressed zip archive.
func Zip(members ...Member) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, m := range members {
		must(must(archive.Create(m.Name)).Write(m.Data))
	}
	must(0, archive.Close())
	return file.Bytes()
}

// Gzip compresses content.
func Gzip(content []byte) []byte {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	must(w.Write(content))
	must(0, w.Close())
	return file.Bytes()
}
