package tensor

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/basin/basin/internal/source"
)

// foreignArchives are the zip files that are not .npz, each known by a member.
var foreignArchives = map[string]string{
	"data.pkl":         "a PyTorch checkpoint (a zip of pickles): convert it with safetensors.torch.save_file",
	"workbook.xml":     "an Excel workbook: export the sheet as CSV",
	"content.xml":      "an OpenDocument file: export the sheet as CSV",
	"model.weights.h5": "a Keras model: save its weights with numpy.savez",
}

// sparseMembers are in every file of scipy.sparse.save_npz.
var sparseMembers = []string{"format.npy", "shape.npy", "data.npy"}

func (f *File) listZip(file *source.File) error {
	content, size, err := file.ReaderAt()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(content, size)
	// Nothing is extracted, so a member's name cannot do harm.
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return fmt.Errorf("the zip archive is damaged or cut short: %w", err)
	}
	if err := checkNPZ(archive, size); err != nil {
		return err
	}
	for _, member := range archive.File {
		if member.FileInfo().IsDir() {
			continue
		}
		t, err := listMember(member, size)
		if err != nil {
			return fmt.Errorf("member %.80q: %w", member.Name, err)
		}
		f.Tensors = append(f.Tensors, t)
	}
	return nil
}

func checkNPZ(archive *zip.Reader, size int64) error {
	hasArrays, sparse := false, 0
	// An archive that is not compressed may be of any size.
	allowance := uint64(max(source.MaxUnpacked, size))
	for _, member := range archive.File {
		if what, ok := foreignArchives[path.Base(member.Name)]; ok {
			return errors.New("this is " + what)
		}
		if member.UncompressedSize64 > allowance {
			return fmt.Errorf("the archive unpacks to more than the limit of %d GiB", source.MaxUnpacked>>30)
		}
		allowance -= member.UncompressedSize64
		hasArrays = hasArrays || strings.HasSuffix(member.Name, ".npy")
		if slices.Contains(sparseMembers, member.Name) {
			sparse++
		}
	}
	if sparse == len(sparseMembers) {
		return errors.New("this is a SciPy sparse matrix: save it dense, with numpy.save and toarray")
	}
	if !hasArrays {
		return errors.New("this is a zip archive with no .npy array in it: unpack it and name one of its files")
	}
	return nil
}

func listMember(member *zip.File, archiveSize int64) (*Tensor, error) {
	name, isArray := strings.CutSuffix(member.Name, ".npy")
	if !isArray {
		return &Tensor{Name: name, Unreadable: errors.New("this is not a NumPy array")}, nil
	}
	var (
		t     *Tensor
		start int64
	)
	err := withMember(member, func(s *stream) (err error) {
		if t, err = readNPYHeader(s); err != nil || t.Unreadable != nil {
			return err
		}
		start = s.position
		return s.expect(t.byteSize())
	})
	if err != nil {
		return nil, err
	}
	// The size in the archive's directory is one more claim. Only the archive's own size can back it.
	t.Name, t.present = name, member.Method == zip.Store && t.byteSize() <= archiveSize
	t.withData = func(use func(io.Reader) error) error {
		return withMember(member, func(s *stream) error {
			if err := s.skip(start); err != nil {
				return err
			}
			if err := use(s); err != nil {
				return err
			}
			return s.end()
		})
	}
	return t, nil
}

func withMember(member *zip.File, use func(*stream) error) error {
	content, err := member.Open()
	if err != nil {
		return err
	}
	defer content.Close() //nolint:errcheck // only read from
	return use(&stream{r: content, size: int64(member.UncompressedSize64)})
}
