package dataset

import (
	"fmt"
	"strconv"
	"strings"
)

// quote shows a user's text in a message: short, and with control characters escaped.
func quote(text string) string {
	const longest = 60
	if cut := fmt.Sprintf("%.*s", longest, text); len(cut) < len(text) {
		text = cut + "…"
	}
	return strconv.Quote(text)
}

// mostListed is the most items that a message lists.
const mostListed = 12

// listSome joins the first few of n items.
func listSome(items []string, n int) string {
	list := strings.Join(items[:min(len(items), mostListed)], ", ")
	if n > mostListed {
		list += fmt.Sprintf(" and %d more", n-mostListed)
	}
	return list
}

func joinSome(items []string) string { return listSome(items, len(items)) }

func quoteSome(texts []string) string { return joinSome(mapped(texts, quote)) }

// count writes "1 row" or "2 rows".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// notes are sentences on what was read, guessed or dropped.
type notes struct {
	all       []*note
	byHeading map[string]*note
}

// note is a sentence, or the heading of a list of n items, of which it keeps the first few.
type note struct {
	heading string
	items   []string
	n       int
}

// add notes a sentence, once.
func (n *notes) add(sentence string) *note {
	if n.byHeading == nil {
		n.byHeading = map[string]*note{}
	}
	if n.byHeading[sentence] == nil {
		n.byHeading[sentence] = &note{heading: sentence}
		n.all = append(n.all, n.byHeading[sentence])
	}
	return n.byHeading[sentence]
}

// list adds items to those under a heading.
func (n *notes) list(heading string, items ...string) {
	for _, item := range items {
		list := n.add(heading)
		if list.n++; list.n <= mostListed {
			list.items = append(list.items, item)
		}
	}
}

// lines gives each note after a prefix.
func (n *notes) lines(prefix string) []string {
	lines := make([]string, len(n.all))
	for i, note := range n.all {
		if lines[i] = prefix + note.heading; note.n > 0 {
			lines[i] += ": " + listSome(note.items, note.n)
		}
	}
	return lines
}

// FileError is a failure to read or use a data file.
type FileError struct {
	Path string
	Err  error
}

func (e *FileError) Error() string { return e.Path + ": " + e.Err.Error() }

func (e *FileError) Unwrap() error { return e.Err }

func fileError(path string, err error) error { return &FileError{path, err} }
