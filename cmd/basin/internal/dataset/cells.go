package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// cellReader turns the cells of a text table into numbers and category indices.
// A column is of one kind and a file has one decimal mark: a cell that goes
// against either is an error.
type cellReader struct {
	columns []*column
	states  []columnState
	mark    decimalMark
	// markIsShown says that a number has been seen that no other mark allows.
	markIsShown           bool
	isFirstReader, labels bool
	// fallback settles 1.234 and 1,234 if no other number does.
	fallback decimalMark
	// pointIsLikely says that, with nothing else to go by, 1.234 is under two.
	pointIsLikely bool

	sawLatin1    bool
	guessedPoint bool
}

type columnState struct {
	// mayBeSerial says that the first rows have whole numbers that mostly differ, so one code shows them to be names.
	mayBeSerial bool
	missing     missingMarks
	mixed       bool // whether it is text although most of its cells are numbers
	// spellings maps a cell, as it stands or cleaned, to its level or to NaN.
	spellings map[string]float64
	grouped   bool // whether a number had thousands separators
}

func newCellReader(columns []*column, how reading) *cellReader {
	r := &cellReader{columns: columns, mark: markNamed(how.Decimal), isFirstReader: how.isFirstReader(), labels: how.labels}
	for _, marks := range columnMarks(columns, how.Flags) {
		r.states = append(r.states, columnState{missing: marks})
	}
	if how.like != nil {
		r.fallback = how.like.mark
	}
	return r
}

// readRow fills dst from the cells of one line. Its error is a *fault if only this row has it.
func (r *cellReader) readRow(dst []float64, cells [][]byte, line int) error {
	for j, c := range r.columns {
		if c.kind == numbers && c.unit == "" {
			if value, ok := parsePlain(cells[j], r.mark); ok && !r.states[j].missing.isValue(value) && c.takes(cells[j]) {
				dst[j] = value
				continue
			}
		}
		var err error
		if dst[j], err = r.readCell(j, cells[j], line); err == nil {
			continue
		}
		found, isFault := errors.AsType[*fault](err)
		switch {
		case !isFault:
			return fmt.Errorf("line %d, %v: %w", line, c, err)
		case !c.optional:
			return &fault{fmt.Sprintf("line %d, %v: %s", line, c, found.cause), found.remedies}
		}
		dst[j] = math.NaN()
	}
	return nil
}

// takes reports whether a cell that can be read as a number is one in this column.
func (c *column) takes(cell []byte) bool {
	return c.forms == allForms || codeFormOf(cell)&^c.forms == 0
}

func (r *cellReader) readCell(j int, raw []byte, line int) (float64, error) {
	c := r.columns[j]
	if c.kind == ignored {
		return 0, nil
	}
	if level, ok := r.states[j].spellings[string(raw)]; ok {
		return level, nil
	}
	r.sawLatin1 = r.sawLatin1 || !utf8.Valid(raw)
	cell := cleanCell(raw)
	if c.kind == empty {
		if r.states[j].missing.inText(cell) {
			return math.NaN(), nil
		}
		c.kind = category
		if w := parseWritten(cell); w.isNumber() {
			c.kind, c.unit = numbers, w.unit
		}
	}
	if c.kind == category {
		return r.readCategory(j, raw, cell, line), nil
	}
	if r.states[j].mayBeSerial && serialNumber.MatchString(cell) && !r.states[j].missing.inNumbers(cell) && !parseWritten(cell).isNumber() {
		c.kind, c.isSerial, r.states[j].mixed = ignored, true, true
		return 0, nil
	}
	return r.readNumber(j, cell)
}

// isValue reports whether the column has had the cell, in this file or in training.
func (r *cellReader) isValue(j int, raw []byte) bool {
	_, seen := r.states[j].spellings[string(raw)]
	return seen || slices.ContainsFunc(r.columns[j].trained, func(l level) bool { return l.text == cleanCell(raw) })
}

