package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// readRow fills dst from the cells of one line. A column is of one kind and a file
// has one decimal mark: a cell that goes against either is a fault.
func (r *textReader) readRow(dst []float64, cells [][]byte, line int) *fault {
	for j, c := range r.columns {
		// Nearly every cell of a large file is a plain number.
		if c.kind == numbers && c.Unit == "" {
			if value, ok := parsePlain(cells[j], r.mark); ok && !c.missing.isValue(value) && (c.Forms&bareE != 0 || c.takes(cells[j])) {
				dst[j] = value
				continue
			}
		}
		var found *fault
		if dst[j], found = r.readCell(c, cells[j], line); found == nil {
			continue
		}
		if c != r.target || r.how.sink == nil { // a prediction needs no target
			found.cause = fmt.Sprintf("line %d, %v: %s", line, c, found.cause)
			return found
		}
		dst[j] = math.NaN()
	}
	return nil
}

// takes reports whether a cell that can be read as a number is one in this column.
func (c *column) takes(cell []byte) bool { return codeFormOf(cell)&^c.Forms == 0 }

func (r *textReader) readCell(c *column, raw []byte, line int) (float64, *fault) {
	if value, ok := c.spellings[string(raw)]; ok || c.kind == ignored {
		return value, nil
	}
	r.noteEncoding(raw)
	cell := cleanCell(raw)
	if c.kind == empty {
		if c.missing.inText(cell) {
			return math.NaN(), nil
		}
		c.kind = category
		if w := parseWritten(cell); w.isNumber() {
			c.kind, c.Unit = numbers, w.unit
		}
	}
	if c.kind == category {
		value := r.readCategory(c, cell, line)
		if c.kind == category && cell != string(raw) && len(c.spellings) < maxLevels {
			c.remember(string(raw), value)
		}
		return value, nil
	}
	value, found := r.readNumber(c, cell)
	if found != nil && c.mayBeSerial && serialNumber.MatchString(cell) {
		r.notes.list(mixedNote, c.String())
		c.leaveOut(unique)
		return 0, nil
	}
	return value, found
}

func (r *textReader) noteEncoding(raw []byte) {
	if !utf8.Valid(raw) {
		r.notes.add("text that is not UTF-8 was read as Latin-1; --encoding names another")
	}
}

func (r *textReader) readNumber(c *column, cell string) (float64, *fault) {
	if c.missing.inNumbers(cell) {
		return math.NaN(), nil
	}
	value, ok := parsePlain([]byte(cell), r.mark)
	if !ok || c.Unit != "" || !c.takes([]byte(cell)) {
		w := parseWritten(cell)
		if found := r.checkNumber(c, cell, w); found != nil {
			return 0, found
		}
		if found := r.checkMark(cell, w); found != nil {
			return 0, found
		}
		var grouped bool
		if value, grouped, _ = w.with(r.mark); grouped && !c.grouped {
			c.grouped = true
			r.notes.list("read with thousands separators", c.String())
		}
	}
	if c.missing.isValue(value) {
		return math.NaN(), nil
	}
	return value, nil
}

func (r *textReader) checkNumber(c *column, cell string, w written) *fault {
	cause, remedies := "is not a number, as others in the column are", []string{"--missing " + quote(c.reference+"="+cell)}
	switch {
	case !w.isNumber() && slices.Contains([]string{"inf", "infinity", "∞"}, strings.ToLower(strings.TrimLeft(cell, "+-"))):
		cause = "is infinite"
	case !w.isNumber():
	case w.unit != c.Unit:
		cause = "has another unit than the rest of the column"
	case w.unit != "" || c.takes([]byte(cell)):
		return nil
	default:
		cause, remedies = "may be a number or a code", []string{"--numeric " + c.reference}
	}
	if c.reference == "" {
		remedies = []string{"--missing=" + quote(cell)}
	} else if remedies = append(remedies, "--categorical "+c.reference); c != r.target {
		remedies = append(remedies, "--ignore "+c.reference)
	}
	return &fault{cause: quote(cell) + " " + cause, remedies: remedies}
}

// checkMark holds a number to the file's decimal mark, which it decides at the first number that needs one.
func (r *textReader) checkMark(cell string, w written) *fault {
	switch like := r.how.like; {
	case r.mark != undecided:
	case !w.isAmbiguous():
		r.mark = w.shows()
		r.markIsShown = r.mark != undecided
	case like != nil && like.mark != undecided:
		r.mark = like.mark
	case r.pointIsLikely && !w.pointGroups:
		r.mark = decimalPoint
		r.notes.add("took the point in numbers such as 1.234 for a decimal point; --decimal comma makes them thousands")
	default:
		cause := fmt.Sprintf("%s could be %v or %v, and neither --decimal nor a number before it tells which", quote(cell), w.withPoint, w.withComma)
		return &fault{cause: cause, remedies: []string{"--decimal point", "--decimal comma"}}
	}
	if _, _, ok := w.with(r.mark); ok {
		return nil
	}
	found := &fault{cause: fmt.Sprintf("%s is not a number with a decimal %v, which the file is taken to have", quote(cell), r.mark)}
	if !r.markIsShown {
		found.remedies = []string{fmt.Sprint("--decimal ", w.shows())}
	}
	return found
}
