package dataset

import (
	"maps"
	"slices"
	"strings"
)

// missingMarks tells which cells stand for no value.
type missingMarks struct {
	// marks are in lower case. Those that are false count only among numbers: "None" is a fine category.
	marks map[string]bool
	// numbers are the user's marks that are numbers, so that -999 also matches -999.0.
	numbers []float64
}

var usualMissing = missingMarks{marks: map[string]bool{
	"": true, "na": true, "n/a": true, "nan": true, "-nan": true, "null": true, "?": true, "<na>": true, `\n`: true,
	"#n/a": true, "#div/0!": true, "#value!": true, "#ref!": true, "#num!": true, "#name?": true, "#null!": true,
	"none": false, "nil": false, "missing": false, "n.a.": false, "nat": false, "0000-00-00": false, "0000-00-00 00:00:00": false,
	"-": false, "--": false, "–": false, "—": false, ".": false, "..": false,
}}

// with gives m less some marks and then with some more.
func (m missingMarks) with(missing, notMissing []string) missingMarks {
	if missing == nil && notMissing == nil {
		return m
	}
	m = missingMarks{maps.Clone(m.marks), slices.Clone(m.numbers)}
	for _, mark := range notMissing {
		delete(m.marks, strings.ToLower(mark))
		if value, ok := parsePlain(mark, decimalPoint); ok {
			m.numbers = slices.DeleteFunc(m.numbers, func(v float64) bool { return v == value })
		}
	}
	for _, mark := range missing {
		m.marks[strings.ToLower(cleanCell(mark))] = true
		if value, ok := parsePlain(mark, decimalPoint); ok {
			m.numbers = append(m.numbers, value)
		}
	}
	return m
}

// anyColumnMarks are the marks of any column, for use before the columns are known.
func anyColumnMarks(flags Flags) missingMarks {
	missing := slices.Clone(flags.Missing)
	for _, mark := range flags.Missing {
		if _, value, ok := strings.Cut(mark, "="); ok {
			missing = append(missing, value)
		}
	}
	return usualMissing.with(missing, flags.NotMissing)
}

func (m missingMarks) inText(cell string) bool { return m.marks[strings.ToLower(cell)] }

func (m missingMarks) inNumbers(cell string) bool {
	_, isMark := m.marks[strings.ToLower(cell)]
	return isMark
}

func (m missingMarks) isValue(value float64) bool { return slices.Contains(m.numbers, value) }
