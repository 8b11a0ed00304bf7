package dataset

import (
	"math"
	"slices"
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

// looksLikeIndex holds for whole numbers that never repeat.
func (p profile) looksLikeIndex() bool {
	return !p.broken && len(slices.Compact(slices.Sorted(slices.Values(p.first)))) == len(p.first)
}

// looksLikeIdentifier also wants too many of them for that to be chance.
func (p profile) looksLikeIdentifier() bool {
	const enough = 50
	return len(p.first) >= enough && p.looksLikeIndex()
}
