package dataset

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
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
	errNoRows   = errors.New("the file has no rows of data")
	errTooWide  = fmt.Errorf("over the limit of %d columns", maxColumns)
	errTooLarge = fmt.Errorf("over the limit of %d numbers in a %d-bit program", maxNumbers, bits.UintSize)
)

type columnKind int

const (
	empty    columnKind = iota // no value so far
	numbers                    // cells hold their values
	category                   // cells hold what readCategory gives
	ignored                    // cells hold nothing of use
)

// column describes a column of a table.
type column struct {
	name     string // empty if the file gives none
	position int    // from 1
	kind     columnKind
	style
	// reference is how a flag can change it: by its position in the training file. It is empty if none can.
	reference string
	// isDeclared says that a flag gave its kind, and anyCase that letter case never tells its categories apart.
	isDeclared, anyCase bool

	missing missingMarks
	// mayBeSerial says that the first rows have whole numbers that mostly differ, so one code shows them to be names.
	mayBeSerial bool
	grouped     bool   // whether a number had thousands separators
	leftOutAs   string // why it is ignored, unless a flag said so
	gaps        int    // missing values, in the rows that have a target

	// levels are a category's spellings, in the order of their first rows, and spellings has each one's cell.
	levels    []level
	spellings map[string]float64
	// categories are its different values, and categoryOf has each level's place among them.
	categories categories
	categoryOf []int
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
func (c *column) title() string {
	if c.name == "" {
		return fmt.Sprint("column ", c.position)
	}
	return c.name
}

func (c *column) cell(row []float64) float64 { return row[c.position-1] }

// table is a file's content as rows of float64, with NaN for a missing value.
type table struct {
	how     reading
	columns []*column
	// features and target are the columns in use. The target may be another file's.
	features []*column
	target   *column

	rows int
	// row gives a row's cells, which the caller must not change. It may put them in spare.
	row     func(i int, spare []float64) []float64
	rowNoun string // what a message counts: lines or rows

	named    bool // whether the file names its columns
	isText   bool // whether it is delimited text
	mark     decimalMark
	unitsRow bool // whether a row of units was skipped
	rowNames bool // whether the header had no cell for the first column
	// A table recovered from a first release's model may know neither its units nor its target's place.
	knowsUnits, unordered bool

	notes  notes
	faults faults
}

// noteShape makes the first note.
func (t *table) noteShape(facts string) {
	shape := fmt.Sprintf("read %s of %s (%s)", count(t.rows, "row"), count(len(t.columns), "column"), facts)
	t.notes.all = slices.Insert(t.notes.all, 0, &note{heading: shape})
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

// accept counts a row that has been read, and passes it to the sink if there is one.
func (t *table) accept(cells []float64, line int) error {
	if t.rows++; t.how.sink != nil {
		return t.how.sink(t, cells, line, nil)
	}
	if t.rows > maxNumbers/len(cells) {
		return fmt.Errorf("at line %d the table is %w", line, errTooLarge)
	}
	return nil
}

// reject passes a row that cannot be read to the sink, or else keeps its fault for the end.
func (t *table) reject(found *fault, line int) error {
	if t.how.sink == nil {
		t.faults.add(found, span{line, line})
		return nil
	}
	t.rows++
	return t.how.sink(t, nil, line, found)
}

// needsConverting holds for a column of a file of numbers whose cells are not simply those numbers.
func (c *column) needsConverting() bool { return c.kind == category || len(c.missing.numbers) > 0 }

// convert does to a row of a file of numbers what reading does to a line of text.
func (t *table) convert(cells []float64, line int) []float64 {
	for j, c := range t.columns {
		if c.missing.isValue(cells[j]) {
			cells[j] = math.NaN()
		} else if c.kind == category && !math.IsNaN(cells[j]) {
			cells[j] = t.readCategory(c, formatNumber(cells[j]), line)
		}
	}
	return cells
}

// holdNumbers makes the rows those of a file of numbers, as read gives them.
func (t *table) holdNumbers(read func(i int, spare []float64) []float64) {
	if t.row = read; slices.ContainsFunc(t.columns, (*column).needsConverting) {
		t.row = func(i int, spare []float64) []float64 { return t.convert(read(i, spare), i+1) }
		t.everyRow(func(int, []float64) {}) // to find the levels
	}
}
