package dataset

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"unicode/utf8"
)

// The layout of a table and the kinds of its columns are judged from its start.
const (
	sampleRecords = 1000
	sampleCells   = 20_000
	// A wide table gives more cells than that, to reach past any title and header.
	minRecords  = 12
	sampleBytes = 256 << 10
)

// delimiters are tried in this order, and the first wins a tie: with decimal
// commas, a comma also splits every row evenly.
var delimiters = []byte{'\t', ';', '|', ','}

// noDelimiter reads each line as one cell: no line holds it.
const noDelimiter = '\n'

var delimiterNames = map[byte]string{'\t': "tab", ';': "semicolon", '|': "pipe", ',': "comma", ' ': "space"}

// excelDelimiterLine is a first line that tells Excel the delimiter.
var excelDelimiterLine = regexp.MustCompile(`(?i)^"?sep=([[:punct:]\t])"?[,;]*(?:\r|\n)`)

// head is the start of a table's text.
type head struct {
	text    []byte
	isWhole bool
}

// readHead reads enough of r to judge the table by.
func readHead(r io.Reader) (head, error) {
	var text bytes.Buffer
	for lineEnds := 0; lineEnds < 2*minRecords && text.Len() < 2*maxLineBytes; {
		start := text.Len()
		if _, err := io.CopyN(&text, r, sampleBytes); errors.Is(err, io.EOF) {
			return head{bytes.TrimPrefix(text.Bytes(), []byte(byteOrderMark)), true}, nil
		} else if err != nil {
			return head{}, err
		}
		lineEnds += bytes.Count(text.Bytes()[start:], []byte("\n")) + bytes.Count(text.Bytes()[start:], []byte("\r"))
	}
	return head{bytes.TrimPrefix(text.Bytes(), []byte(byteOrderMark)), false}, nil
}

// scan visits the first records that the head holds whole.
func (h head) scan(delimiter byte, dropped []span, visit func(*scanner)) error {
	text := h.text
	if end := bytes.LastIndexAny(text, "\r\n"); end >= 0 && !h.isWhole {
		text = text[:end]
	}
	s := newScanner(bytes.NewReader(text), delimiter, dropped)
	for records, cells := 0, 0; records < sampleRecords && (cells < sampleCells || records < minRecords) && s.scan(); records++ {
		visit(s)
		cells += len(s.cells)
	}
	return s.err
}

// guessDelimiter picks the delimiter that splits the records most evenly. Blanks
// serve only if nothing else does.
func (h head) guessDelimiter(dropped []span, phrases bool) byte {
	best, bestShare := byte(0), 0.0
	for _, delimiter := range delimiters {
		if share := h.evenShare(delimiter, dropped); share > bestShare {
			best, bestShare = delimiter, share
		}
	}
	switch {
	case best != 0:
		return best
	case !phrases && h.evenShare(' ', dropped) > 0:
		return ' '
	default:
		return noDelimiter
	}
}

// evenShare is the share of the records that a delimiter splits into the usual
// number of cells, or 0 if it usually splits nothing.
func (h head) evenShare(delimiter byte, dropped []span) float64 {
	var widths []int
	err := h.scan(delimiter, dropped, func(s *scanner) {
		switch first := s.cells[0]; {
		case s.comment:
		case delimiter == '\t' && (bytes.HasSuffix(first, []byte(",")) || bytes.HasSuffix(first, []byte(";"))):
			widths = append(widths, 1) // the tab only pads the real delimiter
		default:
			widths = append(widths, len(s.cells))
		}
	})
	if errors.Is(err, errTooWide) {
		return 1 // so that the limit is what gets reported
	}
	if width, n := commonest(widths); width > 1 {
		return float64(n) / float64(len(widths))
	}
	return 0
}

// commonest gives the most frequent width and its count. The wider wins a tie.
func commonest(widths []int) (width, n int) {
	counts := map[int]int{}
	for _, w := range widths {
		if counts[w]++; counts[w] > n || counts[w] == n && w > width {
			width, n = w, counts[w]
		}
	}
	return width, n
}

// record is a record of the sample, with its cells cleaned and parsed.
type record struct {
	line    int
	comment bool
	latin1  bool // whether a cell was not UTF-8
	cells   []string
	numbers []written
}

// sample gives the first records. An error later in the head is left for the
// full reading to meet in its turn.
func (h head) sample(delimiter byte, dropped []span) ([]record, error) {
	var records []record
	err := h.scan(delimiter, dropped, func(s *scanner) {
		r := record{line: s.line, comment: s.comment}
		for _, raw := range s.cells {
			cell := cleanCell(raw)
			r.latin1 = r.latin1 || !utf8.Valid(raw)
			r.cells, r.numbers = append(r.cells, cell), append(r.numbers, parseWritten(cell))
		}
		records = append(records, r)
	})
	switch {
	case err != nil && (h.isWhole || len(records) < 2):
		return nil, err
	case !slices.ContainsFunc(records, func(r record) bool { return !r.comment }):
		return nil, errNoRows
	}
	return records, nil
}

// filled counts the cells that are not empty.
func (r record) filled() (n int) {
	for _, cell := range r.cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// used is the number of cells without the empty ones at the end.
func (r record) used() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

func (r record) fits(width int) bool { return r.used() <= width && width <= len(r.cells) }

// tableWidth is the usual number of cells, less any that a final delimiter adds.
func tableWidth(records []record) int {
	var widths []int
	for _, r := range records {
		if !r.comment {
			widths = append(widths, len(r.cells))
		}
	}
	usual, _ := commonest(widths)
	width := 1
	for _, r := range records {
		if len(r.cells) == usual {
			width = max(width, r.used())
		}
	}
	return width
}
