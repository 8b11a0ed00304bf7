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
	*table
	dialect               dialect
	header                []string // nil if there is none
	headerLine, firstLine int
	// markIsShown says that a number has been seen that no other decimal mark allows.
	markIsShown bool
	// pointIsLikely says that, with nothing else to go by, 1.234 is under two.
	pointIsLikely bool

	// pieces store the rows, rowsEach in one, so that growing never copies them.
	pieces   [][]float64
	rowsEach int
	// held are rows that are summaries if no ordinary row follows them.
	held []heldRow
}

type heldRow struct {
	line  int
	word  string
	cells [][]byte
}

// readText reads delimited text, ARFF or LIBSVM.
func (t *table) readText(file io.Reader) error {
	rest, encoding, err := decodeText(file, t.how.Encoding)
	if err != nil {
		return err
	}
	start, err := readHead(rest)
	if err != nil {
		return err
	}
	if isBinary(start.text) {
		return errors.New("this is a binary file of a kind that basin does not know, not a table, .npy, .npz or IDX file")
	}
	d, err := start.dialect(t.how)
	if err != nil {
		return err
	}
	text := io.MultiReader(bytes.NewReader(start.text), rest)
	if start.isLIBSVM(d) {
		return t.readLIBSVM(text, d)
	}
	r := &textReader{table: t, dialect: d}
	if err := r.begin(start); err != nil {
		return err
	}
	if err := r.read(newScanner(text, r.dialect)); err != nil {
		return err
	}
	r.describe(encoding)
	return nil
}

// begin settles the dialect, the layout and the columns from the first records.
func (r *textReader) begin(start head) (err error) {
	if r.columns, err = start.arffColumns(&r.dialect); err != nil {
		return err
	}
	r.dialect = start.guess(r.dialect, r.how)
	sample, err := start.sample(r.dialect)
	if err != nil {
		return err
	}
	if !r.dialect.arff {
		r.columns = newColumns(tableWidth(sample))
		if err := r.findLayout(sample); err != nil {
			return err
		}
	}
	if len(r.columns) > maxColumns {
		return fmt.Errorf("the table is %w", errTooWide)
	}
	r.isText, r.named = true, r.dialect.arff || r.header != nil
	for j, name := range r.header {
		if r.columns[j].name = name; j == 0 { // numpy.savetxt writes its header as a comment
			r.columns[0].name = strings.TrimPrefix(name, "# ")
		}
	}
	if err := r.prepare(); err != nil {
		return err
	}
	sample = slices.DeleteFunc(sample, func(row record) bool { return row.line < r.firstLine || !row.fits(len(r.columns)) })
	for i, row := range sample {
		first := row.cells[slices.IndexFunc(row.cells, func(cell string) bool { return cell != "" })]
		sample[i].aside = row.comment || slices.Equal(row.cells[:len(r.columns)], r.header) ||
			i >= len(sample)-len(summaryWords) && slices.Contains(summaryWords, strings.ToLower(strings.TrimRight(first, ": ")))
	}
	r.judge(sample)
	return nil
}

func (r *textReader) read(s *scanner) error {
	const numbersEach = 1 << 15
	width := len(r.columns)
	r.rowsEach, s.keepEmpty = max(1, numbersEach/width), r.how.sink != nil
	r.row = func(i int, _ []float64) []float64 { return r.pieces[i/r.rowsEach][i%r.rowsEach*width:][:width] }
	var err error
	for err == nil && s.scan() {
		err = r.take(s)
	}
	if err = cmp.Or(r.faults.err(r.dialect, r.rows), err, s.err); err == nil && r.rows == 0 {
		return errNoRows
	}
	r.knowsUnits = true
	return err
}

