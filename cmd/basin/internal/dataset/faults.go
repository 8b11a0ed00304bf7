package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// fault is why a row or a file cannot be read.
type fault struct {
	cause string
	// remedies are flags, each as its words, of which any one would let it be read.
	remedies [][]string
	column   *column
	// word is a cell that could be taken for a missing value.
	word string
	// isNoRow says that the line has a wrong number of cells, or words in place of most of its numbers.
	isNoRow, hasNumber bool
}

// flag gives the words of a flag, or none if it has no name or no value.
func flag(name, value string) []string {
	switch {
	case name == "" || value == "":
		return nil
	case strings.HasPrefix(value, "-"):
		return []string{"--" + name + "=" + value}
	}
	return []string{"--" + name, value}
}

func refuse(cause string, remedies ...[]string) error {
	return &fault{cause: cause, remedies: remedies}
}

// Remedies gives the flags that an error names, each as its words.
func Remedies(err error) [][]string {
	found, ok := errors.AsType[*fault](err)
	if !ok {
		return nil
	}
	return filter(found.remedies, func(words []string) bool { return words != nil })
}

var plainWord = regexp.MustCompile(`^[\w=,.+-]+$`)

func (f *fault) Error() string {
	flags := mapped(Remedies(f), func(words []string) string {
		if last := len(words) - 1; !plainWord.MatchString(words[last]) {
			words = append(words[:last:last], fmt.Sprintf("%.200q", words[last]))
		}
		return strings.Join(words, " ")
	})
	if len(flags) == 0 {
		return f.cause
	}
	return f.cause + ". To go on, pass " + strings.Join(flags, " or ")
}

// mark gives a value of --missing or --not-missing that is about this column, if a flag can name it.
func (c *column) mark(value string) string {
	return strings.TrimPrefix(c.reference+"="+kong.JoinEscaped([]string{value}, ','), "=")
}

// faults gathers the rows that cannot be read, so that the advice is given once and whole.
type faults struct {
	first *fault
	rows  int
	// marks are the stray words, and lines those that are no rows. Both stop when they are too many to list.
	marks               []string
	lines               []span
	noRows, withNumbers int
}

func (f *faults) add(found *fault, line int) {
	f.first, f.rows = cmp.Or(f.first, found), f.rows+1
	if found.word != "" && len(f.marks) <= mostListed && !slices.Contains(f.marks, found.column.mark(found.word)) {
		f.marks = append(f.marks, found.column.mark(found.word))
	}
	if !found.isNoRow {
		return
	}
	f.noRows++
	if found.hasNumber {
		f.withNumbers++
	}
	if last := len(f.lines) - 1; last >= 0 && f.lines[last].last+1 == line {
		f.lines[last].last = line
	} else if len(f.lines) <= mostListed {
		f.lines = append(f.lines, span{line, line})
	}
}

// err is nil if there was no fault. Its advice loses no more than a few values or damaged rows.
func (f *faults) err(t *table) error {
	if f.rows == 0 {
		return nil
	}
	cause, remedies := f.first.cause, f.first.remedies
	if f.noRows > t.rows && f.first.isNoRow {
		return fmt.Errorf("%s, and %d of its %d rows do not fit: this is not a table that basin can read",
			cause, f.noRows, f.rows+t.rows)
	}
	if f.rows > 1 {
		cause += fmt.Sprintf(" (the first of %d rows found that cannot be read)", f.rows)
	}
	few := max(3, t.rows/20)
	if f.first.column == t.target { // it cannot be left out, and amounts make no classes
		remedies = filter(remedies, func(words []string) bool {
			return words != nil && words[0] != "--ignore" && (words[0] != "--categorical" || f.first.word != "")
		})
	}
	losesValues := f.rows > few && hasDigit(f.first.word)
	switch {
	case f.first.word != "" && len(f.marks) <= mostListed && !losesValues:
		remedies = append([][]string{flag("missing", strings.Join(f.marks, ","))}, remedies...)
	case f.first.isNoRow && len(f.lines) <= mostListed && f.withNumbers <= few:
		remedies = [][]string{flag(t.flags.dropFlag(), strings.Join(mapped(f.lines, span.String), ","))}
	}
	return refuse(cause, remedies...)
}
