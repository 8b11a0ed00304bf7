package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	utf16 "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

const byteOrderMark = "\ufeff"

// namedEncoding is nil for no name.
func namedEncoding(name string) (encoding.Encoding, error) {
	if name == "" {
		return nil, nil
	}
	for _, spelling := range []string{name, strings.ReplaceAll(name, "-", "")} {
		if enc, err := htmlindex.Get(spelling); err == nil {
			return enc, nil
		}
	}
	return nil, fmt.Errorf("--encoding %s is not known: try utf-8, utf-16le, latin1, windows-1251, shift_jis or gbk", quote(name))
}

// decodeText converts r to UTF-8 if its encoding is named or shows in its first
// bytes, and gives the encoding's name. Any other text passes unchanged, and
// cleanCell reads the cells that are not UTF-8 as Latin-1.
func decodeText(r io.Reader, name string) (io.Reader, string, error) {
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(buffered.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, "", err
	}
	enc, seen := wideEncoding(head)
	if enc != nil {
		name = seen
	} else if enc, err = namedEncoding(name); err != nil {
		return nil, "", err
	}
	if enc == nil {
		return buffered, "", nil
	}
	return enc.NewDecoder().Reader(buffered), name, nil
}

// wideEncoding recognises UTF-16 and UTF-32 by a byte-order mark, and UTF-16
// without one by the zero in every other byte of digits and delimiters.
func wideEncoding(head []byte) (encoding.Encoding, string) {
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	mostlyAt := func(parity int) bool { return zeros[parity] > len(head)/6 && zeros[1-parity] <= zeros[parity]/16 }
	startsWith := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	switch {
	case startsWith("\xff\xfe\x00\x00"), startsWith("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM), "UTF-32"
	case startsWith("\xff\xfe"), mostlyAt(1):
		return utf16.UTF16(utf16.LittleEndian, utf16.UseBOM), "UTF-16"
	case startsWith("\xfe\xff"), mostlyAt(0):
		return utf16.UTF16(utf16.BigEndian, utf16.UseBOM), "UTF-16"
	}
	return nil, ""
}

// isBinary reports whether text holds more control characters than a table would.
// Zeros count only by the run, because fixed-width exports pad cells with them.
func isBinary(text []byte) bool {
	controls := 0
	for i, b := range text {
		if b < '\t' && (i == 0 || b != 0 || text[i-1] != 0) || b > '\r' && b < 0x1a {
			controls++
		}
	}
	return controls > 4+len(text)/20 && bytes.ContainsAny(text, "\x01\x02\x03\x04\x05\x06\x07\x08")
}

// cleanCell gives a cell as composed UTF-8, without the blanks around it.
func cleanCell(raw []byte) string {
	if !utf8.Valid(raw) {
		// Windows-1252 is Latin-1 with more punctuation, and is what Excel means by it.
		raw, _ = charmap.Windows1252.NewDecoder().Bytes(raw) // every byte decodes
	}
	return norm.NFC.String(string(trimBlanks(raw)))
}

func cleanCells(raw [][]byte) []string {
	cells := make([]string, len(raw))
	for j, cell := range raw {
		cells[j] = cleanCell(cell)
	}
	return cells
}

func trimBlanks(cell []byte) []byte {
	if isPlain := func(b byte) bool { return ' ' < b && b < utf8.RuneSelf }; len(cell) > 0 && isPlain(cell[0]) && isPlain(cell[len(cell)-1]) {
		return cell // as nearly every row's first cell is
	}
	return bytes.TrimFunc(cell, isBlank)
}

func isBlank(r rune) bool {
	const endOfDOSFile, zeroWidthSpace = 0x1a, 0x200b
	return unicode.IsSpace(r) || r == 0 || r == endOfDOSFile || r == zeroWidthSpace || r == 0xfeff
}

// fold removes what typing varies: letter case, character width and runs of blanks.
func fold(text string) string {
	return strings.Join(strings.Fields(cases.Fold().String(width.Fold.String(text))), " ")
}

// valueKey is equal for spellings of one category. A single letter keeps its
// case, which in codes and in handwriting data tells categories apart.
func valueKey(value string) string {
	if utf8.RuneCountInString(value) == 1 {
		return width.Fold.String(value)
	}
	return strings.TrimSuffix(fold(value), ".")
}

// casedKey is equal for the spellings of a valueKey that have the same letter case.
func casedKey(value string) string {
	return strings.TrimSuffix(strings.Join(strings.Fields(width.Fold.String(value)), " "), ".")
}

// nameKey is equal for spellings of one column name: bill_length and Bill Length.
func nameKey(name string) string {
	return wordBreaks.Replace(fold(norm.NFC.String(name)))
}

var wordBreaks = strings.NewReplacer(" ", "", "_", "", "-", "", "#", "")
