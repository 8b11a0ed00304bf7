package dataset

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Weka's ARFF is delimited text under declarations of its columns.
var (
	arffStart     = regexp.MustCompile(`(?i)^(\s|[%#].*[\r\n])*@relation\s`)
	arffData      = regexp.MustCompile(`(?im)(?:^|\r)[ \t]*@data\b.*?(?:\r|\n|$)`)
	arffAttribute = regexp.MustCompile(`(?i)^\s*@attribute\s+(?:'((?:[^'\\]|\\.)*)'|"([^"]*)"|([^\s{]+))\s*(?:\{(.*?)\}?\s*$|(\w+))`)
	arffBraces    = regexp.MustCompile(`(?m)^[ \t]*\{\s*\d|,\s*\{[\d.]+\}\s*$`)
	lineEnd       = regexp.MustCompile(`\r\n|\r|\n`)
)

// lacksARFFRows reports whether text is the start of an ARFF file, short of its rows.
func lacksARFFRows(text []byte) bool {
	if !arffStart.Match(text) {
		return false
	}
	data := arffData.FindIndex(text)
	return data == nil || len(text)-data[1] < sampleBytes
}

// arffColumns reads the declarations, and makes d the dialect of the rows under them.
// It gives no columns if the text is not ARFF, or the user has dropped the declarations.
func (h head) arffColumns(d *dialect) (columns []*column, err error) {
	if !arffStart.Match(h.text) {
		return nil, nil
	}
	end := arffData.FindIndex(h.text)
	if end == nil {
		return nil, errors.New("this is an ARFF file with no @data line")
	}
	declarations := lineEnd.Split(strings.TrimRight(string(h.text[:end[1]]), "\r\n"), -1)
	if d.drops(len(declarations)) {
		return nil, nil
	}
	if arffBraces.Match(h.text[end[1]:]) {
		return nil, errors.New("this is a sparse ARFF file, or one with weights for its rows: export the table as CSV, dense ARFF or LIBSVM")
	}
	for i, line := range declarations {
		parts := arffAttribute.FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		c := &column{name: cleanCell([]byte(parts[1] + parts[2] + parts[3])), position: len(columns) + 1}
		switch strings.ToLower(parts[5]) {
		case "": // nominal, with its values listed
			c.kind, c.Exact = category, true
			values := newScanner(strings.NewReader(parts[4]), dialect{delimiter: ',', escapes: true, arff: true})
			values.scan()
			for _, value := range cleanCells(values.cells) {
				if value != "?" && usualMissing.inText(value) {
					c.NotMissing = append(c.NotMissing, value)
				}
			}
		case "numeric", "real", "integer":
			c.kind, c.Forms = numbers, AllForms
		case "string", "date":
			c.kind = category
		default:
			return nil, fmt.Errorf("line %d: this is an ARFF file with a %s attribute: export the table as CSV", i+1, quote(parts[5]))
		}
		columns = append(columns, c)
	}
	if columns == nil {
		return nil, errors.New("this is an ARFF file with no @attribute line")
	}
	d.arff, d.escapes, d.dropped = true, true, append(d.dropped, span{1, len(declarations)})
	return columns, nil
}
