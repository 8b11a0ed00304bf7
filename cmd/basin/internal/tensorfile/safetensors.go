package tensorfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/source"
)

const (
	maxSafetensorsHeader = 64 << 20
	metadataKey          = "__metadata__"
)

// safetensorsEntry is a tensor's value in the header's JSON object.
type safetensorsEntry struct {
	Type    string   `json:"dtype"`
	Shape   []uint64 `json:"shape"`
	Offsets []int64  `json:"data_offsets"`
}

// placed is a tensor and its range of the bytes after the header.
type placed struct {
	*Tensor
	begin, end int64
}

func eachSafetensor(f *source.File, visit func(*Tensor) error) error {
	s := &stream{r: f, size: f.Size}
	header, err := readSizedHeader(s, element{size: 8}, maxSafetensorsHeader)
	if err != nil {
		return err
	}
	tensors, err := parseSafetensorsHeader(header)
	if err != nil {
		return fmt.Errorf("the safetensors header is damaged: %w", err)
	}
	if len(tensors) > 0 {
		if err := s.expect(tensors[len(tensors)-1].end); err != nil {
			return err
		}
	}
	start := s.position
	for _, t := range tensors {
		if err := s.skip(start + t.begin - s.position); err != nil {
			return err
		}
		if err := s.visit(t.Tensor, t.end-t.begin, visit); err != nil {
			return fmt.Errorf("tensor %.80q: %w", t.Name, err)
		}
	}
	return s.end()
}

// parseSafetensorsHeader lists the tensors in the order of their data.
func parseSafetensorsHeader(header []byte) ([]placed, error) {
	var tensors []placed
	err := eachJSONMember(header, func(name string, value json.RawMessage) error {
		if name == metadataKey {
			return nil
		}
		t, err := parseSafetensorsEntry(value)
		if err != nil {
			return fmt.Errorf("tensor %.80q: %w", name, err)
		}
		t.Name = name
		tensors = append(tensors, t)
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(tensors, func(a, b placed) int {
		return cmp.Or(cmp.Compare(a.begin, b.begin), cmp.Compare(a.end, b.end))
	})
	for i := 1; i < len(tensors); i++ {
		if tensors[i].begin < tensors[i-1].end {
			return nil, fmt.Errorf("the data of %.80q and %.80q overlap", tensors[i-1].Name, tensors[i].Name)
		}
	}
	return tensors, nil
}

// eachJSONMember walks an object. Decoding it into a map would hide a repeated name.
func eachJSONMember(object []byte, visit func(name string, value json.RawMessage) error) error {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') || !json.Valid(object) {
		return errors.New("it is not a JSON object")
	}
	seen := map[string]bool{}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		name, _ := key.(string)
		if seen[name] {
			return fmt.Errorf("it names %.80q twice", name)
		}
		seen[name] = true
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		if err := visit(name, value); err != nil {
			return err
		}
	}
	return nil
}

func parseSafetensorsEntry(value json.RawMessage) (placed, error) {
	var entry safetensorsEntry
	if json.Unmarshal(value, &entry) != nil || entry.Type == "" || entry.Shape == nil || len(entry.Offsets) != 2 {
		return placed{}, errors.New("it needs a dtype, a shape of whole numbers and two data_offsets")
	}
	t, err := newTensor(entry.Shape)
	if err != nil {
		return placed{}, err
	}
	p := placed{Tensor: t, begin: entry.Offsets[0], end: entry.Offsets[1]}
	if p.begin < 0 || p.end < p.begin {
		return placed{}, fmt.Errorf("its data_offsets %v are not a range", entry.Offsets)
	}
	e, ok := elementsByName[entry.Type]
	if !ok {
		t.Type, t.Unreadable = entry.Type, fmt.Errorf("basin does not read the dtype %.30q", entry.Type)
		return p, nil
	}
	if t.setElement(e); t.byteSize() != p.end-p.begin {
		return placed{}, fmt.Errorf("%s of shape %v takes %d bytes, and its data_offsets span %d",
			t.Type, t.Shape, t.byteSize(), p.end-p.begin)
	}
	return p, nil
}

// Matrix is a named row-major matrix to be written.
type Matrix struct {
	Name       string
	Rows, Cols int
	Values     []float32
}

// WriteSafetensors writes the matrices as F32 tensors. The same arguments give the same bytes.
func WriteSafetensors(w io.Writer, matrices []Matrix, metadata map[string]string) error {
	members := map[string]json.RawMessage{}
	var err error
	if members[metadataKey], err = json.Marshal(metadata); err != nil {
		return err
	}
	var offset int64
	for _, m := range matrices {
		end := offset + 4*int64(len(m.Values))
		entry := safetensorsEntry{Type: "F32", Shape: []uint64{uint64(m.Rows), uint64(m.Cols)}, Offsets: []int64{offset, end}}
		if members[m.Name], err = json.Marshal(entry); err != nil {
			return err
		}
		offset = end
	}
	header, err := json.Marshal(members)
	if err != nil {
		return err
	}
	// Readers that map the file want the data aligned.
	header = append(header, bytes.Repeat([]byte(" "), -len(header)&7)...)
	if _, err := w.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)); err != nil {
		return err
	}
	for _, m := range matrices {
		if err := binary.Write(w, binary.LittleEndian, m.Values); err != nil {
			return err
		}
	}
	return nil
}
