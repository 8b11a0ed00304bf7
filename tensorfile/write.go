package tensorfile

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/basin/basin/internal/tensor"
)

// WriteSafetensors writes the arrays, with metadata that may be nil. Those with
// larger elements go first, so that each is aligned; otherwise their order is kept.
//
// Like the other writers, it buffers w, gives the same bytes for the same
// arguments, and after an error leaves a part of a file for the caller to discard.
func WriteSafetensors(w io.Writer, arrays []Array, metadata map[string]string) error {
	if err := checkArrays(arrays); err != nil {
		return err
	}
	arrays = slices.SortedStableFunc(slices.Values(arrays), func(a, b Array) int { return cmp.Compare(b.size, a.size) })
	header, err := safetensorsHeader(arrays, metadata)
	if err != nil {
		return err
	}
	return buffered(w, func(w io.Writer) error {
		if _, err := w.Write(header); err != nil {
			return err
		}
		for _, a := range arrays {
			if err := a.writeTo(w, a.elements()); err != nil {
				return a.blame(err)
			}
		}
		return nil
	})
}

func safetensorsHeader(arrays []Array, metadata map[string]string) ([]byte, error) {
	// Marshalling text and maps of valid JSON cannot fail.
	members := map[string]json.RawMessage{}
	if len(metadata) > 0 {
		members[tensor.MetadataKey], _ = json.Marshal(metadata)
	}
	var offset int64
	for _, a := range arrays {
		if a.name == tensor.MetadataKey {
			return nil, a.blame(errors.New("safetensors keeps this name for itself"))
		}
		dtype := "BOOL"
		if a.kind != 'b' {
			dtype = fmt.Sprint(strings.ToUpper(string(a.kind)), 8*a.size)
		}
		end := offset + a.elements()*int64(a.size)
		members[a.name] = fmt.Appendf(nil, `{"dtype":"%s","shape":[%s],"data_offsets":[%d,%d]}`, dtype, joinShape(a.shape), offset, end)
		offset = end
	}
	header, _ := json.Marshal(members)
	// Readers that map the file want the data aligned.
	header = append(header, bytes.Repeat([]byte(" "), -len(header)&7)...)
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), nil
}

// WriteNPZ writes the arrays in order, uncompressed, as numpy.savez does.
func WriteNPZ(w io.Writer, arrays []Array) error {
	if err := checkArrays(arrays); err != nil {
		return err
	}
	return buffered(w, func(w io.Writer) error {
		archive, earliest := zip.NewWriter(w), time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC)
		for _, a := range arrays {
			member, err := archive.CreateHeader(&zip.FileHeader{Name: a.name + ".npy", Method: zip.Store, Modified: earliest})
			if err == nil {
				err = a.writeNPY(member)
			}
			if err != nil {
				return a.blame(err)
			}
		}
		return archive.Close()
	})
}

// WriteNPY writes one array as numpy.save does. The format has no place for its name.
func WriteNPY(w io.Writer, a Array) error {
	if err := a.check(); err != nil {
		return a.blame(err)
	}
	return buffered(w, func(w io.Writer) error { return a.blame(a.writeNPY(w)) })
}

func (a Array) writeNPY(w io.Writer) error {
	const magic, alignment = "\x93NUMPY\x01\x00", 64
	order, shape := '<', joinShape(a.shape)
	if a.size == 1 {
		order = '|'
	}
	if len(a.shape) == 1 {
		shape += ","
	}
	header := fmt.Sprintf("{'descr': '%c%c%d', 'fortran_order': False, 'shape': (%s), }", order, a.kind, a.size, shape)
	header += strings.Repeat(" ", -(len(magic)+2+len(header)+1)&(alignment-1)) + "\n"
	if _, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header))), header...)); err != nil {
		return err
	}
	return a.writeTo(w, a.elements())
}

func joinShape(shape []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ")
}

func checkArrays(arrays []Array) error {
	seen := map[string]bool{}
	for _, a := range arrays {
		if err := a.check(); err != nil {
			return a.blame(err)
		}
		if seen[a.name] {
			return a.blame(errors.New("its name is taken by an earlier array"))
		}
		if !utf8.ValidString(a.name) {
			return a.blame(errors.New("its name is not UTF-8"))
		}
		seen[a.name] = true
	}
	return nil
}

func buffered(w io.Writer, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}
