package dataset

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// The layout of a table and the kinds of its columns are judged from its start.
const (
	sampleRecords = 1000
	sampleCells   = 20_000
	// A wide table gives more cells than that, to reach past any title and header.
	minRecords  = 12
	sampleBytes = 256 << 10
)

// head is the start of a table's text.
type head struct {
	text    []byte
	isWhole bool
}

// readHead reads enough of r to judge the table by.
func readHead(r io.Reader) (head, error) {
	var text bytes.Buffer
	var h head
	for lineEnds := 0; !h.isWhole && (lineEnds < 2*minRecords || lacksARFFRows(h.text)) && text.Len() < 2*maxLineBytes; {
		_, err := io.CopyN(&text, r, sampleBytes)
		if err != nil && !errors.Is(err, io.EOF) {
			return head{}, err
		}
		h = head{bytes.TrimPrefix(text.Bytes(), []byte(byteOrderMark)), err != nil}
		lineEnds = bytes.Count(h.text, []byte("\n")) + bytes.Count(h.text, []byte("\r"))
	}
	return h, nil
}

// scan visits the first records that the head holds whole.
func (h head) scan(d dialect, visit func(*scanner)) error {
	text := h.text
	if end := bytes.LastIndexAny(text, "\r\n"); end >= 0 && !h.isWhole {
		text = text[:end]
	}
	s := newScanner(bytes.NewReader(text), d)
	for records, cells := 0, 0; records < sampleRecords && (cells < sampleCells || records < minRecords) && s.scan(); records++ {
		visit(s)
		cells += len(s.cells)
	}
	return s.err
}

// record is a record of the sample, with its cells cleaned and parsed.
type record struct {
	line    int
	comment bool
	aside   bool // whether it may be a comment, a summary or the header again
	cells   []string
	numbers []written
}

// sample gives the first records. An error later in the head is left for the
// full reading to meet in its turn.
func (h head) sample(d dialect) ([]record, error) {
	var records []record
	err := h.scan(d, func(s *scanner) {
		r := record{line: s.line, comment: s.comment, cells: cleanCells(s.cells)}
		for _, cell := range r.cells {
			r.numbers = append(r.numbers, parseWritten(cell))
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
