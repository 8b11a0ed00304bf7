package dataset

import (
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
	missing missingMarks
	mark    decimalMark
	// fallback settles 1.234 and 1,234 if no other number does.
	fallback decimalMark
	// pointIsLikely says that, with nothing else to go by, 1.234 is under two.
	pointIsLikely bool

	sawLatin1    bool
	guessedPoint bool
}

type columnState struct {
	// spellings maps a cell, as it stands or cleaned, to its level or to NaN.
	spellings map[string]float64
	grouped   bool // whether a number had thousands separators
}

func newCellReader(columns []*column, flags Flags) *cellReader {
	return &cellReader{
		columns: columns,
		states:  make([]columnState, len(columns)),
		missing: newMissingMarks(flags),
		mark:    map[string]decimalMark{"point": decimalPoint, "comma": decimalComma}[flags.Decimal],
	}
}

// judge sets the columns' kinds and the decimal mark from the first rows.
func (r *cellReader) judge(rows []record, delimiter byte) {
	votes := map[decimalMark]int{}
	r.pointIsLikely = delimiter != ';'
	for j, c := range r.columns {
		if c.kind == empty {
			c.kind, c.unit = r.judgeColumn(rows, j)
		}
		if c.kind != numbers {
			continue
		}
		ambiguous, hundreds := false, false
		for _, row := range rows {
			w := row.numbers[j]
			votes[w.shows()]++
			ambiguous = ambiguous || w.isAmbiguous()
			hundreds = hundreds || w.isNumber() && !strings.Contains(row.cells[j], ".") && math.Abs(w.withPoint) >= 100
		}
		// Beside 987, 1.234 may well be in the thousands.
		r.pointIsLikely = r.pointIsLikely && (!ambiguous || !hundreds)
	}
	switch {
	case r.mark != undecided:
	case votes[decimalComma] > votes[decimalPoint]:
		r.mark = decimalComma
	case votes[decimalPoint] > 0:
		r.mark = decimalPoint
	}
}

// judgeColumn gives column j's kind and, for numbers, their usual unit.
func (r *cellReader) judgeColumn(rows []record, j int) (columnKind, string) {
	units, values := map[string]int{}, map[string]bool{}
	unit := ""
	for _, row := range rows {
		if !r.missing.inText(row.cells[j]) {
			values[row.cells[j]] = true
		}
		if w := row.numbers[j]; w.isNumber() {
			if units[w.unit]++; units[w.unit] > units[unit] {
				unit = w.unit
			}
		}
	}
	const fewValues = 12
	switch {
	case len(values) == 0:
		return empty, ""
	case !mostlyNumbers(rows, len(r.columns), j, r.missing):
		return category, ""
	case len(units) > 1 && units[""] == 0 && len(values) <= fewValues && 2*len(values) <= len(rows): // 1st, 2nd, 3rd
		return category, ""
	default:
		return numbers, unit
	}
}

// readRow fills dst from the cells of one line.
func (r *cellReader) readRow(dst []float64, cells [][]byte, line int) error {
	for j, c := range r.columns {
		if c.kind == numbers && c.unit == "" {
			if value, ok := parsePlain(cells[j], r.mark); ok && !r.missing.isValue(value) {
				dst[j] = value
				continue
			}
		}
		var err error
		if dst[j], err = r.readCell(j, cells[j], line); err != nil {
			return fmt.Errorf("line %d, %v: %w", line, c, err)
		}
	}
	return nil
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
		if r.missing.inText(cell) {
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
	return r.readNumber(j, cell, line)
}

func (r *cellReader) hasSeen(j int, raw []byte) bool {
	_, ok := r.states[j].spellings[string(raw)]
	return ok
}

func (r *cellReader) readCategory(j int, raw []byte, cell string, line int) float64 {
	c, state := r.columns[j], &r.states[j]
	if state.spellings == nil {
		state.spellings = map[string]float64{}
	}
	index, known := state.spellings[cell]
	switch {
	case known:
	case r.missing.inText(cell):
		index = math.NaN()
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

func (r *cellReader) readNumber(j int, cell string, line int) (float64, error) {
	c := r.columns[j]
	if r.missing.inNumbers(cell) {
		return math.NaN(), nil
	}
	value, ok := parsePlain([]byte(cell), r.mark)
	if !ok || c.unit != "" {
		w := parseWritten(cell)
		if err := checkNumber(c, cell, w, line); err != nil {
			return 0, err
		}
		if err := r.settleMark(w); err != nil {
			return 0, fmt.Errorf("%s %w", quote(cell), err)
		}
		var grouped bool
		if value, grouped, ok = w.with(r.mark); !ok {
			return 0, fmt.Errorf("%s is not a number with a decimal %v, which the file is taken to have: correct it, or pass --decimal %v",
				quote(cell), r.mark, w.shows())
		}
		r.states[j].grouped = r.states[j].grouped || grouped
	}
	if r.missing.isValue(value) {
		return math.NaN(), nil
	}
	return value, nil
}

func checkNumber(c *column, cell string, w written, line int) error {
	if w.isNumber() && w.unit == c.unit {
		return nil
	}
	cause := "is not a number, as others in the column are"
	if w.isNumber() {
		cause = "has another unit than the rest of the column"
	} else if slices.Contains([]string{"inf", "infinity", "∞"}, strings.ToLower(strings.TrimLeft(cell, "+-"))) {
		cause = "is infinite"
	}
	return fmt.Errorf("%s %s: correct it, or pass --missing=%s, --drop-lines %d, --categorical %d or --ignore %[5]d",
		quote(cell), cause, quote(cell), line, c.position)
}

// settleMark decides the file's decimal mark at the first number that needs it.
func (r *cellReader) settleMark(w written) error {
	switch {
	case r.mark != undecided:
	case !w.isAmbiguous():
		r.mark = w.shows()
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
	var grouped, units []string
	for j, c := range r.columns {
		if r.states[j].grouped {
			grouped = append(grouped, c.String())
		}
		if c.kind == numbers && c.unit != "" {
			units = append(units, fmt.Sprintf("%s in %v", quote(c.unit), c))
		}
	}
	if r.guessedPoint {
		to.add("took the point in numbers such as 1.234 for a decimal point; --decimal comma makes them thousands")
	}
	to.addList("read with thousands separators", grouped)
	to.addList("read as numbers without their unit", units)
}
