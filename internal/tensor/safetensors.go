package tensor

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

const (
	maxSafetensorsHeader = 64 << 20
	// MetadataKey is the one name in a safetensors header that is not a tensor's.
	MetadataKey = "__metadata__"
)

// safetensorsEntry is a tensor's value in the header's JSON object.
type safetensorsEntry struct {
	Type    string   `json:"dtype"`
	Shape   []uint64 `json:"shape"`
	Offsets []int64  `json:"data_offsets"`
}

func (f *File) readSafetensorsHeader(s *stream) ([]placed, error) {
	header, err := readSizedHeader(s, element{size: 8}, maxSafetensorsHeader)
	if err != nil {
		return nil, err
	}
	tensors, err := f.parseSafetensorsHeader(header)
	if err != nil {
		return nil, fmt.Errorf("the safetensors header is damaged: %w", err)
	}
	return tensors, nil
}

// parseSafetensorsHeader lists the tensors in the order of their data, and keeps the metadata.
func (f *File) parseSafetensorsHeader(header []byte) ([]placed, error) {
	var tensors []placed
	err := eachJSONMember(header, func(name string, value json.RawMessage) error {
		if name == MetadataKey {
			f.addMetadata(value)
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
	// The format forbids holes, in which another file could hide.
	var end int64
	for i, t := range tensors {
		if t.begin < end {
			return nil, fmt.Errorf("the data of %.80q and %.80q overlap", tensors[i-1].Name, t.Name)
		}
		if t.begin > end {
			return nil, fmt.Errorf("it leaves a hole of %d bytes before the data of %.80q", t.begin-end, t.Name)
		}
		end = t.end
	}
	return tensors, nil
}

// addMetadata keeps the values that are text, as the format wants all of them to be.
func (f *File) addMetadata(object json.RawMessage) {
	var values map[string]json.RawMessage
	_ = json.Unmarshal(object, &values) // metadata of another form is no reason to refuse the tensors
	for key, value := range values {
		var text string
		if json.Unmarshal(value, &text) == nil {
			if f.Metadata == nil {
				f.Metadata = map[string]string{}
			}
			f.Metadata[key] = text
		}
	}
}

// addTied lists the names that share another's elements. PyTorch's save_model stores such a
// tensor once, and leaves "dropped name": "kept name" in the metadata.
func (f *File) addTied() {
	stored, tied := map[string]bool{}, map[string][]string{}
	for _, t := range f.Tensors {
		stored[t.Name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(f.Metadata)) {
		if kept := f.Metadata[name]; !stored[name] && name != "format" && kept != "" {
			tied[kept] = append(tied[kept], name)
		}
	}
	var all []*Tensor
	for _, t := range f.Tensors {
		all = append(all, t)
		for _, name := range tied[t.Name] {
			twin := *t
			twin.Name, twin.TiedTo = name, t.Name
			all = append(all, &twin)
		}
	}
	f.Tensors = all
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
