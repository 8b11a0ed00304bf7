package dataset

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"runtime"
	"runtime/debug"
	"slices"
)

// Limits on a data file. docs/files.md states them.
const (
	maxColumns = 200_000
	// maxNumbers is rows × columns, both as read and after one-hot encoding: 2²⁹, or 2²⁷ where addresses have 32 bits.
	maxNumbers   = 1 << (25 + bits.UintSize/16)
	maxLineBytes = 16 << 20
	maxLevels    = 10_000 // different values of one text column
)

var (
	errTooWide  = fmt.Errorf("over the limit of %d columns", maxColumns)
	errTooLarge = fmt.Errorf("over the limit of %d numbers in a %d-bit program", maxNumbers, bits.UintSize)
)

type columnKind int

const (
	undecided columnKind = iota // no value so far
	numbers                     // cells hold their values; dates are numbers too
	category                    // cells hold the number of a level
	ignored                     // cells hold nothing of use
)

// column describes a column of a table.
type column struct {
	name     string // empty if the file gives none
	position int    // from 1
	kind     columnKind
	style
	// reference is how a flag can change it: by its position in the training file. It is empty if none can.
	reference string
	// isDeclared says that a flag names it, and anyCase that letter case never tells its categories apart.
	isDeclared, anyCase bool

	missing missingMarks
	dates   dateReader
	dictionary
	numerals
	gaps int // missing values, in the rows that have a target
}

func newColumns(n int) []*column {
	columns := make([]*column, n)
	for j := range columns {
		columns[j] = &column{position: j + 1}
	}
	return columns
}

// String names the column in a message.
func (c *column) String() string {
	if c.name == "" {
		return c.title()
	}
	return fmt.Sprintf("column %d (%s)", c.position, quote(c.name))
}

// title names the column in the outputs.
func (c *column) title() string { return cmp.Or(c.name, fmt.Sprint("column ", c.position)) }

func (c *column) cell(row []float64) float64 { return row[c.position-1] }

func (c *column) isQuantity() bool { return c.kind == numbers && c.Unit != DateUnit }

// table is a file's columns and, once they are held, its rows of float64, with NaN for a missing value.
type table struct {
	flags   Flags
	columns []*column
	// features and target are the columns in use. The target may be another file's.
	features []*column
	target   *column

	rows int
	// row gives a row's cells, which the caller must not change. It may put them in spare.
	row func(i int, spare []float64) []float64

	named     bool // whether the file names its columns
	isText    bool // whether it is delimited text
	delimiter string
	mark      decimalMark
	unitsRow  bool // whether a row under the header was skipped
	rowNames  bool // whether the header had no cell for the first column
	// A table recovered from a first release's model may know neither its units nor its target's place.
	unitsUnknown, unordered bool

	// unnamedColumns stand before the first that has a name.
	unnamedColumns int
	rowNoun        string // what a message counts, if not lines

	facts string // on how it was read
	notes notes
}

// row is one of a file's, as it is read.
type row struct {
	line int // or, in an array, its number
	// cells are valid until the next row is read. They may be nil if there is a fault.
	cells []float64
	fault *fault
	// isFiller says that it is no data, as an empty row or a subtotal is. It still has its place among predictions.
	isFiller bool
}

func (t *table) shape() string {
	return fmt.Sprintf("read %s of %s (%s)", count(t.rows, "row"), count(len(t.columns), "column"), t.facts)
}

// report gives the notes on a file that has been read.
func (t *table) report(path string) []string {
	return append([]string{path + ": " + t.shape()}, t.notes.lines(path+": ")...)
}

// eachRow visits the given rows. The cells are valid during the visit.
func (t *table) eachRow(rows []int, visit func(i int, cells []float64)) {
	spare := make([]float64, len(t.columns))
	for i, row := range rows {
		visit(i, t.row(row, spare))
	}
}

// everyRow is eachRow for all the rows.
func (t *table) everyRow(visit func(i int, cells []float64)) {
	spare := make([]float64, len(t.columns))
	for i := range t.rows {
		visit(i, t.row(i, spare))
	}
}

func (t *table) cellsOf(c *column) []float64 {
	cells := make([]float64, t.rows)
	t.everyRow(func(i int, row []float64) { cells[i] = c.cell(row) })
	return cells
}

// collect counts the rows that are data, and gives each to keep, which returns the table's width.
// It fails if any has a fault.
func (t *table) collect(each func(visit func(row) error) error, keep func(cells []float64) int) error {
	const mostFaults = 1000
	var found faults
	err := each(func(r row) error {
		switch {
		case r.isFiller:
		case r.fault != nil && found.rows == mostFaults:
			return r.fault
		case r.fault != nil:
			found.add(r.fault, r.line)
		default:
			width := keep(r.cells)
			t.rows++
			if t.rows > maxNumbers/width {
				return fmt.Errorf("at line %d the table is %w", r.line, errTooLarge)
			}
		}
		return nil
	})
	if found.rows == 0 && err == nil && t.rows == 0 {
		return errNoRows
	}
	return cmp.Or(found.err(t), err)
}

// holdRows keeps the rows in pieces, so that growing never copies them.
func (t *table) holdRows(each func(visit func(row) error) error) error {
	const numbersEach, piecesPerCollection = 1 << 15, 32
	width := len(t.columns)
	rowsEach := max(1, numbersEach/width)
	var pieces [][]float64
	t.row = func(i int, _ []float64) []float64 { return pieces[i/rowsEach][i%rowsEach*width:][:width] }
	err := t.collect(each, func(cells []float64) int {
		if t.rows%rowsEach == 0 {
			pieces = append(pieces, make([]float64, 0, rowsEach*width))
			// The text that has been read is garbage, which would otherwise grow as large as the rows.
			if len(pieces)%piecesPerCollection == 0 {
				runtime.GC()
			}
		}
		pieces[len(pieces)-1] = append(pieces[len(pieces)-1], cells...)
		return width
	})
	if len(pieces) >= piecesPerCollection {
		debug.FreeOSMemory()
	}
	return err
}

// convert does to a row of a file of numbers what reading does to a line of text.
func (t *table) convert(cells []float64, line int) []float64 {
	for j, c := range t.columns {
		if c.missing.isValue(cells[j]) {
			cells[j] = math.NaN()
		} else if c.kind == category && !math.IsNaN(cells[j]) {
			cells[j] = c.readCategory(formatNumber(cells[j]), line)
		}
	}
	return cells
}

// holdNumbers makes the rows those of a file of numbers, as read gives them.
func (t *table) holdNumbers(read func(i int, spare []float64) []float64) {
	t.row = read
	if slices.ContainsFunc(t.columns, func(c *column) bool { return c.kind == category || c.missing.numbers != nil }) {
		t.row = func(i int, spare []float64) []float64 { return t.convert(read(i, spare), i+1) }
		t.everyRow(func(int, []float64) {}) // to find the levels
	}
}
