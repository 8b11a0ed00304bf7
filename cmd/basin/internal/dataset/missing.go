package dataset

import (
	"maps"
	"slices"
	"strings"
)

var (
	// usualMarks mean a missing value in any column, in any letter case.
	usualMarks = []string{
		"na", "n/a", "nan", "-nan", "null", "?", "<na>", `\n`,
		"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!",
	}
	// numberMarks mean it only among numbers: "None" is a fine category.
	numberMarks = []string{"none", "nil", "missing", "n.a.", "-", "--", "–", "—", ".", ".."}
)

// missingMarks tells which cells stand for no value.
type missingMarks struct {
	anywhere, amongNumbers map[string]bool
	// numbers are the user's marks that are numbers, so that -999 also matches -999.0.
	numbers []float64
}

var usualMissing = newMissingMarks()

func newMissingMarks() missingMarks {
	m := missingMarks{anywhere: map[string]bool{"": true}, amongNumbers: map[string]bool{}}
	for _, mark := range usualMarks {
		m.anywhere[mark] = true
	}
	for _, mark := range numberMarks {
		m.amongNumbers[mark] = true
	}
	return m
}

// with gives m less some marks and then with some more.
func (m missingMarks) with(missing, notMissing []string) missingMarks {
	if missing == nil && notMissing == nil {
		return m
	}
	m = missingMarks{maps.Clone(m.anywhere), maps.Clone(m.amongNumbers), slices.Clone(m.numbers)}
	for _, mark := range notMissing {
		delete(m.anywhere, strings.ToLower(mark))
		delete(m.amongNumbers, strings.ToLower(mark))
		if value, ok := parsePlain([]byte(mark), decimalPoint); ok {
			m.numbers = slices.DeleteFunc(m.numbers, func(v float64) bool { return v == value })
		}
	}
	for _, mark := range missing {
		m.anywhere[strings.ToLower(cleanCell([]byte(mark)))] = true
		if value, ok := parsePlain([]byte(mark), decimalPoint); ok {
			m.numbers = append(m.numbers, value)
		}
	}
	return m
}

// columnMarks gives each column's marks: the file's, and then its own.
func columnMarks(columns []*column, flags Flags) []missingMarks {
	marks, general := make([]missingMarks, len(columns)), usualMissing.with(flags.Missing, flags.NotMissing)
	for j, c := range columns {
		marks[j] = general.with(c.missing, c.notMissing)
	}
	return marks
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

func (m missingMarks) inText(cell string) bool { return m.anywhere[strings.ToLower(cell)] }

func (m missingMarks) inNumbers(cell string) bool {
	lower := strings.ToLower(cell)
	return m.anywhere[lower] || m.amongNumbers[lower]
}

func (m missingMarks) isValue(value float64) bool { return slices.Contains(m.numbers, value) }
