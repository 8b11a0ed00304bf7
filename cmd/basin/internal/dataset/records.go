package dataset

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// noDelimiter reads each line as one cell: it is not a character, so no text holds it.
	noDelimiter = '\uffff'
	// blanks is any run of spaces and tabs.
	blanks = ' '
)

// record is the cells of a line, or of several if a quote spans them. A blank line has none.
type record struct {
	line  int
	cells []string
	// isComment says that it starts with "# ", which is cut off, or with a code fence.
	isComment bool
	// isLoose says that its quotes are not those of RFC 4180.
	isLoose, spansLines bool
}

// mayBeComment also holds for #N/A and #ff0000.
func (r record) mayBeComment() bool {
	return r.isComment || len(r.cells) > 0 && strings.HasPrefix(r.cells[0], "#")
}

func isFilled(cell string) bool { return trimBlanks(cell) != "" }

// filled gives the cells that are not empty.
func (r record) filled() []string {
	return slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return !isFilled(cell) })
}

// used is the number of cells without the empty ones at the end.
func (r record) used() int {
	n := len(r.cells)
	for n > 0 && !isFilled(r.cells[n-1]) {
		n--
	}
	return n
}

func (r record) fits(width int) bool {
	return len(r.cells) == width || len(r.cells) > width && r.used() <= width
}

// records cuts lines into cells.
type records struct {
	lines     *lines
	delimiter rune
	// isARFF adds single quotes, and comments that start with %.
	isARFF bool
	// dropFlag leaves lines of this file out. It is empty if no flag does.
	dropFlag string

	csv   *csv.Reader // of input, which holds one record at a time
	input *bytes.Reader
	plain []string
	err   error
}

// next gives a record whose slice of cells is valid until the next call.
func (r *records) next() (record, bool) {
	first, ok := r.lines.next()
	if !ok {
		r.err = r.lines.err
		return record{}, false
	}
	text, isComment := bytes.CutPrefix(first.text, []byte("# "))
	found := record{line: first.number, isComment: isComment || bytes.HasPrefix(text, []byte("```"))}
	if len(bytes.TrimLeft(text, " ")) == 0 || r.isARFF && bytes.HasPrefix(bytes.TrimSpace(text), []byte("%")) {
		return found, true
	}
	ok = r.split(&found, text)
	if !ok && !found.isComment {
		found.spansLines = true
		ok = r.split(&found, r.joinQuoted(text))
	}
	switch {
	case r.lines.err != nil && len(r.lines.ahead) == 0 && !ok:
		r.err = r.lines.err
	case len(found.cells) > maxColumns+1: // one more, for a delimiter at the end of the line
		r.err = fmt.Errorf("line %d is %w", found.line, errTooWide)
	case !ok && !found.isComment:
		cause := fmt.Sprintf("line %d, column %d: a quote opens and never closes", found.line, len(found.cells)+1)
		r.err = refuse(cause, flag(r.dropFlag, fmt.Sprint(found.line)))
	}
	return found, r.err == nil
}

// joinQuoted adds lines to one that leaves a quote open, up to the one that closes it.
func (r *records) joinQuoted(start []byte) []byte {
	text := bytes.Clone(start)
	for len(text) <= maxLineBytes {
		next, ok := r.lines.next()
		if !ok {
			break
		}
		text = append(append(text, '\n'), next.text...)
		if bytes.Count(next.text, []byte(`"`))%2 == 1 {
			break
		}
	}
	return text
}

var blankRun = regexp.MustCompile(`[ \t]+`)

