package dataset

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A line of LIBSVM's format is a label, and then index:value for each feature that is not 0.
var (
	libsvmLine = regexp.MustCompile(`^([-+.\d][-+.,\deE]* )?(qid:\d+ )?(\d+:[-+.\w]+ )*$`)
	// timesOfDay are the one other thing that such a line can be.
	timesOfDay = regexp.MustCompile(`^\S+ (\d\d?:[0-5]\d )+$`)
)

// isLIBSVM holds if nearly all the first lines have the form, so that a damaged one is reported as that.
func (h head) isLIBSVM(d dialect, how reading) bool {
	if d.delimiter != 0 || how.isFirstReader() || !bytes.Contains(h.text, []byte(":")) {
		return false
	}
	d.delimiter = blanks
	lines, matches, evidence := 0, 0, false
	_ = h.scan(d, func(s *scanner) { // the full reading meets any error in its turn
		if cells := withoutComment(s.cells); len(cells) > 0 {
			line := string(bytes.Join(cells, []byte(" "))) + " "
			if lines++; libsvmLine.MatchString(line) {
				matches++
				evidence = evidence || strings.Contains(line, ":") && !timesOfDay.MatchString(line)
			}
		}
	})
	return evidence && 4*matches >= 3*lines
}

func withoutComment(cells [][]byte) [][]byte {
	if i := slices.IndexFunc(cells, func(cell []byte) bool { return bytes.HasPrefix(cell, []byte("#")) }); i >= 0 {
		return cells[:i]
	}
	return cells
}

// entry is a feature that is not 0.
type entry struct {
	index int32
	value float64
}

type sparseRow struct {
	label   float64 // NaN if there is none
	entries []entry
}

func parseSparseRow(cells [][]byte) (sparseRow, error) {
	row := sparseRow{label: math.NaN(), entries: make([]entry, 0, len(cells))}
	for i, cell := range cells {
		key, text, isPair := bytes.Cut(cell, []byte(":"))
		if !isPair {
			text = cell
		}
		value, err := strconv.ParseFloat(string(text), 64)
		index, indexErr := strconv.ParseUint(string(key), 10, 31)
		switch {
		case i == 0 && !isPair && bytes.Contains(cell, []byte(",")):
			return row, fmt.Errorf("%s is several labels, and basin predicts one", quote(string(cell)))
		case i == 0 && !isPair && err == nil:
			row.label = value
		case isPair && string(key) == "qid":
		case !isPair || err != nil || indexErr != nil:
			return row, fmt.Errorf("%s is not LIBSVM's index:value", quote(string(cell)))
		case index >= maxColumns:
			return row, fmt.Errorf("the index %d is %w", index, errTooWide)
		default:
			row.entries = append(row.entries, entry{int32(index), value})
		}
	}
	slices.SortFunc(row.entries, func(a, b entry) int { return int(a.index - b.index) })
	if len(slices.CompactFunc(row.entries, func(a, b entry) bool { return a.index == b.index })) < len(row.entries) {
		return row, errors.New("an index is there twice")
	}
	return row, nil
}

// indexRange is the features of a sparse table, whose columns are label, f1, f2 and so on.
type indexRange struct{ first, last int }

func (r indexRange) table() *table {
	t := &table{named: true, hasLines: true, columns: newColumns(r.last - r.first + 2)}
	for j, c := range t.columns {
		c.name, c.kind = fmt.Sprint("f", r.first+j-1), numbers
	}
	t.columns[0].name = "label"
	return t
}

// expand reports whether the range held all of the row.
func (r indexRange) expand(dst []float64, row sparseRow) (whole bool) {
	clear(dst)
	dst[0], whole = row.label, true
	for _, e := range row.entries {
		if index := int(e.index); r.first <= index && index <= r.last {
			dst[1+index-r.first] = e.value
		} else {
			whole = false
		}
	}
	return whole
}

// indicesOf gives the range of a table that was read as LIBSVM.
func indicesOf(t *table) (indexRange, error) {
	if len(t.columns) < 2 || t.columns[1].name != "f0" && t.columns[1].name != "f1" {
		return indexRange{}, errors.New("this is a LIBSVM file, and the training data was not")
	}
	first := int(t.columns[1].name[1] - '0')
	return indexRange{first, first + len(t.columns) - 2}, nil
}

// libsvmReader keeps the rows sparse, since their width is known only at the end.
type libsvmReader struct {
	how     reading
	indices indexRange
	rows    []sparseRow
	read    int
	faults  faults
	beyond  lineList
	cells   []float64 // for a row that is read like the training data's
}

func readLIBSVM(text io.Reader, d dialect, how reading) (t *table, err error) {
	r := &libsvmReader{how: how, indices: indexRange{1, 1}}
	if how.like != nil {
		if r.indices, err = indicesOf(how.like); err != nil {
			return nil, err
		}
		t, r.cells = r.indices.table(), make([]float64, len(how.like.columns))
	}
	if how.sink != nil {
		if err := beginNumbers(t, how); err != nil {
			return nil, err
		}
	}
	d.delimiter = blanks
	s := newScanner(text, d)
	for s.scan() {
		if err := r.take(withoutComment(s.cells), s.line); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(r.faults.err(d, r.read), s.err); err != nil {
		return nil, err
	}
	if t == nil {
		t = r.indices.table()
	}
	t.rows, t.readRow = r.read, func(dst []float64, row int) { r.indices.expand(dst, r.rows[row]) }
	t.noteShape(fmt.Sprintf("LIBSVM: label, and f%d to f%d", r.indices.first, r.indices.last))
	r.beyond.note(&t.notes, "rows with indices that the training data never has, which were left out")
	if how.sink != nil {
		return t, nil
	}
	return t, markNumberColumns(t, how)
}

func (r *libsvmReader) take(cells [][]byte, line int) error {
	if len(cells) == 0 {
		return nil
	}
	row, err := parseSparseRow(cells)
	if err != nil {
		found := &fault{cause: fmt.Sprintf("line %d: %v", line, err)}
		if r.how.sink != nil {
			r.read++
			return r.how.sink.row(nil, line, found)
		}
		r.faults.add(found, span{line, line}, false)
		return nil
	}
	if r.read++; r.how.like == nil {
		for _, e := range row.entries {
			r.indices = indexRange{min(r.indices.first, int(e.index)), max(r.indices.last, int(e.index))}
		}
	} else if !r.indices.expand(r.cells, row) {
		r.beyond.add(line)
	}
	if r.how.sink != nil {
		return r.how.sink.row(r.cells, line, nil)
	}
	if r.rows = append(r.rows, row); len(r.rows) > maxNumbers/(r.indices.last+2) {
		return fmt.Errorf("at line %d the table, with its zeros, is %w", line, errTooLarge)
	}
	return nil
}
