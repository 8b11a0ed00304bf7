// Package tensor reads arrays from safetensors, .npy, .npz and IDX files, one at
// a time. Package tensorfile is its public face; the command also needs pipes
// read in one pass, elements in their stored type, and cancellation.
//
// No header is trusted: memory for a tensor's elements is taken only once their
// bytes are known to exist.
package tensor

import (
	"context"
	"errors"
	"os"

	"github.com/basin/basin/internal/source"
)

// Access is the order in which a file's tensors will be read.
type Access int

const (
	// InOrder is each at most once, as they are listed. Gzip and pipes are then read in one pass.
	InOrder Access = iota
	// AnyOrder is at will and from many goroutines. Gzip and pipes go through a temporary file.
	AnyOrder
)

// File is the tensors of a file, or of all the shards of a model.
type File struct {
	// Tensors are in the order in which they are stored. Open puts a tied one after its original.
	Tensors  []*Tensor
	Metadata map[string]string

	// endings check what follows the last tensor of each stream.
	endings []func() error
	sources []*source.File
}

// Open lists the tensors at path: a file, an index of shards, or a model's
// folder. A format that holds one array names it after the file. The errors
// leave the path for the caller to add.
func Open(ctx context.Context, path string, access Access) (*File, error) {
	f := &File{}
	if err := f.open(ctx, path, access); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) open(ctx context.Context, path string, access Access) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return f.openFolder(ctx, path, access)
	}
	content, err := f.openSource(ctx, path)
	if err != nil {
		return err
	}
	if content.Format == source.JSON {
		return f.openIndex(ctx, content, path, access)
	}
	if err := f.list(content, access); err != nil {
		return err
	}
	if content.Format == source.NPY || content.Format == source.IDX {
		f.Tensors[0].Name = source.Stem(path)
	}
	f.addTied()
	return nil
}

func (f *File) openSource(ctx context.Context, path string) (*source.File, error) {
	content, err := source.Open(ctx, path)
	if err == nil {
		f.sources = append(f.sources, content)
	}
	return content, err
}

// List lists the tensors of content that stays the caller's to close.
func List(content *source.File, access Access) (*File, error) {
	f := &File{}
	return f, f.list(content, access)
}

func (f *File) list(content *source.File, access Access) error {
	s := &stream{r: content, size: content.Size}
	var (
		tensors []placed
		err     error
	)
	switch content.Format {
	case source.Zip:
		return f.listZip(content)
	case source.Safetensors:
		tensors, err = f.readSafetensorsHeader(s)
	case source.NPY:
		tensors, err = alone(readNPYHeader(s))
	case source.IDX:
		tensors, err = alone(readIDXHeader(s))
	default:
		err = errors.New("this is not a safetensors, .npy, .npz or IDX file")
	}
	if err != nil {
		return err
	}
	return f.place(tensors, s, content, access)
}

// Each visits the tensors in order, and then calls Finish.
func (f *File) Each(visit func(*Tensor) error) error {
	for _, t := range f.Tensors {
		if err := visit(t); err != nil {
			return err
		}
	}
	return f.Finish()
}

// Finish reads any stream to its end, which finds a cut, extra data and a wrong checksum.
func (f *File) Finish() error {
	for _, check := range f.endings {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// Close releases what Open opened.
func (f *File) Close() {
	for _, content := range f.sources {
		content.Close()
	}
}
