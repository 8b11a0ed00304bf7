package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/basin/basin/internal/filetest"
)

func TestFormatComesFromContent(t *testing.T) {
	for want, content := range map[Format][]byte{
		Text: []byte("a,b\n1,2\n"),
		NPY:  filetest.NPY("<f4", "()", filetest.Little[float32](1)),
		Zip:  filetest.Zip(filetest.Member{Name: "a.npy"}),
		JSON: []byte(`[{"a": 1}]`),
		// These labels are the start of a safetensors header.
		IDX: filetest.IDX(0x08, []uint32{3}, []byte("{\n\"")),
		// The length of this header is gzip's signature.
		Safetensors: filetest.SafetensorsWithHeader("{}"+strings.Repeat(" ", 0x8b1f-2), nil),
	} {
		for name, stored := range map[string][]byte{
			"plain.gz": content, "gzipped.csv": filetest.Gzip(content), "twice.npy": filetest.Gzip(filetest.Gzip(content)),
		} {
			f, err := Open(t.Context(), filetest.Write(t, name, stored))
			if err != nil {
				t.Fatal(name, err)
			}
			got, err := io.ReadAll(f)
			f.Close()
			if err != nil || f.Format != want || !bytes.Equal(got, content) {
				t.Errorf("%s: format %d, want %d; %d bytes, want %d; error %v", name, f.Format, want, len(got), len(content), err)
			}
		}
	}
}

func TestForeignFilesAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"version https://git-lfs.github.com/spec/v1\noid sha256:00\n":   "Git LFS pointer",
		"\n<!DOCTYPE html>\n<html>":                                     "HTML page",
		"<table border=\"1\">":                                          "HTML page",
		"PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;":                  "SQL script",
		"--\n-- PostgreSQL database dump\n--\n":                         "SQL script",
		"-- MySQL dump 10.13\n":                                         "SQL script",
		"<html lang=en>":                                                "HTML page",
		"\x80\x04\x95\x10\x00":                                          "pickle",
		"\x89HDF\r\n\x1a\n":                                             "HDF5",
		"\x08\x07\x12\x07pytorch":                                       "ONNX",
		"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n": "Matrix Market",
		"BZh91AY&SY":                                                    "bzip2",
		strings.Repeat("\x00", 257) + "ustar\x0000":                     "tar archive",
		"":                         "empty",
		string(filetest.Gzip(nil)): "empty",
		"\x1f\x8b\x08":             "cut short",
		string(filetest.Gzip(filetest.Gzip(filetest.Gzip([]byte("1"))))): "gzipped more than",
	} {
		_, err := Open(t.Context(), filetest.Write(t, "data.npy", content))
		filetest.WantError(t, err, want)
	}
	_, err := Open(t.Context(), t.TempDir())
	filetest.WantError(t, err, "folder")
}

func TestDamagedGzipIsAnError(t *testing.T) {
	whole := filetest.Gzip(bytes.Repeat([]byte("1,2\n"), 100_000))
	wrongSum := bytes.Clone(whole)
	wrongSum[len(whole)-6] ^= 1
	for want, content := range map[string][]byte{"cut short": whole[:len(whole)-20], "damaged": wrongSum} {
		f, err := New(bytes.NewReader(content), int64(len(content)))
		if err == nil {
			_, err = io.ReadAll(f)
		}
		filetest.WantError(t, err, want)
	}
}

func TestGzipMembersMayBePadded(t *testing.T) {
	for _, zeros := range []int{0, 1, 9, 3 * bufferSize} {
		padding := make([]byte, zeros)
		content := slices.Concat(filetest.Gzip([]byte("1,")), padding, filetest.Gzip(nil), filetest.Gzip([]byte("2")), padding)
		f, err := New(bytes.NewReader(content), Unknown)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(f); string(got) != "1,2" || err != nil {
			t.Errorf("with %d zeros: got %q, %v", zeros, got, err)
		}
		_, err = New(bytes.NewReader(append(content, "and then some other file"...)), Unknown)
		filetest.WantError(t, err, "damaged")
	}
}

func TestUnpackedSizeIsLimited(t *testing.T) {
	if _, err := io.ReadAll(&limited{r: strings.NewReader("12345"), left: 5}); err != nil {
		t.Error("at the limit:", err)
	}
	_, err := io.ReadAll(&limited{r: strings.NewReader("123456"), left: 5})
	filetest.WantError(t, err, "limit of 8 GiB")
}

func TestCancellingStopsReading(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	f, err := Open(ctx, filetest.Write(t, "long.csv", strings.Repeat("1,2\n", bufferSize)))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	cancel()
	if _, err := io.ReadAll(f); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestStem(t *testing.T) {
	for name, want := range map[string]string{"a.csv.gz": "a", "a.b.npy": "a.b", "images-ubyte.gz": "images-ubyte", ".csv": ".csv"} {
		if got := Stem(filepath.Join("data", name)); got != want {
			t.Errorf("Stem(%q) = %q, want %q", name, got, want)
		}
	}
}
