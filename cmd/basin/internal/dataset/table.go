package dataset

import (
	"errors"
	"fmt"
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
	category                   // cells hold indices into levels
	ignored                    // cells hold nothing of use
)

// column describes a column of a table.
type column struct {
	name     string // empty if the file gives none
	position int    // from 1
	// reference is how a flag names it: by its position in the training file.
	reference string
	kind      columnKind
	// levels are a category's spellings, in the order of their first rows.
	// trained are those of the column that it is read like.
	levels, trained []level
	// exact says that every spelling is a category of its own.
	exact bool
	// tooManyLevels says that the column was ignored on passing maxLevels.
	tooManyLevels bool
	// isSerial says that it was ignored on turning out to hold serial numbers.
	isSerial bool
	// unit and forms are how its numbers are written. A unit that is not known is judged from the cells.
	unit        string
	unitIsKnown bool
	forms       codeForms
	// anyCase says that letter case never tells its categories apart.
	anyCase bool
	// missing and notMissing add to the file's marks of a missing value, and take from them.
	missing, notMissing []string
	// isTarget keeps advice from leaving it out. optional makes a cell that cannot be read a missing one.
	isTarget, optional bool
	// place, if set, gives a category's cell in place of an index into levels.
	place func(cell string) float64
}

func newColumns(n int) []*column {
	columns := make([]*column, n)
	for j := range columns {
		columns[j] = &column{position: j + 1}
	}
	return columns
}

type level struct {
	text string
	line int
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

// table is a file's content as rows of float64, with NaN for a missing value.
type table struct {
	columns []*column
	rows    int
	// readRow fills dst, which has a place for each column.
	readRow func(dst []float64, row int)
	// named says whether the file names its columns.
	named bool
	// isText says whether the file was delimited text, and mark what its decimals use.
	isText bool
	mark   decimalMark
	// unitsRow says whether a row of units was skipped, and hasLines whether its rows are known by their lines.
	unitsRow, hasLines bool
	// target is the target's position, or 0 if it is not here. unordered says that its true one is not known.
	target    int
	unordered bool
	notes     notes
}

// noteShape makes the first note. RecoverSchema reads the first release's.
func (t *table) noteShape(facts string) {
	t.notes = slices.Insert(t.notes, 0, fmt.Sprintf("read %s of %s (%s)", count(t.rows, "row"), count(len(t.columns), "column"), facts))
}

func (t *table) rowNoun() string {
	if t.hasLines {
		return "line"
	}
	return "row"
}

// hasName reports whether t, which may be nil, has a column of that name in use.
func (t *table) hasName(name string) bool {
	key := nameKey(name)
	return t != nil && t.named && key != "" && slices.ContainsFunc(t.columns, func(c *column) bool { return c.kind != ignored && nameKey(c.name) == key })
}

// eachRow visits the given rows. The cells are valid during the visit.
func (t *table) eachRow(rows []int, visit func(i int, cells []float64)) {
	cells := make([]float64, len(t.columns))
	for i, row := range rows {
		t.readRow(cells, row)
		visit(i, cells)
	}
}

// sideBySide is left with the columns of right, which has as many rows, after its own.
func sideBySide(left, right *table) *table {
	both, split := *left, len(left.columns)
	both.columns = slices.Concat(left.columns, right.columns)
	both.readRow = func(dst []float64, row int) {
		left.readRow(dst[:split], row)
		right.readRow(dst[split:], row)
	}
	return &both
}

// blocks stores rows in pieces of a fixed size, so that growing never copies them.
type blocks struct {
	width, rowsEach int
	pieces          [][]float64
	rows            int
}

func newBlocks(width int) *blocks {
	const numbersEach = 1 << 15
	return &blocks{width: width, rowsEach: max(1, numbersEach/width)}
}

// add gives the place for one more row.
func (b *blocks) add() []float64 {
	if b.rows%b.rowsEach == 0 {
		b.pieces = append(b.pieces, make([]float64, b.rowsEach*b.width))
	}
	b.rows++
	return b.row(b.rows - 1)
}

func (b *blocks) row(i int) []float64 {
	return slices.Clip(b.pieces[i/b.rowsEach][i%b.rowsEach*b.width:][:b.width])
}
