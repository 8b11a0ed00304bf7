package tensorfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	ft "github.com/basin/basin/internal/filetest"
	"github.com/basin/basin/kernels"
)

func open(t *testing.T, path string) *File {
	t.Helper()
	f, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func wantMatrix(t *testing.T, f *File, name string, rows, cols int, values ...float32) {
	t.Helper()
	m, err := Read[float32](f, name)
	if err != nil || m.Rows != rows || m.Cols != cols || m.Stride != cols || !slices.Equal(m.Data, values) {
		t.Errorf("%q is %v, %v; want %d×%d %v", name, m, err, rows, cols, values)
	}
}

func vector(name string, values ...float32) ft.Member {
	return ft.Member{Name: name, Type: "F32", Shape: fmt.Sprintf("[%d]", len(values)), Data: ft.Little(values...)}
}

func TestReadInAnyOrderFromManyGoroutines(t *testing.T) {
	safetensors := ft.Safetensors(vector("v", 1, 2),
		ft.Member{Name: "cube", Type: "I8", Shape: "[2,1,2]", Data: ft.Little[int8](1, -2, 3, 4)},
		ft.Member{Name: "scalar", Type: "F64", Shape: "[]", Data: ft.Little(0.1)})
	npz := ft.Zip(ft.Member{Name: "v.npy", Data: ft.NPY("<f4", "(2,)", ft.Little[float32](1, 2))},
		ft.Member{Name: "cube.npy", Data: ft.NPY("|i1", "(2, 1, 2)", ft.Little[int8](1, -2, 3, 4))},
		ft.Member{Name: "scalar.npy", Data: ft.NPY(">f8", "()", ft.Big(0.1))})
	for _, content := range [][]byte{safetensors, npz, ft.Gzip(safetensors), ft.Gzip(npz)} {
		f := open(t, ft.Write(t, "model", content))
		want := []Info{{"v", "F32", []int{2}}, {"cube", "I8", []int{2, 1, 2}}, {"scalar", "F64", []int{}}}
		if got := f.Tensors(); !reflect.DeepEqual(got, want) {
			t.Errorf("the tensors are %v, want %v", got, want)
		}
		var readers sync.WaitGroup
		for range 4 {
			readers.Go(func() {
				wantMatrix(t, f, "scalar", 1, 1, 0.1)
				wantMatrix(t, f, "cube", 2, 2, 1, -2, 3, 4)
				wantMatrix(t, f, "v", 1, 2, 1, 2)
			})
		}
		readers.Wait()
		if _, err := Read[float64](f, ""); !errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), "name one") {
			t.Errorf("a tensor that is not there gives %v", err)
		}
	}
}

func TestAFileThatWasNotOpenedIsAnError(t *testing.T) {
	for _, f := range []*File{nil, {}} {
		_, err := Read[float32](f, "w")
		ft.WantError(t, err, "did not come from Open")
		ft.WantError(t, f.Close(), "did not come from Open")
	}
}

func TestLoneArrayHasTheFilesName(t *testing.T) {
	f := open(t, ft.Write(t, "w.npy", ft.NPY("<f4", "(1, 2)", ft.Little[float32](1, 2))))
	wantMatrix(t, f, "w", 1, 2, 1, 2)
	wantMatrix(t, f, "", 1, 2, 1, 2)
}

