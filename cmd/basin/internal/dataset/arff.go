package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Weka's ARFF is delimited text under declarations of its columns.
var (
	arffStart     = regexp.MustCompile(`(?i)^\s*@relation(\s|$)`)
	arffData      = regexp.MustCompile(`(?i)^\s*@data\b`)
	arffAttribute = regexp.MustCompile(
		`(?i)^\s*@attribute\s+(?:'((?:[^'\\]|\\.)*)'|"([^"]*)"|([^\s{]+))\s*(?:\{(.*?)\}?\s*$|(\w+))`)
	arffBraces = regexp.MustCompile(`^\s*\{\s*\d|,\s*\{[\d.]+\}\s*$`)
)

// readARFFColumns reads the declarations, up to the rows. It gives no columns if the text is not ARFF.
func readARFFColumns(text *lines) (columns []*column, err error) {
	first := slices.IndexFunc(text.ahead, func(l line) bool { return !isRemark(l.text) })
	if first < 0 || !arffStart.Match(text.ahead[first].text) {
		return nil, nil
	}
	for {
		next, ok := text.next()
		if !ok {
			return nil, cmp.Or(text.err, errors.New("this is an ARFF file with no @data line"))
		}
		if arffData.Match(next.text) {
			break
		}
		if parts := arffAttribute.FindStringSubmatch(string(next.text)); parts != nil {
			c := &column{name: columnName(cleanCell(parts[1] + parts[2] + parts[3])), position: len(columns) + 1}
			if err := c.declare(strings.ToLower(parts[5]), parts[4]); err != nil {
				return nil, fmt.Errorf("line %d: %w", next.number, err)
			}
			columns = append(columns, c)
		}
		if len(columns) > maxColumns {
			return nil, fmt.Errorf("the table is %w", errTooWide)
		}
	}
	text.readAhead(sampleRows, sampleBytes)
	if slices.ContainsFunc(text.ahead, func(l line) bool { return arffBraces.Match(l.text) }) {
		return nil, errors.New("this is a sparse ARFF file, or one with weights for its rows: " +
			"export the table as CSV, dense ARFF or LIBSVM")
	}
	if columns == nil {
		return nil, errors.New("this is an ARFF file with no @attribute line")
	}
	return columns, nil
}

// declare gives a column an ARFF type, or with none the values of a nominal attribute.
func (c *column) declare(kind, values string) error {
	switch kind {
	case "":
		var listed record
		(&records{delimiter: ',', isARFF: true}).splitLoosely(&listed, values)
		c.kind, c.Exact = category, true
		isMark := func(value string) bool { return value != "?" && usualMissing.inText(value) }
		c.NotMissing = filter(mapped(listed.cells, cleanCell), isMark)
	case "numeric", "real", "integer":
		c.kind, c.Forms = numbers, AllForms
	case "string":
		c.kind = category
	case "date": // its cells show how it is written
	default:
		return fmt.Errorf("this is an ARFF file with a %s attribute: export the table as CSV", quote(kind))
	}
	return nil
}
