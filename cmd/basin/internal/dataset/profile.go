package dataset

import (
	"math"
	"slices"
	"strings"
)

// profile is what tells a column of identifiers from a column of features.
type profile struct {
	values int       // that are not missing
	first  []float64 // the first values, while they are all whole
	broken bool      // whether a value was not whole
}

func profileColumns(t *table) []profile {
	const numbersKept = 1 << 20
	keep := min(1000, numbersKept/len(t.columns))
	profiles := make([]profile, len(t.columns))
	t.eachRow(sequence(0, t.rows), func(_ int, cells []float64) {
		for j, value := range cells {
			if math.IsNaN(value) {
				continue
			}
			p := &profiles[j]
			if p.values++; p.values <= keep && !p.broken {
				p.first, p.broken = append(p.first, value), value != math.Trunc(value)
			}
		}
	})
	return profiles
}

// mostlyDiffer reports whether so many categories would teach a network nothing.
func (p profile) mostlyDiffer(categories int) bool {
	const few = 20
	return categories > few && 2*categories > p.values
}

// looksLikeRowNames holds for the column without a name that pandas and R write
// before the others. Its numbers start again where tables were joined.
func (p profile) looksLikeRowNames(c *column, isFirstReader bool) bool {
	isUnnamed := c.name == "" && c.position == 1 || strings.HasPrefix(c.name, "Unnamed: 0")
	switch {
	case isFirstReader:
		return isUnnamed && c.kind == numbers && p.neverRepeats()
	case !isUnnamed && c.name != "...1", c.exact, p.broken:
		return false
	case c.kind == category:
		return len(c.levels) == p.values
	}
	steps := 0
	for i := 1; i < len(p.first); i++ {
		if p.first[i] == p.first[i-1]+1 {
			steps++
		}
	}
	return p.neverRepeats() || p.distinct() > fewValues || 2*(steps+1) > len(p.first)
}

func (p profile) distinct() int { return len(slices.Compact(slices.Sorted(slices.Values(p.first)))) }

// neverRepeats holds for whole numbers that are all different.
func (p profile) neverRepeats() bool { return !p.broken && p.distinct() == len(p.first) }

// looksLikeIdentifier also wants too many of them for that to be chance.
func (p profile) looksLikeIdentifier() bool {
	const enough = 50
	return len(p.first) >= enough && p.neverRepeats()
}
