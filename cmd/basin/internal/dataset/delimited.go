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
	how      reading
	dialect  dialect
	layout   layout
	encoding string

	table  *table
	cells  *cellReader
	rows   *blocks
	row    []float64 // the one being read
	faults faults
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

// readText reads delimited text, ARFF or LIBSVM.
func readText(r io.Reader, how reading) (*table, error) {
	rest, encoding, err := decodeText(r, how.Encoding)
	if err != nil {
		return nil, err
	}
	start, err := readHead(rest)
	if err != nil {
		return nil, err
	}
	if isBinary(start.text) {
		return nil, errors.New("this is a binary file of a kind that basin does not know, not a table, .npy, .npz or IDX file")
	}
	d, err := start.dialect(how)
	if err != nil {
		return nil, err
	}
	text := io.MultiReader(bytes.NewReader(start.text), rest)
	if start.isLIBSVM(d, how) {
		return readLIBSVM(text, d, how)
	}
	reader := &textReader{how: how, dialect: d, encoding: encoding}
	sample, err := reader.findColumns(start)
	if err != nil {
		return nil, err
	}
	if err := reader.judge(sample); err != nil {
		return nil, err
	}
	if err := reader.read(newScanner(text, reader.dialect)); err != nil {
		return nil, err
	}
	reader.describe()
	return reader.table, nil
}

// findColumns settles the dialect, the layout and the columns' names, and gives the first records.
func (r *textReader) findColumns(start head) ([]record, error) {
	columns, declarations, err := start.arffColumns(r.dialect)
	if err != nil {
		return nil, err
	}
	if columns != nil {
		r.dialect.arff, r.dialect.escapes, r.dialect.dropped = true, true, append(r.dialect.dropped, span{1, declarations})
	}
	r.dialect = start.guess(r.dialect, r.how)
	sample, err := start.sample(r.dialect)
	if err != nil {
		return nil, err
	}
	if columns == nil {
		columns = newColumns(tableWidth(sample))
		if r.layout, err = findLayout(sample, len(columns), r.dialect, r.how); err != nil {
			return nil, err
		}
	}
	if len(columns) > maxColumns {
		return nil, fmt.Errorf("the table is %w", errTooWide)
	}
	r.table = &table{isText: true, hasLines: true, named: r.dialect.arff, unitsRow: r.layout.hasUnits, columns: columns}
	if r.layout.header != nil {
		r.table.named, r.header = true, r.layout.header.cells[:len(columns)]
		for j, c := range columns {
			c.name = r.header[j]
		}
		// numpy.savetxt writes its header as a comment.
		columns[0].name = strings.TrimPrefix(r.header[0], "# ")
	}
	return sample, nil
}

// judge settles the columns' kinds.
func (r *textReader) judge(sample []record) error {
	t := r.table
	if err := r.how.prepare(t); err != nil {
		return err
	}
	if r.how.sink != nil {
		if err := r.how.sink.begin(t); err != nil {
			return err
		}
	}
	sample = slices.DeleteFunc(sample, func(row record) bool { return row.line < r.layout.firstLine || !row.fits(len(t.columns)) })
	for i, row := range sample {
		first := row.cells[slices.IndexFunc(row.cells, func(cell string) bool { return cell != "" })]
		sample[i].aside = row.comment || slices.Equal(row.cells[:len(t.columns)], r.header) ||
			i >= len(sample)-len(summaryWords) && slices.Contains(summaryWords, strings.ToLower(strings.TrimRight(first, ": ")))
	}
	r.cells = newCellReader(t.columns, r.how)
	r.cells.judge(sample, r.dialect.delimiter)
	r.rows, r.row = newBlocks(len(t.columns)), make([]float64, len(t.columns))
	t.readRow = func(dst []float64, row int) { copy(dst, r.rows.row(row)) }
	return nil
}

func (r *textReader) read(s *scanner) error {
	s.keepEmpty = r.how.sink != nil
	var err error
	for err == nil && s.scan() {
		if s.line >= r.layout.firstLine {
			err = r.take(s)
		}
	}
	if err := cmp.Or(r.faults.err(r.dialect, r.table.rows), err, s.err); err != nil {
		return err
	}
	for _, c := range r.table.columns {
		c.unitIsKnown = true
	}
	if r.table.mark = r.cells.mark; r.table.rows == 0 {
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
		r.table.columns[0].kind == numbers && !r.cells.states[0].missing.inNumbers(cleanCell(first))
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
	if j < 0 || r.dialect.arff {
		return ""
	}
	first := bytes.TrimRight(cells[j], ": ")
	if len(first) < len("sum") || first[0] <= '9' || j >= len(r.table.columns) || r.cells.isValue(j, cells[j]) {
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
	width, fits := len(r.table.columns), r.fits(cells)
	var err error
	if fits {
		err = r.cells.readRow(r.row, cells, line)
	} else {
		err = &fault{cause: fmt.Sprintf("line %d has %s where the table has %d", line, count(len(cells), "cell"), width)}
	}
	found, isFault := errors.AsType[*fault](err)
	switch {
	case err != nil && !isFault:
		return err
	case r.how.sink != nil:
		r.table.rows++
		return r.how.sink.row(r.row, line, err)
	case isFault:
		r.faults.add(found, span{line, line}, !fits)
		return nil
	case r.table.rows >= maxNumbers/width:
		return fmt.Errorf("at line %d the table is %w", line, errTooLarge)
	}
	copy(r.rows.add(), r.row)
	r.table.rows++
	return nil
}

// describe notes how the text was read.
func (r *textReader) describe() {
	t, delimiter, encoding, where := r.table, r.dialect.delimiter, r.encoding, r.layout
	facts := []string{"no header"}
	if where.header != nil {
		facts[0] = fmt.Sprint("header on line ", where.header.line)
	} else if r.dialect.arff {
		facts[0] = "ARFF"
	}
	if where.rowNames {
		facts = append(facts, "with no cell over the rows' names")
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
	t.noteShape(strings.Join(facts, ", "))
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
