package source

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// Format is a kind of content that basin reads.
type Format int

// The formats. Text is whatever is not recognisably something else.
const (
	Text Format = iota
	NPY
	Zip
	IDX
	Safetensors
	JSON
	gzipped
)

// headSize reaches past the furthest signature, tar's.
const headSize = 512

const (
	unpackAdvice  = "unpack it first (basin unpacks gzip only)"
	tableAdvice   = "export the table as CSV"
	arraysAdvice  = "save its arrays as .npy, .npz or safetensors"
	noDataAdvice  = "it holds no table or array that basin can read"
	fetchedAdvice = "the download probably fetched a page about the file, not the file"
)

type foreignFormat struct {
	offset       int
	magic        string
	what, advice string
}

// foreignFormats are what users pass by mistake often enough to be named.
var foreignFormats = []foreignFormat{
	{0, "version https://git-lfs", "a Git LFS pointer", "fetch the real file with git lfs pull"},
	{0, "/annex/objects/", "a git-annex pointer", "fetch the real file with git annex get"},
	{0, "\x80\x02", "a Python pickle", arraysAdvice},
	{0, "\x80\x03", "a Python pickle", arraysAdvice},
	{0, "\x80\x04", "a Python pickle", arraysAdvice},
	{0, "\x80\x05", "a Python pickle", arraysAdvice},
	{0, "\x89HDF", "an HDF5 file", arraysAdvice},
	{0, "GGUF\x02", "a GGUF model", arraysAdvice},
	{0, "GGUF\x03", "a GGUF model", arraysAdvice},
	{4, "TFL3", "a TensorFlow Lite model", arraysAdvice},
	{0, "%%MatrixMarket", "a Matrix Market file", "save it dense, with scipy.io.mmread, toarray and numpy.save"},
	{0, "RDX2\n", "an R workspace", tableAdvice},
	{0, "RDX3\n", "an R workspace", tableAdvice},
	{0, "X\n\x00\x00\x00", "an R object (.rds)", tableAdvice},
	{0, "$FL2@(#)", "an SPSS file", tableAdvice},
	{0, "$FL3@(#)", "an SPSS file", tableAdvice},
	{0, "<stata_dta>", "a Stata file", tableAdvice},
	{0, "HEADER RECORD*******", "a SAS transport file", tableAdvice},
	{12, "\xc2\xea\x81\x60", "a SAS data set", tableAdvice},
	{0, "Obj\x01", "an Avro file", tableAdvice},
	{0, "CDF\x01", "a NetCDF file", arraysAdvice},
	{0, "CDF\x02", "a NetCDF file", arraysAdvice},
	{0, "MATLAB 5.0 MAT", "a MATLAB file", arraysAdvice},
	{0, "MATLAB 7.3 MAT", "a MATLAB file", arraysAdvice},
	{0, "PAR1\x15", "a Parquet file", tableAdvice},
	{0, "ARROW1\x00", "an Arrow or Feather file", tableAdvice},
	{0, "SQLite format 3\x00", "an SQLite database", tableAdvice},
	{0, "\xd0\xcf\x11\xe0", "an Excel or other Office file", tableAdvice},
	{4, "1AY&SY", "a bzip2 file", unpackAdvice},
	{0, "\xfd7zXZ", "an xz file", unpackAdvice},
	{0, "\x28\xb5\x2f\xfd", "a Zstandard file", unpackAdvice},
	{0, "7z\xbc\xaf", "a 7-Zip archive", unpackAdvice},
	{257, "ustar\x00", "a tar archive", unpackAdvice},
	{257, "ustar  \x00", "a tar archive", unpackAdvice},
	{0, "%PDF-", "a PDF document", noDataAdvice},
	{0, "\x89PNG", "a PNG image", noDataAdvice},
	{0, "\xff\xd8\xff", "a JPEG image", noDataAdvice},
}

var foreignTexts = []struct {
	start        *regexp.Regexp
	what, advice string
}{
	{regexp.MustCompile(`(?i)^\x{feff}?\s*<(!doctype\s+html|html|head|body|table|!--)[\s>]`), "an HTML page", fetchedAdvice},
	{regexp.MustCompile(`^\x{feff}?\s*<\?xml`), "an XML document", tableAdvice},
	{regexp.MustCompile(`^\x{feff}?(\s|--.*\n|/\*.*\n)*(PRAGMA|BEGIN TRANSACTION|CREATE TABLE|DROP TABLE|INSERT INTO|SET \w+ =)[ ;]|^(--\s+)+\w+ (database |SQL )?[Dd]ump`), "an SQL script", tableAdvice},
	// A protocol buffer that opens with a small version and then another of ModelProto's fields.
	{regexp.MustCompile(`^\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]`), "an ONNX model", arraysAdvice},
}

var (
	jsonStart = regexp.MustCompile(`^\x{feff}?\s*(\{\s*"|\[\s*[\[{])`)
	// Blanks may fill all of the head.
	safetensorsHeaderStart = regexp.MustCompile(`^\s*(\{\s*["}]|\{?\s+$)`)
)

// recognise tells the format from the first bytes of the content.
func recognise(head []byte) (Format, error) {
	switch {
	case len(head) == 0:
		return 0, errors.New("the file is empty")
	case isIDX(head) && !hasShortLength(head): // its first labels can spell the start of a header
		return IDX, nil
	case isSafetensors(head): // early, because its length field can spell any short signature
		return Safetensors, nil
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return gzipped, nil
	case bytes.HasPrefix(head, []byte("\x93NUMPY")):
		return NPY, nil
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("PK\x05\x06")):
		return Zip, nil
	case isIDX(head):
		return IDX, nil
	case jsonStart.Match(head):
		return JSON, nil
	}
	return Text, nameForeign(head)
}

// isSafetensors looks for a binary length followed by the start of a JSON object.
func isSafetensors(head []byte) bool {
	if len(head) < 10 || !safetensorsHeaderStart.Match(head[8:]) {
		return false
	}
	return slices.ContainsFunc(head[:8], func(b byte) bool { return b < '\t' || b == 0xff })
}

// hasShortLength holds if the first eight bytes are a length under 4 GiB. In an
// IDX file the same bytes would say that it has no rows.
func hasShortLength(head []byte) bool {
	return len(head) >= 8 && string(head[4:8]) == "\x00\x00\x00\x00"
}

func isIDX(head []byte) bool {
	return len(head) >= 4 && head[0] == 0 && head[1] == 0 && head[2] >= 0x08 && head[2] <= 0x0e
}

func nameForeign(head []byte) error {
	for _, f := range foreignFormats {
		if len(head) > f.offset && bytes.HasPrefix(head[f.offset:], []byte(f.magic)) {
			return fmt.Errorf("this is %s: %s", f.what, f.advice)
		}
	}
	for _, f := range foreignTexts {
		if f.start.Match(head) {
			return fmt.Errorf("this is %s: %s", f.what, f.advice)
		}
	}
	return nil
}
