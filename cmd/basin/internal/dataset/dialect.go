package dataset

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// dialect is how a text is cut into records and cells.
type dialect struct {
	delimiter byte
	// escapes says that a backslash protects a quote inside quotes, as R's write.table has it.
	escapes bool
	// arff adds single quotes, and comments that start with %.
	arff    bool
	dropped []span
	// dropFlag is the flag that adds to dropped, or empty if none does.
	dropFlag string
}

// delimiters are tried in this order, and the first wins a tie: with decimal
// commas, a comma also splits every row evenly.
var delimiters = []byte{'\t', ';', '|', ','}

const (
	// noDelimiter reads each line as one cell: no line holds it.
	noDelimiter = '\n'
	// blanks is any run of spaces and tabs.
	blanks = ' '
)

var delimiterNames = map[byte]string{'\t': "tab", ';': "semicolon", '|': "pipe", ',': "comma", blanks: "space"}

// excelDelimiterLine is a first line that tells Excel the delimiter.
var excelDelimiterLine = regexp.MustCompile(`(?i)^"?sep=([[:punct:]\t])"?[,;]*(?:\r|\n)`)

// dialect gives what the flags and the text itself declare. The delimiter is 0 if neither does.
func (h head) dialect(how reading) (d dialect, err error) {
	d.dropFlag = how.dropFlag
	if d.delimiter, err = how.delimiter(); err != nil {
		return d, err
	}
	if d.dropped, err = how.droppedLines(); err != nil {
		return d, err
	}
	if declared := excelDelimiterLine.FindSubmatch(h.text); declared != nil {
		d.delimiter, d.dropped = cmp.Or(d.delimiter, declared[1][0]), append(d.dropped, span{1, 1})
	}
	return d, nil
}

func (d dialect) drops(line int) bool {
	return slices.ContainsFunc(d.dropped, func(lines span) bool { return lines.contains(line) })
}

// split is how a dialect cuts the first records.
type split struct {
	dialect
	records int
	// even have the usual number of cells, if that is more than one.
	even     int
	hasWider bool
	// strayQuotes counts the records with a quote that encloses no whole cell.
	strayQuotes int
}

func (s split) share() float64 { return float64(s.even) / float64(max(s.records, 1)) }

// guess completes d with the delimiter that splits the records most evenly.
// Blanks serve if nothing else does, or if they plainly do better.
func (h head) guess(d dialect, how reading) dialect {
	if d.delimiter != 0 {
		return h.split(d, d.delimiter).dialect
	}
	d.delimiter = noDelimiter
	best := split{dialect: d}
	if firstLine := h.text[:max(0, indexLineEnd(h.text))]; how.like != nil && how.like.hasName(cleanCell(firstLine)) {
		return d // a table of one column
	}
	for _, delimiter := range delimiters {
		if s := h.split(d, delimiter); s.share() > best.share() {
			best = s
		}
	}
	if how.labels {
		return best.dialect
	}
	if spaced := h.split(d, blanks); spaced.even > 0 && (best.even == 0 || h.blanksDoBetter(spaced, best)) {
		return spaced.dialect
	}
	return best.dialect
}

// blanksDoBetter holds if the other delimiter is only one of the blanks, or stands within cells.
func (h head) blanksDoBetter(spaced, other split) bool {
	switch {
	case spaced.share() < other.share():
		return false
	case other.delimiter == '\t' && other.hasWider && spaced.even == spaced.records:
		return true
	case 2*(other.strayQuotes-spaced.strayQuotes) > other.even:
		return true
	}
	numbers, runs := h.countNumbers(other.dialect)
	spacedNumbers, _ := h.countNumbers(spaced.dialect)
	return 2*runs >= other.records && spacedNumbers > numbers
}

// countNumbers counts the cells that are numbers, and the records with a cell that is several.
func (h head) countNumbers(d dialect) (numbers, runs int) {
	_ = h.scan(d, func(s *scanner) { // the full reading meets any error in its turn
		hasRun := false
		for _, raw := range s.cells {
			cell := cleanCell(raw)
			if parseWritten(cell).isNumber() {
				numbers++
				continue
			}
			previous := false
			for word := range strings.FieldsSeq(cell) {
				isNumber := parseWritten(word).isNumber()
				hasRun, previous = hasRun || previous && isNumber, isNumber
			}
		}
		if hasRun {
			runs++
		}
	})
	return numbers, runs
}

// split tries a delimiter, with backslash escapes if they make for a cleaner cut.
func (h head) split(d dialect, delimiter byte) split {
	d.delimiter = delimiter
	plain := h.measure(d)
	if d.escapes || !bytes.Contains(h.text, []byte(`\"`)) {
		return plain
	}
	d.escapes = true
	if escaped := h.measure(d); escaped.even-escaped.strayQuotes > plain.even-plain.strayQuotes && escaped.share() >= plain.share() {
		return escaped
	}
	return plain
}

func (h head) measure(d dialect) split {
	result := split{dialect: d}
	var widths []int
	err := h.scan(d, func(s *scanner) {
		switch first := s.cells[0]; {
		case s.comment:
			return
		case d.delimiter == '\t' && (bytes.HasSuffix(first, []byte(",")) || bytes.HasSuffix(first, []byte(";"))):
			widths = append(widths, 1) // the tab only pads the real delimiter
		default:
			widths = append(widths, len(s.cells))
		}
		if s.strayQuote {
			result.strayQuotes++
		}
	})
	if errors.Is(err, errTooWide) {
		return split{dialect: d, records: 1, even: 1} // so that the limit is what gets reported
	}
	usual, n := commonest(widths)
	if result.records = len(widths); usual > 1 {
		result.even, result.hasWider = n, slices.Max(widths) > usual
	}
	return result
}

// commonest gives the most frequent width and its count. The wider wins a tie.
func commonest(widths []int) (width, n int) {
	counts := map[int]int{}
	for _, w := range widths {
		if counts[w]++; counts[w] > n || counts[w] == n && w > width {
			width, n = w, counts[w]
		}
	}
	return width, n
}
