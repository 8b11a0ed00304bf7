package dataset

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// summaryWords start the rows that spreadsheets put under a table.
var summaryWords = []string{"total", "totals", "grand total", "sum", "average", "mean", "summe", "gesamt", "totale", "totaal"}

// textReader reads delimited text into a table, in one pass.
type textReader struct {
	table  *table
	cells  *cellReader
	rows   *blocks
	header []string // nil if there is none
	// held are rows that are summaries if no ordinary row follows them.
	held []heldRow
	// The lines left out within the rows.
	comments, repeatedHeaders lineList
	// multiline are rows with a line break in quotes, which stray quotes also make.
	multiline lineList
}

type heldRow struct {
	line  int
	word  string
	cells [][]byte
}

// readDelimited reads a table. With like, its columns take their kinds from that table's.
func readDelimited(r io.Reader, flags Flags, like *table) (*table, error) {
	text, encoding, err := decodeText(r, flags.Encoding)
	if err != nil {
		return nil, err
	}
	start, err := readHead(text)
	if err != nil {
		return nil, err
	}
	if isBinary(start.text) {
		return nil, errors.New("this is a binary file of a kind that basin does not know, not a table, .npy, .npz or IDX file")
	}
	delimiter, dropped, err := start.dialect(flags)
	if err != nil {
		return nil, err
	}
	sample, err := start.sample(delimiter, dropped)
	if err != nil {
		return nil, err
	}
	width := tableWidth(sample)
	where, err := findLayout(sample, width, flags)
	if err != nil {
		return nil, err
	}
	reader, err := newTextReader(width, where, flags, like)
	if err != nil {
		return nil, err
	}
	reader.cells.judge(slices.DeleteFunc(sample, func(r record) bool {
		return r.line < where.firstLine || !r.fits(width)
	}), delimiter)
	if err := reader.read(newScanner(io.MultiReader(bytes.NewReader(start.text), text), delimiter, dropped), where.firstLine); err != nil {
		return nil, err
	}
	reader.describe(delimiter, encoding, where)
	return reader.table, nil
}

// dialect gives the delimiter and the lines to leave out.
func (h head) dialect(flags Flags) (delimiter byte, dropped []span, err error) {
	if delimiter, err = flags.delimiter(); err != nil {
		return 0, nil, err
	}
	if dropped, err = flags.droppedLines(); err != nil {
		return 0, nil, err
	}
	if declared := excelDelimiterLine.FindSubmatch(h.text); declared != nil {
		delimiter, dropped = cmp.Or(delimiter, declared[1][0]), append(dropped, span{1, 1})
	}
	if delimiter == 0 {
		delimiter = h.guessDelimiter(dropped, flags.phrases)
	}
	return delimiter, dropped, nil
}

func newTextReader(width int, where layout, flags Flags, like *table) (*textReader, error) {
	if width > maxColumns {
		return nil, fmt.Errorf("the table is %w", errTooWide)
	}
	r := &textReader{rows: newBlocks(width)}
	r.table = &table{isText: true, named: where.header != nil, columns: newColumns(width)}
	r.table.readRow = func(dst []float64, row int) { copy(dst, r.rows.row(row)) }
	if where.header != nil {
		r.header = where.header.cells[:width]
		for j, c := range r.table.columns {
			c.name = r.header[j]
		}
		// numpy.savetxt writes its header as a comment.
		if name, ok := strings.CutPrefix(r.header[0], "# "); ok {
			r.table.columns[0].name = name
		}
	}
	r.cells = newCellReader(r.table.columns, flags)
	if like == nil {
		return r, applyColumnFlags(r.table.columns, flags)
	}
	r.cells.fallback = like.mark
	copyKinds(r.table, like)
	return r, nil
}

func (r *textReader) read(s *scanner, firstLine int) error {
	for s.scan() {
		if s.line < firstLine {
			continue
		}
		if err := r.take(s); err != nil {
			return err
		}
	}
	if s.err != nil {
		return s.err
	}
	if r.table.rows, r.table.mark = r.rows.rows, r.cells.mark; r.table.rows == 0 {
		return errNoRows
	}
	return nil
}

func (r *textReader) take(s *scanner) error {
	if s.comment && (!r.fits(s.cells) || r.isCommentedOut(s.cells[0])) {
		r.comments.add(s.line)
		return nil
	}
	if r.repeatsHeader(s.cells) {
		r.repeatedHeaders.add(s.line)
		return nil
	}
	if s.lastLine > s.line {
		r.multiline.add(s.line)
	}
	if word := r.summaryWord(s.cells); word != "" {
		held := heldRow{line: s.line, word: word}
		for _, cell := range s.cells {
			held.cells = append(held.cells, bytes.Clone(cell))
		}
		r.held = append(r.held, held)
		return nil
	}
	for _, held := range r.held {
		if err := r.addRow(held.line, held.cells); err != nil {
			return err
		}
	}
	r.held = nil
	return r.addRow(s.line, s.cells)
}