func TestBadFilesFailAtOpen(t *testing.T) {
	whole := ft.Safetensors(vector("v", 1, 2))
	for want, content := range map[string][]byte{"cut short": whole[:len(whole)-1], "more data": append(whole, 0)} {
		for _, stored := range [][]byte{content, ft.Gzip(content)} {
			_, err := Open(ft.Write(t, "bad.safetensors", stored))
			ft.WantError(t, err, "bad.safetensors", want)
		}
	}
	if _, err := Open(filepath.Join(t.TempDir(), "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

const (
	index  = "model.safetensors.index.json"
	zeroth = "model-00000-of-00002.safetensors"
	first  = "model-00001-of-00002.safetensors"
	second = "model-00002-of-00002.safetensors"
)

// shardedModel makes a folder, with the changes applied: nil removes a file.
func shardedModel(t *testing.T, changes map[string][]byte) string {
	t.Helper()
	files := map[string][]byte{
		index:  fmt.Appendf(nil, `{"metadata": {"total_size": 12}, "weight_map": {"a": %q, "b": %q}}`, first, second),
		first:  ft.Safetensors(vector("a", 1, 2)),
		second: ft.Safetensors(vector("b", 3)),
	}
	for name, content := range changes {
		if files[name] = content; content == nil {
			delete(files, name)
		}
	}
	folder := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestShardsAreOneFile(t *testing.T) {
	for _, path := range []string{
		shardedModel(t, map[string][]byte{"consolidated.safetensors": ft.Safetensors(vector("other", 0))}),
		filepath.Join(shardedModel(t, nil), index),
		shardedModel(t, map[string][]byte{index: nil}),
		shardedModel(t, map[string][]byte{index: nil, zeroth: ft.Safetensors(vector("a", 1, 2)), first: ft.Safetensors()}),
		shardedModel(t, map[string][]byte{
			index: []byte(`{"weight_map": {"a": "model.safetensors", "b": "extra.safetensors"}}`), first: nil, second: nil,
			"model.safetensors": ft.Safetensors(vector("a", 1, 2)), "extra.safetensors": ft.Safetensors(vector("b", 3)),
		}),
		shardedModel(t, map[string][]byte{first: ft.Safetensors(vector("a", 1, 2), vector("b", 9))}),
	} {
		f := open(t, path)
		wantMatrix(t, f, "b", 1, 1, 3)
		wantMatrix(t, f, "a", 1, 2, 1, 2)
		if len(f.Tensors()) != 2 || f.Metadata()["format"] != "pt" {
			t.Errorf("got %v and %v", f.Tensors(), f.Metadata())
		}
	}
}

func TestBrokenShardsSayWhy(t *testing.T) {
	for want, changes := range map[string]map[string][]byte{
		second:               {second: nil},
		`lacks "b"`:          {second: ft.Safetensors(vector("c", 3))},
		"lacks shard 2":      {index: nil, second: nil},
		"lacks shard 1":      {index: nil, first: nil, zeroth: ft.Safetensors(vector("a", 1, 2))},
		"not of one model":   {index: nil, "other-00001-of-00002.safetensors": ft.Safetensors(vector("c", 3))},
		"and shards such as": {"model.safetensors": ft.Safetensors(vector("a", 7, 7), vector("b", 7))},
		"does not list":      {index: fmt.Appendf(nil, `{"weight_map": {"a": %q}}`, first)},
		"lists only 1":       {index: fmt.Appendf(nil, `{"weight_map": {"a": %q}}`, first), second: nil},
		"both hold":          {index: nil, second: ft.Safetensors(vector("a", 3))},
		"outside":            {index: []byte(`{"weight_map": {"a": "../a.safetensors"}}`)},
		"weight_map":         {index: []byte(`{"hidden_size": 8}`)},
		"no safetensors":     {index: nil, first: nil, second: nil},
	} {
		_, err := Open(shardedModel(t, changes))
		ft.WantError(t, err, want)
	}
}

func TestTiedTensorsAreListedAndRead(t *testing.T) {
	var file bytes.Buffer
	metadata := map[string]string{"head": "a", "format": "a", "note": "no tensor"}
	if err := WriteSafetensors(&file, []Array{FromSlice("a", []int{2}, []float32{1, 2})}, metadata); err != nil {
		t.Fatal(err)
	}
	single := ft.Write(t, "tied.safetensors", file.Bytes())
	wantMatrix(t, open(t, single), "", 1, 2, 1, 2)
	for path, count := range map[string]int{
		single: 2,
		shardedModel(t, map[string][]byte{
			index: fmt.Appendf(nil, `{"metadata": {"head": "a"}, "weight_map": {"a": %q, "head": %[1]q, "b": %q}}`, first, second),
		}): 3,
	} {
		f := open(t, path)
		wantMatrix(t, f, "head", 1, 2, 1, 2)
		if got := f.Tensors(); len(got) != count || got[1].Name != "head" {
			t.Errorf("the tensors are %v", got)
		}
	}
}

func TestWrittenBytes(t *testing.T) {
	strided := kernels.Matrix[float32]{Rows: 2, Cols: 1, Data: []float32{1, 9, 2}, Stride: 2}
	var file bytes.Buffer
	err := WriteSafetensors(&file, []Array{FromSlice("a", nil, []bool{true}), FromMatrix("z", strided)}, map[string]string{"k": "v"})
	header := `{"__metadata__":{"k":"v"},"a":{"dtype":"BOOL","shape":[],"data_offsets":[8,9]},"z":{"dtype":"F32","shape":[2,1],"data_offsets":[0,8]}}`
	header += strings.Repeat(" ", -len(header)&7)
	if want := ft.SafetensorsWithHeader(header, append(ft.Little[float32](1, 2), 1)); err != nil || !bytes.Equal(file.Bytes(), want) {
		t.Errorf("got %q, %v; want %q", file.Bytes(), err, want)
	}
	file.Reset()
	err = WriteNPY(&file, FromSlice("", []int{2}, []int16{1, -2}))
	want := fmt.Sprintf("\x93NUMPY\x01\x00v\x00%-117s\n\x01\x00\xfe\xff", "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }")
	if err != nil || file.String() != want {
		t.Errorf("got %q, %v; want %q", file.Bytes(), err, want)
	}
}

var writers = map[string]func(io.Writer, []Array) error{
	"npz":         WriteNPZ,
	"safetensors": func(w io.Writer, arrays []Array) error { return WriteSafetensors(w, arrays, nil) },
}

func TestEveryElementComesBack(t *testing.T) {
	shape := []int{2, 1, 1}
	arrays := []Array{
		FromSlice("F64", shape, []float64{0, 1}), FromSlice("F32", shape, []float32{0, 1}), FromSlice("BOOL", shape, []bool{false, true}),
		FromSlice("I8", shape, []int8{0, 1}), FromSlice("I16", shape, []int16{0, 1}),
		FromSlice("I32", shape, []int32{0, 1}), FromSlice("I64", shape, []int64{0, 1}),
		FromSlice("U8", shape, []uint8{0, 1}), FromSlice("U16", shape, []uint16{0, 1}),
		FromSlice("U32", shape, []uint32{0, 1}), FromSlice("U64", shape, []uint64{0, 1}),
	}
	for format, write := range writers {
		var file bytes.Buffer
		if err := write(&file, arrays); err != nil {
			t.Fatal(err)
		}
		f := open(t, ft.Write(t, format, file.Bytes()))
		for _, a := range arrays {
			wantMatrix(t, f, a.name, 2, 1, 0, 1)
		}
		for _, info := range f.Tensors() {
			if info.Type != info.Name || !slices.Equal(info.Shape, shape) {
				t.Errorf("%s: got %v", format, info)
			}
		}
	}
}

func TestWritingStreams(t *testing.T) {
	const rows = 1000
	row := make([]float64, 1000)
	large := FromFunc("large", []int{rows, len(row)}, func(write func([]float64) error) error {
		for range rows {
			_ = write(row) // the writer reports it too
		}
		return nil
	})
	for format, write := range writers {
		var err error
		if taken := ft.Allocated(func() { err = write(io.Discard, []Array{large}) }); err != nil || taken > 1<<20 {
			t.Errorf("%s: writing 8 MB allocated %d bytes: %v", format, taken, err)
		}
		reader, closed := io.Pipe()
		_ = reader.Close()
		if err := write(closed, []Array{large}); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: a failing writer gives %v", format, err)
		}
	}
}

func TestWrongArraysAreErrors(t *testing.T) {
	one := FromSlice("a", nil, []int8{1})
	for want, arrays := range map[string][]Array{
		"not UTF-8":          {FromSlice("\xff", nil, []int8{1})},
		"function is nil":    {FromFunc[int8]("a", nil, nil)},
		"2 elements or more": {FromSlice("a", nil, []int8{1, 2})},
		"it has 1 elements":  {FromSlice("a", []int{2}, []int8{1})},
		"negative":           {FromSlice("a", []int{-1, -1}, []int8{1})},
		"name is taken":      {one, one},
		"not made by":        {{}},
		"do not hold 2×2":    {FromMatrix("a", kernels.Matrix[float32]{Rows: 2, Cols: 2, Data: make([]float32, 3), Stride: 2})},
		"gave up":            {FromFunc("a", nil, func(func([]int8) error) error { return errors.New("gave up") })},
	} {
		for _, write := range writers {
			ft.WantError(t, write(io.Discard, arrays), want)
		}
	}
}
