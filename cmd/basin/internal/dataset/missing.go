package dataset

import (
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

func newMissingMarks(flags Flags) missingMarks {
	m := missingMarks{anywhere: map[string]bool{"": true}, amongNumbers: map[string]bool{}}
	for _, mark := range usualMarks {
		m.anywhere[mark] = true
	}
	for _, mark := range numberMarks {
		m.amongNumbers[mark] = true
	}
	for _, value := range flags.NotMissing {
		delete(m.anywhere, strings.ToLower(value))
		delete(m.amongNumbers, strings.ToLower(value))
	}
	for _, mark := range flags.Missing {
		m.anywhere[strings.ToLower(cleanCell([]byte(mark)))] = true
		if value, ok := parsePlain([]byte(mark), decimalPoint); ok {
			m.numbers = append(m.numbers, value)
		}
	}
	return m
}

func (m missingMarks) inText(cell string) bool { return m.anywhere[strings.ToLower(cell)] }

func (m missingMarks) inNumbers(cell string) bool {
	lower := strings.ToLower(cell)
	return m.anywhere[lower] || m.amongNumbers[lower]
}

func (m missingMarks) isValue(value float64) bool { return slices.Contains(m.numbers, value) }
