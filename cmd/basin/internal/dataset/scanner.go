package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// scanner splits delimited text into records. Beyond RFC 4180 it takes any line
// end, blanks around quotes and runs of blanks as a delimiter. It allocates
// nothing for a record.
type scanner struct {
	lines     *bufio.Scanner
	delimiter byte
	dropped   []span
	lastLine  int

	// The current record. Its cells are valid until the next call of scan.
	line    int
	cells   [][]byte
	comment bool // whether it starts as a comment does

	unquoted []byte // backs the cells of a record that has quotes
	err      error
}

func newScanner(r io.Reader, delimiter byte, dropped []span) *scanner {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	lines.Split(splitLines)
	return &scanner{lines: lines, delimiter: delimiter, dropped: dropped}
}

// splitLines is a bufio.SplitFunc for lines that end in LF, CRLF or CR.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	end := indexLineEnd(data)
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0, data[end] == '\r' && end+1 == len(data) && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	default:
		return end + 1, data[:end], nil
	}
}

// indexLineEnd searches by windows, so that looking for the line end that a file
// does not use costs no more than the line.
func indexLineEnd(data []byte) int {
	const window = 512
	for start := 0; start < len(data); start += window {
		part := data[start:min(start+window, len(data))]
		lf := bytes.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			return start + cr
		}
		if lf >= 0 {
			return start + lf
		}
	}
	return -1
}

func (s *scanner) nextLine() ([]byte, bool) {
	more := s.lines.Scan()
	// A read error comes with the part of a line before it, which must not be parsed.
	if s.err = s.lines.Err(); errors.Is(s.err, bufio.ErrTooLong) {
		s.err = fmt.Errorf("line %d is over the limit of %d MiB for a line", s.lastLine+1, maxLineBytes>>20)
	}
	s.lastLine++
	return s.lines.Bytes(), more && s.err == nil
}

// scan moves to the next record that is not blank. At the end, err says why if
// the end is an error.
func (s *scanner) scan() bool {
	for s.err == nil {
		text, ok := s.nextLine()
		if !ok {
			return false
		}
		s.line = s.lastLine
		if len(text) == 0 || slices.ContainsFunc(s.dropped, func(lines span) bool { return lines.contains(s.line) }) {
			continue
		}
		s.comment = text[0] == '#' || bytes.HasPrefix(text, []byte("```"))
		if s.split(text); s.delimiter == ' ' && len(s.cells) > 1 && string(s.cells[0]) == "#" {
			// The sign belongs to the first cell, as it does with any other delimiter.
			s.cells = slices.Replace(s.cells, 0, 2, append([]byte("# "), s.cells[1]...))
		}
		if s.err == nil && !allBlank(s.cells) {
			return true
		}
	}
	return false
}

func allBlank(cells [][]byte) bool {
	return !slices.ContainsFunc(cells, func(cell []byte) bool { return len(bytes.TrimFunc(cell, isBlank)) > 0 })
}

func (s *scanner) split(text []byte) {
	s.cells, s.unquoted = s.cells[:0], s.unquoted[:0]
	// A quoted cell may go on to the next line, which takes this line's memory.
	hasQuotes := bytes.IndexByte(text, '"') >= 0
	for more := true; more && s.err == nil; {
		text = s.trimLeft(text)
		if s.delimiter == ' ' && len(text) == 0 {
			return
		}
		var cell []byte
		switch {
		case !hasQuotes:
			cell, text, more = s.cut(text)
		case len(text) > 0 && text[0] == '"':
			cell, text, more = s.cutQuoted(text[1:])
		default:
			cell, text, more = s.cut(text)
			s.unquoted = append(s.unquoted, cell...)
			cell = s.unquoted[len(s.unquoted)-len(cell):]
		}
		// One more than the limit allows for a delimiter at the end of the line.
		if s.cells = append(s.cells, cell); len(s.cells) > maxColumns+1 {
			s.err = fmt.Errorf("line %d is %w", s.line, errTooWide)
		}
	}
}

func (s *scanner) trimLeft(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t' && s.delimiter != '\t') {
		text = text[1:]
	}
	return text
}

// cut divides text at its first delimiter, and reports whether it has one.
func (s *scanner) cut(text []byte) (cell, rest []byte, more bool) {
	for i, b := range text {
		if b == s.delimiter || b == '\t' && s.delimiter == ' ' {
			return text[:i], text[i+1:], true
		}
	}
	return text, nil, false
}

// cutQuoted is cut for text that follows an opening quote.
func (s *scanner) cutQuoted(text []byte) (cell, rest []byte, more bool) {
	start := len(s.unquoted)
	for {
		inside, after, closed := bytes.Cut(text, []byte(`"`))
		s.unquoted, text = append(s.unquoted, inside...), after
		switch {
		case !closed:
			var ok bool
			if text, ok = s.nextLine(); !ok || len(s.unquoted) > maxLineBytes {
				s.failQuote("a quote opens and never closes")
				return nil, nil, false
			}
			s.unquoted = append(s.unquoted, '\n')
		case len(text) > 0 && text[0] == '"':
			s.unquoted, text = append(s.unquoted, '"'), text[1:]
		default:
			tail, rest, more := s.cut(text)
			// Within a line, "Big" Joe is harmless. Across lines, a stray quote has eaten rows.
			if s.lastLine > s.line && !allBlank([][]byte{tail}) {
				s.failQuote(fmt.Sprintf("a quote opens and runs into a cell of line %d", s.lastLine))
			}
			s.unquoted = append(s.unquoted, tail...)
			return s.unquoted[start:], rest, more
		}
	}
}

func (s *scanner) failQuote(cause string) {
	if s.err == nil {
		s.err = fmt.Errorf("line %d, column %d: %s; correct it, or pass --drop-lines %d", s.line, len(s.cells)+1, cause, s.line)
	}
}
