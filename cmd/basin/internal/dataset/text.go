package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// decoder turns the named encoding into UTF-8. Without a name, bad bytes pass, and stop only a value that is used.
func decoder(name string) (transform.Transformer, error) {
	switch strings.ToLower(name) {
	case "":
		return unicode.BOMOverride(transform.Nop), nil
	case "utf-32":
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewDecoder(), nil
	}
	for _, spelling := range []string{name, strings.ReplaceAll(name, "-", "")} {
		if encoding, err := htmlindex.Get(spelling); err == nil {
			return unicode.BOMOverride(encoding.NewDecoder()), nil
		}
	}
	return nil, fmt.Errorf("--encoding %s is not known: try utf-16le, windows-1252, shift_jis or gbk", quote(name))
}

type line struct {
	number int
	text   []byte
}

// lines gives a text's lines, less those of --drop-lines.
type lines struct {
	// ahead have been read from the scanner, and come next.
	ahead   []line
	scanner *bufio.Scanner // nil if there are no others
	dropped []span
	recode  func([]byte) []byte
	scanned int
	err     error
}

func newLines(file io.Reader, flags Flags) (*lines, error) {
	decode, err := decoder(flags.Encoding)
	if err != nil {
		return nil, err
	}
	l := &lines{scanner: bufio.NewScanner(transform.NewReader(file, decode)), recode: flags.Recode}
	l.scanner.Buffer(make([]byte, 64<<10), maxLineBytes)
	l.scanner.Split(splitLines)
	l.dropped, err = flags.droppedLines()
	return l, err
}

// splitLines is a bufio.SplitFunc for lines that end in LF, CRLF or CR.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	// By windows, the search for the line end that a file does not use costs no more than the line.
	const window = 512
	for start := 0; start < len(data); start += window {
		part, _, hasLF := bytes.Cut(data[start:min(start+window, len(data))], []byte("\n"))
		part, _, hasCR := bytes.Cut(part, []byte("\r"))
		switch end := start + len(part); {
		case hasCR && end+1 == len(data) && !atEOF:
			return 0, nil, nil
		case bytes.HasPrefix(data[end:], []byte("\r\n")):
			return end + 2, data[:end], nil
		case hasCR || hasLF:
			return end + 1, data[:end], nil
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// next gives a line that is valid until the next call. At the end, err says why if the end is an error.
func (l *lines) next() (line, bool) {
	if len(l.ahead) == 0 {
		return l.scan()
	}
	first := l.ahead[0]
	l.ahead[0], l.ahead = line{}, l.ahead[1:]
	return first, true
}

func (l *lines) scan() (line, bool) {
	for l.scanner != nil && l.err == nil {
		more := l.scanner.Scan()
		l.scanned++
		l.err = l.scanner.Err()
		if errors.Is(l.err, bufio.ErrTooLong) {
			l.err = fmt.Errorf("line %d is over the limit of %d MiB for a line", l.scanned, maxLineBytes>>20)
		}
		// A read error comes with the part of a line before it, which must not be parsed.
		if !more || l.err != nil {
			break
		}
		text := l.scanner.Bytes()
		if l.recode != nil {
			text = l.recode(text)
		}
		if !slices.ContainsFunc(l.dropped, func(s span) bool { return s.contains(l.scanned) }) {
			return line{l.scanned, text}, true
		}
	}
	return line{}, false
}

// readAhead reads about so many lines or bytes more, and a few lines however long they are.
// Blank lines and comments do not count as lines.
func (l *lines) readAhead(most, mostBytes int) {
	const fewest, overhead = 2 * fewestSampleRows, 64
	for n, size := 0, 0; n < most && (size < mostBytes || n < fewest) && size < 2*maxLineBytes; {
		next, ok := l.scan()
		if !ok {
			return
		}
		l.ahead = append(l.ahead, line{next.number, bytes.Clone(next.text)})
		size += len(next.text) + overhead
		if !isRemark(next.text) {
			n++
		}
	}
}

// isRemark holds for a line that is blank, or starts as a comment does.
func isRemark(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) == 0 || text[0] == '#' || text[0] == '%'
}

var wideText = regexp.MustCompile(`(?:[!-~]\x00{1,3}){3}`)

// checkIsText refuses a file whose first lines have more control characters than a table would.
// Zeros do not count, because fixed-width exports pad cells with them.
func (l *lines) checkIsText() error {
	controls, size := 0, 0
	for i, next := range l.ahead {
		if i < fewestSampleRows && wideText.Match(next.text[:min(len(next.text), 1000)]) {
			return refuse(fmt.Sprintf("line %d has a zero byte after each letter, so it is not UTF-8", next.number),
				flag("encoding", "utf-16le"), flag("encoding", "utf-16be"), flag("encoding", "utf-32"))
		}
		size += len(next.text)
		for _, b := range next.text {
			if 0 < b && b < '\t' || '\r' < b && b < 0x1a {
				controls++
			}
		}
	}
	if controls > 4+size/25 {
		return errors.New("this is a binary file of an unknown kind, not a table, .npy, .npz or IDX file")
	}
	return nil
}
