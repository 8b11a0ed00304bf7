// Package texttable writes tables as Markdown or as aligned text.
package texttable

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Table is a header row followed by the other rows.
type Table [][]string

// Markdown returns the table in GitHub's syntax.
func (t Table) Markdown() string {
	var out strings.Builder
	for i, row := range t {
		for _, cell := range row {
			fmt.Fprintf(&out, "| %s ", EscapeMarkdown(cell))
		}
		out.WriteString("|\n")
		if i == 0 {
			out.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return out.String()
}

// Text returns the table in aligned columns.
func (t Table) Text() string {
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range t {
		cells := slices.Clone(row)
		for i := range cells {
			cells[i] = Printable(cells[i])
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // a strings.Builder never fails
	return out.String()
}

// Printable replaces the characters that a terminal would act on.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "|", `\|`, "*", `\*`, "_", `\_`, "`", "\\`", "[", `\[`, "]", `\]`, "~", `\~`, "<", "&lt;", "&", "&amp;")

// EscapeMarkdown makes text read as itself in Markdown.
func EscapeMarkdown(text string) string { return markdownEscapes.Replace(Printable(text)) }
