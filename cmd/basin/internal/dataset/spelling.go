package dataset

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// cleanCell gives a cell with its accents composed, and without the blanks around it.
func cleanCell(raw string) string { return norm.NFC.String(trimBlanks(raw)) }

func trimBlanks(cell string) string {
	const endOfDOSFile, zeroWidthSpace, byteOrderMark = 0x1a, 0x200b, 0xfeff
	if n := len(cell); n > 0 && isVisible(cell[0]) && isVisible(cell[n-1]) {
		return cell
	}
	return strings.TrimFunc(cell, func(r rune) bool {
		return unicode.IsSpace(r) || r == 0 || r == endOfDOSFile || r == zeroWidthSpace || r == byteOrderMark
	})
}

func isVisible(b byte) bool { return '!' <= b && b <= '~' }

func hasLetter(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

// casedKey is equal for spellings that differ only in spacing, character width or a final period.
func casedKey(text string) string {
	return strings.TrimSuffix(strings.Join(strings.Fields(width.Fold.String(text)), " "), ".")
}

// valueKey is casedKey without letter case. A single letter keeps its case,
// which in codes and in handwriting data tells categories apart.
func valueKey(text string) string {
	if utf8.RuneCountInString(text) == 1 {
		return width.Fold.String(text)
	}
	return cases.Fold().String(casedKey(text))
}

var wordBreaks = strings.NewReplacer(" ", "", "_", "", "-", "", "#", "")

func foldName(name string) string {
	return cases.Fold().String(strings.Join(strings.Fields(width.Fold.String(norm.NFC.String(name))), " "))
}

// nameKey is equal for spellings of one column's name: bill_length and Bill Length.
func nameKey(name string) string { return wordBreaks.Replace(foldName(name)) }

// nameKeys match names more and more loosely.
var nameKeys = []func(string) string{func(name string) string { return name }, foldName, nameKey}

// columnName writes each byte that is not UTF-8 as \xf6, so that the name can be stored and shown.
func columnName(cell string) string {
	if utf8.ValidString(cell) {
		return cell
	}
	return strings.Trim(strconv.QuoteToASCII(cell), `"`)
}

func isGarbled(name string) bool { return strings.Contains(name, `\x`) }

var foreignLetter = regexp.MustCompile(`\\x[0-9a-f]{2}|[^\x00-\x7f]`)

// asciiKey is equal for a garbled name and the name that was meant: Gr\xf6\xdfe and Größe.
func asciiKey(name string) string { return nameKey(foreignLetter.ReplaceAllString(name, "?")) }

// countNames counts how many of some names a record has.
func countNames(r record, names ...string) int {
	cells := map[string]bool{}
	for _, cell := range r.filled() {
		cells[nameKey(columnName(cell))] = true
	}
	return countFunc(names, func(name string) bool { return name != "" && cells[nameKey(name)] })
}