func (r *textReader) take(s *scanner) error {
	noteLine := func(heading string) { r.notes.list(heading, fmt.Sprint("line ", s.line)) }
	switch {
	case s.line < r.firstLine:
		r.noteEncoding(bytes.Join(s.cells, []byte(" ")))
		return nil
	case s.comment && (!r.fits(s.cells) || r.isCommentedOut(s.cells[0])):
		noteLine("comments skipped")
		return nil
	case r.repeatsHeader(s.cells):
		noteLine("repeated headers skipped")
		return nil
	case s.lastLine > s.line: // stray quotes also make these
		noteLine("rows with a line break inside quotes")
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
	return len(cells) >= len(r.columns) && allBlank(cells[len(r.columns):])
}

// isCommentedOut tells a row behind a comment sign from one that starts with #N/A or #ff0000.
func (r *textReader) isCommentedOut(first []byte) bool {
	return bytes.HasPrefix(first, []byte("# ")) || bytes.HasPrefix(first, []byte("```")) ||
		r.columns[0].kind == numbers && !r.columns[0].missing.inNumbers(cleanCell(first))
}

// repeatsHeader finds the header of a second file that was appended to the first.
func (r *textReader) repeatsHeader(cells [][]byte) bool {
	if r.header == nil || len(cells) < len(r.header) {
		return false
	}
	hasWord := false
	for j, name := range r.header {
		if string(trimBlanks(cells[j])) != name {
			return false
		}
		hasWord = hasWord || name != "" && r.columns[j].kind == numbers && !parseWritten(name).isNumber()
	}
	return hasWord
}

// summaryWord gives the word with which a row announces a summary. A word that
// other rows also start with is a value.
func (r *textReader) summaryWord(cells [][]byte) string {
	j := slices.IndexFunc(cells, func(cell []byte) bool { return len(cell) > 0 })
	if j < 0 || j >= len(r.columns) || cells[j][0] <= '9' || r.dialect.arff {
		return ""
	}
	if _, seen := r.columns[j].spellings[string(cells[j])]; seen {
		return ""
	}
	first := bytes.TrimRight(cells[j], ": ")
	for _, word := range summaryWords {
		if bytes.EqualFold(first, []byte(word)) && r.columns[j].categories.place(string(first)) == unknown &&
			!slices.ContainsFunc(r.held, func(h heldRow) bool { return h.word == word }) {
			return word
		}
	}
	return ""
}

func (r *textReader) addRow(line int, cells [][]byte) error {
	if !r.fits(cells) {
		return r.reject(&fault{cause: fmt.Sprintf("line %d has %s where the table has %d", line, count(len(cells), "cell"), len(r.columns)), isMisfit: true}, line)
	}
	place := r.rows
	if r.how.sink != nil {
		place = 0 // each row takes the place of the last
	}
	if place == len(r.pieces)*r.rowsEach {
		r.pieces = append(r.pieces, make([]float64, r.rowsEach*len(r.columns)))
	}
	row := r.row(place, nil)
	if found := r.readRow(row, cells, line); found != nil {
		return r.reject(found, line)
	}
	return r.accept(row, line)
}

// describe notes how the text was read.
func (r *textReader) describe(encoding string) {
	facts := []string{"no header"}
	if r.header != nil {
		facts[0] = fmt.Sprint("header on line ", r.headerLine)
	} else if r.dialect.arff {
		facts[0] = "ARFF"
	}
	if r.rowNames {
		facts = append(facts, "with no cell over the rows' names")
	}
	if name, ok := delimiterNames[r.dialect.delimiter]; ok {
		facts = append(facts, name+"-separated")
	}
	if r.mark != undecided {
		facts = append(facts, "decimal "+r.mark.String())
	}
	if encoding != "" {
		facts = append(facts, encoding)
	}
	r.noteShape(strings.Join(facts, ", "))
	for _, held := range r.held {
		r.notes.list("skipped as a summary under the rows", fmt.Sprintf("line %d (%s)", held.line, held.word))
	}
	for _, c := range r.columns {
		if c.kind == numbers && c.Unit != "" {
			r.notes.list("read as numbers without their unit", fmt.Sprintf("%s in %v", quote(c.Unit), c))
		}
	}
}
