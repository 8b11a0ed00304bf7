package export

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Replicas is a set of replicas, as ranges that ascend and do not touch.
type Replicas []stretch

type stretch struct{ first, last int }

// ParseReplicas reads a list such as 0-15,40 of replicas below count. The empty list is all of them.
func ParseReplicas(text string, count int) (Replicas, error) {
	if text == "" {
		return Replicas{{0, count - 1}}, nil
	}
	var listed, joined Replicas
	for item := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.Atoi(strings.TrimSpace(from))
		last, errLast := strconv.Atoi(strings.TrimSpace(to))
		switch {
		case errFirst != nil || errLast != nil || last < first:
			return nil, fmt.Errorf("--replicas %s: want numbers and ascending ranges, such as 0-15,40", text)
		case last >= count:
			return nil, fmt.Errorf("--replicas %s is out of range: the run has replicas 0 to %d", text, count-1)
		}
		listed = append(listed, stretch{first, last})
	}
	slices.SortFunc(listed, func(a, b stretch) int { return cmp.Compare(a.first, b.first) })
	for _, s := range listed {
		if n := len(joined); n > 0 && s.first <= joined[n-1].last+1 {
			joined[n-1].last = max(joined[n-1].last, s.last)
		} else {
			joined = append(joined, s)
		}
	}
	return joined, nil
}

// Count is how many replicas there are.
func (rs Replicas) Count() (count int) {
	for _, s := range rs {
		count += s.last - s.first + 1
	}
	return count
}

func (rs Replicas) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, s := range rs {
			for replica := s.first; replica <= s.last; replica++ {
				if !yield(replica) {
					return
				}
			}
		}
	}
}

// unit is consecutive replicas, and the place of the first among all those chosen.
type unit struct{ first, count, place int }

// waves cuts the replicas into units of at most a size, and yields a number of those at a time.
func (rs Replicas) waves(size, units int) iter.Seq[[]unit] {
	return func(yield func([]unit) bool) {
		var wave []unit
		place := 0
		for _, s := range rs {
			for first := s.first; first <= s.last; first += size {
				if len(wave) == units {
					if !yield(wave) {
						return
					}
					wave = nil
				}
				u := unit{first, min(size, s.last-first+1), place}
				wave, place = append(wave, u), place+u.count
			}
		}
		yield(wave)
	}
}
