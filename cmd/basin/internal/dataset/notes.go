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

// enumerate joins the first few of n items.
func enumerate(n int, item func(i int) string) string {
	shown := make([]string, min(n, mostListed))
	for i := range shown {
		shown[i] = item(i)
	}
	list := strings.Join(shown, ", ")
	if n > mostListed {
		list += fmt.Sprintf(" and %d more", n-mostListed)
	}
	return list
}

func joinSome(items []string) string {
	return enumerate(len(items), func(i int) string { return items[i] })
}

func quoteSome(texts []string) string {
	return enumerate(len(texts), func(i int) string { return quote(texts[i]) })
}

// count writes "1 row" or "2 rows".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// notes are sentences on what was read, guessed or dropped.
type notes []string

func (n *notes) add(sentence string) { *n = append(*n, sentence) }

// addList notes the items after their heading, if there are any.
func (n *notes) addList(heading string, items []string) {
	if len(items) > 0 {
		n.add(heading + ": " + joinSome(items))
	}
}

// about puts a file's name before each note.
func (n notes) about(path string) notes {
	named := make(notes, len(n))
	for i, note := range n {
		named[i] = path + ": " + note
	}
	return named
}

// FileError is a failure to read or use a data file.
type FileError struct {
	Path string
	Err  error
}

func (e *FileError) Error() string { return e.Path + ": " + e.Err.Error() }

func (e *FileError) Unwrap() error { return e.Err }

func fileError(path string, err error) error { return &FileError{path, err} }
