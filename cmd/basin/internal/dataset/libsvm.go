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
	// Times of day are the one other thing that such lines can be. No number has their zero.
	timesOfDay = regexp.MustCompile(`^(\S+ (\d\d?:[0-5]\d )*\n)+$`)
	paddedTime = regexp.MustCompile(` 0\d:|:0\d `)
)

// isLIBSVM holds if nearly all the first lines have the form, so that a damaged one is reported as that.
func (h head) isLIBSVM(d dialect) bool {
	if d.delimiter != 0 || !bytes.Contains(h.text, []byte(":")) {
		return false
	}
	d.delimiter = blanks
	var lines, matches int
	var matching strings.Builder
	_ = h.scan(d, func(s *scanner) { // the full reading meets any error in its turn
		if cells := withoutComment(s.cells); len(cells) > 0 {
			line := string(bytes.Join(cells, []byte(" "))) + " "
			if lines++; libsvmLine.MatchString(line) {
				matches++
				matching.WriteString(line + "\n")
			}
		}
	})
	text := matching.String()
	return 4*matches >= 3*lines && strings.Contains(text, ":") && (!timesOfDay.MatchString(text) || !paddedTime.MatchString(text))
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

// expand gives a row's cells, with its zeros and without what lies outside the range.
func (r indexRange) expand(row sparseRow, cells []float64) []float64 {
	clear(cells)
	cells[0] = row.label
	for _, e := range row.entries {
		if index := int(e.index); r.first <= index && index <= r.last {
			cells[1+index-r.first] = e.value
		}
	}
	return cells
}

// cover gives the range that also holds a row's indices.
func (r indexRange) cover(row sparseRow) indexRange {
	for _, e := range row.entries {
		r = indexRange{min(r.first, int(e.index)), max(r.last, int(e.index))}
	}
	return r
}

func (t *table) prepareSparse(r indexRange) error {
	t.named, t.columns = true, newColumns(r.last-r.first+2)
	for j, c := range t.columns {
		c.name, c.kind = fmt.Sprint("f", r.first+j-1), numbers
	}
	t.columns[0].name = "label"
	return t.prepare()
}

// readLIBSVM keeps the rows sparse, since a training file's width is known only at its end.
func (t *table) readLIBSVM(text io.Reader, d dialect) error {
	indices, like := indexRange{1, 1}, t.how.like
	if like != nil {
		if len(like.columns) < 2 || like.columns[1].name != "f0" && like.columns[1].name != "f1" {
			return errors.New("this is a LIBSVM file, and the training data was not")
		}
		indices.first = int(like.columns[1].name[1] - '0')
		indices.last = indices.first + len(like.columns) - 2
		if err := t.prepareSparse(indices); err != nil {
			return err
		}
	}
	var rows []sparseRow
	var cells []float64
	take := func(words [][]byte, line int) error {
		row, err := parseSparseRow(words)
		if err != nil {
			return t.reject(&fault{cause: fmt.Sprintf("line %d: %v", line, err)}, line)
		}
		if like == nil {
			indices = indices.cover(row)
		} else if indices.cover(row) != indices {
			t.notes.list("left out indices that the training data never has", fmt.Sprint("line ", line))
		}
		width := indices.last - indices.first + 2
		if cells = slices.Grow(cells[:0], width)[:width]; t.how.sink != nil {
			t.convert(indices.expand(row, cells), line)
		} else {
			rows = append(rows, row)
		}
		return t.accept(cells, line)
	}
	d.delimiter = blanks
	s := newScanner(text, d)
	var err error
	for err == nil && s.scan() {
		if words := withoutComment(s.cells); len(words) > 0 {
			err = take(words, s.line)
		}
	}
	if err = cmp.Or(t.faults.err(d, t.rows), err, s.err); err == nil && like == nil {
		err = t.prepareSparse(indices)
	}
	if t.noteShape(fmt.Sprintf("LIBSVM: label, and f%d to f%d", indices.first, indices.last)); err == nil && t.how.sink == nil {
		t.holdNumbers(func(i int, spare []float64) []float64 { return indices.expand(rows[i], spare) })
	}
	return err
}