func (r *textReader) fits(cells [][]byte) bool {
	width := len(r.table.columns)
	return len(cells) >= width && allBlank(cells[width:])
}

// isCommentedOut tells a row behind a comment sign from one that starts with #N/A or #ff0000.
func (r *textReader) isCommentedOut(first []byte) bool {
	return bytes.HasPrefix(first, []byte("# ")) || bytes.HasPrefix(first, []byte("```")) ||
		r.table.columns[0].kind == numbers && !r.cells.missing.inNumbers(cleanCell(first))
}

// repeatsHeader finds the header of a second file that was appended to the first.
func (r *textReader) repeatsHeader(cells [][]byte) bool {
	if r.header == nil || len(cells) < len(r.header) {
		return false
	}
	hasWord := false
	for j, name := range r.header {
		if string(bytes.TrimFunc(cells[j], isBlank)) != name {
			return false
		}
		hasWord = hasWord || name != "" && r.table.columns[j].kind == numbers && !parseWritten(name).isNumber()
	}
	return hasWord
}

// summaryWord gives the word with which a row announces a summary. A word that
// other rows also start with is a value.
func (r *textReader) summaryWord(cells [][]byte) string {
	j := slices.IndexFunc(cells, func(cell []byte) bool { return len(cell) > 0 })
	first := bytes.TrimRight(cells[j], ": ")
	if len(first) < len("sum") || first[0] <= '9' || j >= len(r.table.columns) || r.cells.hasSeen(j, cells[j]) {
		return ""
	}
	for _, word := range summaryWords {
		if bytes.EqualFold(first, []byte(word)) && !slices.ContainsFunc(r.held, func(h heldRow) bool { return h.word == word }) {
			return word
		}
	}
	return ""
}

func (r *textReader) addRow(line int, cells [][]byte) error {
	width := len(r.table.columns)
	if !r.fits(cells) {
		return fmt.Errorf("line %d has %s where the table has %d: correct it, or pass --drop-lines %d",
			line, count(len(cells), "cell"), width, line)
	}
	if r.rows.rows >= maxNumbers/width {
		return fmt.Errorf("at line %d the table is %w", line, errTooLarge)
	}
	return r.cells.readRow(r.rows.add(), cells, line)
}

// describe notes how the text was read.
func (r *textReader) describe(delimiter byte, encoding string, where layout) {
	t := r.table
	facts := []string{"no header"}
	if where.header != nil {
		facts[0] = fmt.Sprint("header on line ", where.header.line)
	}
	if name, ok := delimiterNames[delimiter]; ok {
		facts = append(facts, name+"-separated")
	}
	if t.mark != undecided {
		facts = append(facts, "decimal "+t.mark.String())
	}
	if encoding != "" {
		facts = append(facts, encoding)
	}
	t.notes.add(fmt.Sprintf("read %s of %s (%s)", count(t.rows, "row"), count(len(t.columns), "column"), strings.Join(facts, ", ")))
	if encoding == "" && (r.cells.sawLatin1 || where.header != nil && where.header.latin1) {
		t.notes.add("text that is not UTF-8 was read as Latin-1; --encoding names another")
	}
	var above, summaries []string
	for _, skipped := range where.skipped {
		above = append(above, fmt.Sprintf("line %d (%s)", skipped.line, quote(strings.TrimSpace(strings.Join(skipped.cells, " ")))))
	}
	for _, held := range r.held {
		summaries = append(summaries, fmt.Sprintf("line %d (%s)", held.line, held.word))
	}
	t.notes.addList("skipped above the rows", above)
	t.notes.addList("skipped as a summary under the rows", summaries)
	r.comments.note(&t.notes, "comments skipped")
	r.repeatedHeaders.note(&t.notes, "repeated headers skipped")
	r.multiline.note(&t.notes, "rows with a line break inside quotes")
	r.cells.describe(&t.notes)
}

// lineList counts lines and remembers the first.
type lineList struct{ n, first int }

func (l *lineList) add(line int) {
	if l.n++; l.n == 1 {
		l.first = line
	}
}

func (l lineList) note(to *notes, heading string) {
	if l.n > 0 {
		to.add(fmt.Sprintf("%s: %d, the first on line %d", heading, l.n, l.first))
	}
}
