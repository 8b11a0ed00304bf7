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
	dialect
	// keepEmpty makes a record of a line that has delimiters or quotes, but nothing in its cells.
	keepEmpty bool
	lines     *bufio.Scanner
	lastLine  int

	// The current record. Its cells are valid until the next call of scan.
	line       int
	cells      [][]byte
	comment    bool // whether it starts as a comment does
	strayQuote bool // whether it has a quote that encloses no whole cell

	unquoted []byte // backs the cells of a record that has quotes
	err      error
}

func newScanner(r io.Reader, d dialect) *scanner {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	lines.Split(splitLines)
	return &scanner{lines: lines, dialect: d}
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
		if len(text) == 0 || s.drops(s.line) || s.arff && bytes.HasPrefix(s.trimLeft(text), []byte("%")) {
			continue
		}
		s.comment = !s.arff && (text[0] == '#' || bytes.HasPrefix(text, []byte("```")))
		isKept := s.keepEmpty && (!allBlank([][]byte{text}) || s.delimiter == '\t' && text[0] == '\t')
		if s.split(text); s.delimiter == blanks && len(s.cells) > 1 && string(s.cells[0]) == "#" {
			// The sign belongs to the first cell, as it does with any other delimiter.
			s.cells = slices.Replace(s.cells, 0, 2, append([]byte("# "), s.cells[1]...))
		}
		if s.err == nil && (isKept || !allBlank(s.cells)) {
			return true
		}
	}
	return false
}

func allBlank(cells [][]byte) bool {
	return !slices.ContainsFunc(cells, func(cell []byte) bool { return len(trimBlanks(cell)) > 0 })
}

func (s *scanner) split(text []byte) {
	s.cells, s.unquoted, s.strayQuote = s.cells[:0], s.unquoted[:0], false
	// A quoted cell may go on to the next line, which takes this line's memory.
	hasQuotes := bytes.IndexByte(text, '"') >= 0 || s.arff
	if !hasQuotes && s.delimiter != blanks && len(text) <= maxColumns {
		s.splitPlain(text)
		return
	}
	for more := true; more && s.err == nil; {
		text = s.trimLeft(text)
		if s.delimiter == blanks && len(text) == 0 {
			return
		}
		var cell []byte
		if len(text) > 0 && (text[0] == '"' || text[0] == '\'' && s.arff) {
			cell, text, more = s.cutQuoted(text[1:], text[0])
		} else if cell, text, more = s.cut(text); hasQuotes {
			if s.arff {
				before, _, hasComment := bytes.Cut(cell, []byte(" %"))
				cell, more = before, more && !hasComment
			}
			s.unquoted = append(s.unquoted, cell...)
			cell, s.strayQuote = s.unquoted[len(s.unquoted)-len(cell):], s.strayQuote || slices.Contains(cell, '"')
		}
		// One more than the limit allows for a delimiter at the end of the line.
		if s.cells = append(s.cells, cell); len(s.cells) > maxColumns+1 {
			s.err = fmt.Errorf("line %d is %w", s.line, errTooWide)
		}
	}
}

// splitPlain is split for the lines of most large files, in less time.
func (s *scanner) splitPlain(text []byte) {
	cells, start, delimiter := s.cells, 0, s.delimiter
	for i, b := range text {
		if b == delimiter {
			cells, start = append(cells, s.trimLeft(text[start:i])), i+1
		}
	}
	cells = append(cells, s.trimLeft(text[start:]))
	s.cells = cells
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
		if b == s.delimiter || b == '\t' && s.delimiter == blanks {
			return text[:i], text[i+1:], true
		}
	}
	return text, nil, false
}

// cutQuoted is cut for text that follows an opening quote.
func (s *scanner) cutQuoted(text []byte, mark byte) (cell, rest []byte, more bool) {
	start := len(s.unquoted)
	for {
		inside, after, closed := bytes.Cut(text, []byte{mark})
		s.unquoted, text = append(s.unquoted, inside...), after
		switch {
		case !closed:
			var ok bool
			if text, ok = s.nextLine(); !ok || len(s.unquoted) > maxLineBytes {
				s.failQuote("a quote opens and never closes")
				return nil, nil, false
			}
			s.unquoted = append(s.unquoted, '\n')
		case s.escapes && (len(inside)-len(bytes.TrimRight(inside, `\`)))%2 == 1:
			s.unquoted[len(s.unquoted)-1] = mark
		case len(text) > 0 && text[0] == mark:
			s.unquoted, text = append(s.unquoted, mark), text[1:]
		default:
			tail, rest, more := s.cut(text)
			if s.arff && bytes.HasPrefix(s.trimLeft(tail), []byte("%")) {
				return s.unquoted[start:], nil, false
			}
			// Within a line, "Big" Joe is harmless. Across lines, a stray quote has eaten rows.
			isStray := !allBlank([][]byte{tail})
			if s.strayQuote = s.strayQuote || isStray; isStray && s.lastLine > s.line {
				s.failQuote(fmt.Sprintf("a quote opens and runs into a cell of line %d", s.lastLine))
			}
			s.unquoted = append(s.unquoted, tail...)
			return s.unquoted[start:], rest, more
		}
	}
}

func (s *scanner) failQuote(cause string) {
	if s.err == nil {
		s.err = advise(fmt.Sprintf("line %d, column %d: %s", s.line, len(s.cells)+1, cause), s.dropping(span{s.line, s.line})...)
	}
}
