package dataset

import (
	"bytes"
	"errors"
	"fmt"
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
	paddedTime = regexp.MustCompile(`(^|\s)0\d:|:0\d `)
)

func sparseWords(l line) []string {
	text, _, _ := bytes.Cut(l.text, []byte("#"))
	return strings.Fields(string(text))
}

// isLIBSVM holds if nearly all the first lines have the form, so that a damaged one is reported as that.
func isLIBSVM(first []line) bool {
	if !slices.ContainsFunc(first, func(l line) bool { return bytes.ContainsRune(l.text, ':') }) {
		return false
	}
	lines := mapped(first, func(l line) string { return strings.Join(sparseWords(l), " ") + " " })
	lines = filter(lines, isFilled)
	matching := filter(lines, libsvmLine.MatchString)
	text := strings.Join(matching, "\n") + "\n"
	areTimes := timesOfDay.MatchString(text) && paddedTime.MatchString(text)
	return 4*len(matching) >= 3*len(lines) && strings.Contains(text, ":") && !areTimes
}

// entry is a feature that is not 0.
type entry struct {
	index int32
	value float64
}

type sparseRow struct {
	label   float64 // NaN if there is none
	entries []entry // in order
}

func parseSparseRow(words []string) (sparseRow, error) {
	row := sparseRow{label: math.NaN(), entries: make([]entry, 0, len(words))}
	for i, word := range words {
		key, text, isPair := strings.Cut(word, ":")
		if !isPair {
			text = word
		}
		value, err := strconv.ParseFloat(text, 64)
		index, indexErr := strconv.ParseUint(key, 10, 31)
		switch {
		case i == 0 && !isPair && strings.Contains(word, ","):
			return row, fmt.Errorf("%s is several labels, and basin predicts one", quote(word))
		case i == 0 && !isPair && err == nil:
			row.label = value
		case isPair && key == "qid":
		case !isPair || err != nil || indexErr != nil:
			return row, fmt.Errorf("%s is not LIBSVM's index:value", quote(word))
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

// sparseFile is in LIBSVM's format. Its columns are label, f1, f2 and so on.
type sparseFile struct {
	*table
	lines   *lines
	indices span
	current sparseRow
	held    []sparseRow // by infer, since the width is known only at the end
}

func (f *sparseFile) nameColumns() {
	f.named, f.columns = true, newColumns(f.indices.last-f.indices.first+2)
	for j, c := range f.columns {
		c.name, c.kind = fmt.Sprint("f", f.indices.first+j-1), numbers
	}
	f.columns[0].name = "label"
	f.facts = fmt.Sprintf("LIBSVM: label, and f%d to f%d", f.indices.first, f.indices.last)
}

func (f *sparseFile) infer() error {
	f.indices = span{1, 1}
	err := f.collect(f.scan, func([]float64) int {
		f.held, f.indices = append(f.held, f.current), f.cover()
		return f.indices.last - f.indices.first + 2
	})
	if err != nil {
		return err
	}
	f.nameColumns()
	return f.applyFlags()
}

func (f *sparseFile) follow(trained *table) error {
	if len(trained.columns) < 2 || trained.columns[1].name != "f0" && trained.columns[1].name != "f1" {
		return errors.New("this is a LIBSVM file, and the training data was not")
	}
	first := int(trained.columns[1].name[1] - '0')
	f.indices = span{first, first + len(trained.columns) - 2}
	f.nameColumns()
	return f.adopt(trained)
}

// cover gives the range of indices that also holds the current row's.
func (f *sparseFile) cover() span {
	wider := f.indices
	for _, e := range f.current.entries {
		wider = span{min(wider.first, int(e.index)), max(wider.last, int(e.index))}
	}
	return wider
}

// scan makes each row the current one, and visits it without cells.
func (f *sparseFile) scan(visit func(row) error) (err error) {
	for l, ok := f.lines.next(); ok; l, ok = f.lines.next() {
		words, r := sparseWords(l), row{line: l.number}
		if len(words) == 0 {
			continue
		}
		if f.current, err = parseSparseRow(words); err != nil {
			r.fault = &fault{cause: fmt.Sprintf("line %d: %v", l.number, err), isNoRow: true, hasNumber: true}
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return f.lines.err
}

// expand gives a row's cells, with its zeros and without what lies outside the indices.
func (f *sparseFile) expand(r sparseRow, cells []float64) []float64 {
	clear(cells)
	cells[0] = r.label
	for _, e := range r.entries {
		if f.indices.contains(int(e.index)) {
			cells[1+int(e.index)-f.indices.first] = e.value
		}
	}
	return cells
}

func (f *sparseFile) each(visit func(row) error) error {
	cells := make([]float64, len(f.columns))
	return f.scan(func(r row) error {
		if f.cover() != f.indices {
			f.notes.list("left out indices that the training data never has", fmt.Sprint("line ", r.line))
		}
		r.cells = f.convert(f.expand(f.current, cells), r.line)
		return visit(r)
	})
}

func (f *sparseFile) hold() error {
	if f.held == nil {
		return f.holdRows(f.each)
	}
	f.holdNumbers(func(i int, spare []float64) []float64 { return f.expand(f.held[i], spare) })
	return nil
}
