package tensorfile

import (
	"archive/zip"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/source"
)

// foreignArchives are the zip files that are not .npz, each known by a member.
var foreignArchives = map[string]string{
	"data.pkl":         "a PyTorch checkpoint (a zip of pickles): convert it with safetensors.torch.save_file",
	"workbook.xml":     "an Excel workbook: export the sheet as CSV",
	"content.xml":      "an OpenDocument file: export the sheet as CSV",
	"model.weights.h5": "a Keras model: save its weights with numpy.savez",
	"indptr.npy":       "a SciPy sparse matrix: save it dense, with numpy.save and toarray",
}

func eachZipMember(f *source.File, visit func(*Tensor) error) error {
	content, size, err := f.ReaderAt()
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
		if err := visitMember(member, visit); err != nil {
			return fmt.Errorf("member %.80q: %w", member.Name, err)
		}
	}
	return nil
}

func checkNPZ(archive *zip.Reader, size int64) error {
	hasArrays := false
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
	}
	if !hasArrays {
		return errors.New("this is a zip archive with no .npy array in it: unpack it and name one of its files")
	}
	return nil
}

func visitMember(member *zip.File, visit func(*Tensor) error) error {
	name, isArray := strings.CutSuffix(member.Name, ".npy")
	if !isArray {
		return visit(&Tensor{Name: name, Unreadable: errors.New("this is not a NumPy array")})
	}
	content, err := member.Open()
	if err != nil {
		return err
	}
	defer content.Close() //nolint:errcheck // only read from
	// The size in the archive's directory is one more claim, so it counts as unknown.
	return visitSingle(&stream{r: content, size: source.Unknown}, readNPYHeader, func(t *Tensor) error {
		t.Name = name
		return visit(t)
	})
}
