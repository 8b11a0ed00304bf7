package dataset

import (
	"errors"
	"fmt"
	"strings"
)

// fault is why one row cannot be read.
type fault struct {
	cause string
	// remedies are flags that would let the row be read.
	remedies []string
	isMisfit bool // whether it has a wrong number of cells
}

func (f *fault) Error() string { return f.cause }

// advise ends a message with the flags that can settle it, if there are any.
func advise(cause string, remedies ...string) error {
	switch last := len(remedies) - 1; last {
	case -1:
		return errors.New(cause + ": correct it")
	case 0:
		return fmt.Errorf("%s: correct it, or pass %s", cause, remedies[0])
	default:
		return fmt.Errorf("%s: correct it, or pass %s or %s", cause, strings.Join(remedies[:last], ", "), remedies[last])
	}
}

// dropping is the remedy of leaving lines out, where a flag can do that.
func (d dialect) dropping(lines ...span) []string {
	if d.dropFlag == "" {
		return nil
	}
	return []string{d.dropFlag + " " + strings.ReplaceAll(enumerate(len(lines), func(i int) string { return lines[i].String() }), " ", "")}
}

// faults gathers all the rows that cannot be read, so that the advice to drop
// lines is given once, whole, and only if a table would be left.
type faults struct {
	first   *fault
	rows    int
	misfits int    // of those, the rows with a wrong number of cells
	lines   []span // up to one more than a message can list
}

func (f *faults) add(found *fault, lines span) {
	if f.rows++; f.first == nil {
		f.first = found
	}
	if found.isMisfit {
		f.misfits++
	}
	if last := len(f.lines) - 1; last >= 0 && f.lines[last].last+1 == lines.first {
		f.lines[last].last = lines.last
	} else if len(f.lines) <= mostListed {
		f.lines = append(f.lines, lines)
	}
}

// err is nil if there was no fault.
func (f *faults) err(d dialect, goodRows int) error {
	switch {
	case f.rows == 0:
		return nil
	case f.misfits > goodRows:
		return fmt.Errorf("%s, and %d of its %d rows do not fit: this is not a table that basin can read", f.first.cause, f.misfits, f.rows+goodRows)
	}
	cause, remedies := f.first.cause, f.first.remedies
	if f.rows > 1 {
		cause += fmt.Sprintf(" (the first of %d rows that cannot be read)", f.rows)
	}
	if len(f.lines) <= mostListed && goodRows > 0 {
		remedies = append(remedies, d.dropping(f.lines...)...)
	}
	return advise(cause, remedies...)
}