func (r *cellReader) readCategory(j int, raw []byte, cell string, line int) float64 {
	c, state := r.columns[j], &r.states[j]
	if state.spellings == nil {
		state.spellings = map[string]float64{}
	}
	index, known := state.spellings[cell]
	switch {
	case known:
	case state.missing.inText(cell):
		index = math.NaN()
	case c.place != nil:
		if index = c.place(cell); len(state.spellings) >= maxLevels {
			return index
		}
	case len(c.levels) == maxLevels:
		c.kind, c.tooManyLevels, c.levels, state.spellings = ignored, true, nil, nil
		return 0
	default:
		index = float64(len(c.levels))
		c.levels = append(c.levels, level{cell, line})
	}
	state.spellings[cell] = index
	if len(state.spellings) < 2*maxLevels {
		state.spellings[string(raw)] = index
	}
	return index
}

func (r *cellReader) readNumber(j int, cell string) (float64, error) {
	c, state := r.columns[j], &r.states[j]
	if state.missing.inNumbers(cell) {
		return math.NaN(), nil
	}
	value, ok := parsePlain([]byte(cell), r.mark)
	if !ok || c.unit != "" || !c.takes([]byte(cell)) {
		w := parseWritten(cell)
		if err := r.checkNumber(c, cell, w); err != nil {
			return 0, err
		}
		if err := r.settleMark(w); err != nil {
			return 0, fmt.Errorf("%s %w", quote(cell), err)
		}
		var grouped bool
		if value, grouped, ok = w.with(r.mark); !ok {
			found := &fault{cause: fmt.Sprintf("%s is not a number with a decimal %v, which the file is taken to have", quote(cell), r.mark)}
			if !r.markIsShown {
				found.remedies = []string{fmt.Sprint("--decimal ", w.shows())}
			}
			return 0, found
		}
		state.grouped = state.grouped || grouped
	}
	if state.missing.isValue(value) {
		return math.NaN(), nil
	}
	return value, nil
}

func (r *cellReader) checkNumber(c *column, cell string, w written) error {
	cause, remedies := "is not a number, as others in the column are", []string{"--missing " + quote(c.reference+"="+cell)}
	switch {
	case !w.isNumber() && slices.Contains([]string{"inf", "infinity", "∞"}, strings.ToLower(strings.TrimLeft(cell, "+-"))):
		cause = "is infinite"
	case !w.isNumber():
	case w.unit != c.unit:
		cause = "has another unit than the rest of the column"
	case w.unit != "" || c.takes([]byte(cell)):
		return nil
	default:
		cause, remedies = "may be a number or a code", []string{"--numeric " + c.reference}
	}
	if r.labels { // no flag can name its column
		return &fault{quote(cell) + " " + cause, []string{"--missing=" + quote(cell)}}
	}
	if remedies = append(remedies, "--categorical "+c.reference); !c.isTarget {
		remedies = append(remedies, "--ignore "+c.reference)
	}
	return &fault{quote(cell) + " " + cause, remedies}
}

// settleMark decides the file's decimal mark at the first number that needs it.
func (r *cellReader) settleMark(w written) error {
	switch {
	case r.mark != undecided:
	case !w.isAmbiguous():
		r.mark = w.shows()
		r.markIsShown = r.mark != undecided
	case r.fallback != undecided:
		r.mark = r.fallback
	case r.pointIsLikely && !w.pointGroups:
		r.mark, r.guessedPoint = decimalPoint, true
	default:
		return fmt.Errorf("could be %v or %v, and no number before it tells which: pass --decimal point or --decimal comma",
			w.withPoint, w.withComma)
	}
	return nil
}

func (r *cellReader) describe(to *notes) {
	var grouped, units, mixed []string
	for j, c := range r.columns {
		if r.states[j].grouped {
			grouped = append(grouped, c.String())
		}
		if r.states[j].mixed {
			mixed = append(mixed, c.String())
		}
		if c.kind == numbers && c.unit != "" {
			units = append(units, fmt.Sprintf("%s in %v", quote(c.unit), c))
		}
	}
	if r.guessedPoint {
		to.add("took the point in numbers such as 1.234 for a decimal point; --decimal comma makes them thousands")
	}
	to.addList("read as text, being a mix of numbers and codes (--numeric and --missing override this)", mixed)
	to.addList("read with thousands separators", grouped)
	to.addList("read as numbers without their unit", units)
}