// split sets a record's cells, and reports whether every quote is closed.
func (r *records) split(found *record, text []byte) bool {
	// Package csv would take a hundred times the memory of a line of commas.
	isHuge := len(text) > maxColumns && bytes.Count(text, []byte(string(r.delimiter))) > maxColumns
	if r.delimiter == blanks {
		text = bytes.Trim(text, " \t")
		if isHuge || bytes.ContainsRune(text, '\t') {
			text, isHuge = blankRun.ReplaceAll(text, []byte(" ")), len(text) > maxColumns
		}
	}
	switch {
	case r.isARFF || isHuge:
	case r.delimiter != blanks && r.delimiter < utf8.RuneSelf && bytes.IndexByte(text, '"') < 0:
		// Without quotes this is what package csv would give, only sooner.
		r.plain = appendCells(r.plain[:0], string(text), byte(r.delimiter))
		found.cells = r.plain
		return true
	default:
		if r.csv == nil {
			r.input = new(bytes.Reader)
			r.csv = csv.NewReader(r.input)
			r.csv.Comma, r.csv.FieldsPerRecord, r.csv.ReuseRecord = r.delimiter, -1, true
		}
		r.input.Reset(text)
		r.csv.TrimLeadingSpace = r.delimiter == blanks || r.delimiter != '\t' && bytes.Contains(text, []byte(` "`))
		cells, err := r.csv.Read()
		if err == nil {
			found.cells = cells
			return true
		}
		if found.spansLines {
			r.csv = nil // it may hold the rest of the text
		}
	}
	found.isLoose = true
	return r.splitLoosely(found, string(text))
}

// appendCells beats strings.Split on short cells, since it makes no call for each.
func appendCells(cells []string, line string, delimiter byte) []string {
	start := 0
	for i := range len(line) {
		if line[i] == delimiter {
			cells, start = append(cells, line[start:i]), i+1
		}
	}
	return append(cells, line[start:])
}

// splitLoosely cuts what package csv refuses: blanks or text after a quote, a quote within a cell, R's \" and ARFF.
func (r *records) splitLoosely(found *record, text string) bool {
	delimiter := string(r.delimiter)
	padding := " \t"
	if r.delimiter == '\t' {
		padding = " "
	}
	found.cells = nil
	for more := true; more && len(found.cells) <= maxColumns+1; {
		var quoted, tail string
		text = strings.TrimLeft(text, padding)
		if strings.HasPrefix(text, `"`) || r.isARFF && strings.HasPrefix(text, "'") {
			var isClosed bool
			if quoted, text, isClosed = cutQuoted(text); !isClosed {
				return false
			}
		}
		tail, text, more = strings.Cut(text, delimiter)
		if at := strings.Index(" "+tail, " %"); r.isARFF && at >= 0 {
			tail, more = tail[:at], false
		}
		// Within a line, "Big" Joe is harmless. Across lines, a stray quote has eaten rows.
		if isFilled(tail) && strings.Contains(quoted, "\n") {
			return false
		}
		found.cells = append(found.cells, quoted+tail)
	}
	return true
}

// cutQuoted divides text that starts with a quote at the one that closes it.
func cutQuoted(text string) (inside, rest string, isClosed bool) {
	var cell []byte
	for mark, i := text[0], 1; i < len(text); i++ {
		switch hasNext := i+1 < len(text); {
		case hasNext && text[i+1] == mark && (text[i] == mark || text[i] == '\\'):
			i++
		case hasNext && text[i:i+2] == `\\`:
			cell = append(cell, '\\')
			i++
		case text[i] == mark:
			return string(cell), text[i+1:], true
		}
		cell = append(cell, text[i])
	}
	return "", "", false
}

// peek gives the first records that are not blank, cut at a delimiter and cleaned, and leaves them to be read.
// An error among them is met again in its turn.
func (r *records) peek(delimiter rune, most, mostCells int) (found []record, err error) {
	trial := records{lines: &lines{ahead: slices.Clone(r.lines.ahead), err: r.lines.err}}
	trial.delimiter, trial.isARFF, trial.dropFlag = delimiter, r.isARFF, r.dropFlag
	for cells := 0; len(found) < most && (cells < mostCells || len(found) < fewestSampleRows); {
		next, ok := trial.next()
		if !ok {
			break
		}
		if next.used() > 0 {
			next.cells = mapped(next.cells, cleanCell)
			found, cells = append(found, next), cells+len(next.cells)
		}
	}
	return found, trial.err
}
