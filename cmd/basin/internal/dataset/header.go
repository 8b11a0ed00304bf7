package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// padShortHeader finds a header that has no cell over the rows' names, as R's
// write.table leaves it, and gives it one. It gives the record's index, or -1.
func (f layoutFinder) padShortHeader() int {
	i := slices.IndexFunc(f.records, func(r record) bool { return !r.comment && r.fits(f.width) }) - 1
	if i < 0 || f.how.Header == "no" || !f.isOneShort(f.records[i]) || f.isNames(f.records[i+1]) || f.namesTarget(f.records[i+1]) {
		return -1
	}
	header, rows := f.records[i], f.records[i+1:]
	header.cells, header.numbers = slices.Insert(slices.Clone(header.cells), 0, ""), slices.Insert(slices.Clone(header.numbers), 0, written{})
	numbers, words := f.tally(header)
	_, recurs := f.compareText(header, rows)
	isSaid := f.how.Header == "yes"
	isPlain := startWithNames(rows) && (f.namesTarget(header) || f.namesTrainingColumns(header) || numbers == 0 && (words > 0 || !recurs))
	if !isSaid && !isPlain {
		return -1
	}
	f.records[i] = header
	return i
}

func (f layoutFinder) isOneShort(r record) bool {
	return !r.comment && r.used() == f.width-1 && r.filled() >= max(2, f.width-1)
}

// startWithNames holds if the rows' first cells all differ, and do not begin with a fraction.
func startWithNames(rows []record) bool {
	seen := map[string]bool{"": true}
	for i, r := range rows {
		if value := r.numbers[0].withPoint; seen[r.cells[0]] || i == 0 && value != math.Trunc(value) {
			return false
		}
		seen[r.cells[0]] = true
	}
	return true
}

// isNames holds for a record that could be a header of words.
func (f layoutFinder) isNames(r record) bool {
	if !r.fits(f.width) || 2*r.filled() < f.width {
		return false
	}
	numbers, words := f.tally(r)
	return numbers == 0 && (words > 0 || f.headsIndexedText(r))
}

// headsIndexedText holds for the header of a table whose only numbers are its unnamed index.
func (f layoutFinder) headsIndexedText(r record) bool {
	if !f.numeric[0] || r.cells[0] != "" || r.line > f.firstNumbered || slices.Contains(f.numeric[1:], true) {
		return false
	}
	_, recurs := f.compareText(r, slices.DeleteFunc(slices.Clone(f.records), func(other record) bool { return other.line <= r.line }))
	return r.filled() == f.width-1 && (!recurs || f.namesTarget(r))
}

// namesTrainingColumns holds for a record with the names of over half the columns that training used.
func (f layoutFinder) namesTrainingColumns(r record) bool {
	like := f.how.like
	if like == nil || !like.named || !r.fits(f.width) {
		return false
	}
	cells, found := map[string]bool{}, 0
	for _, cell := range r.cells {
		cells[nameKey(cell)] = true
	}
	for _, c := range like.features {
		if c.name != "" && cells[nameKey(c.name)] {
			found++
		}
	}
	return 2*found > len(like.features)
}

// bestNames picks the header among the records above the rows, or gives -1. A
// row of group names or of units has fewer different cells than the header has.
func (f layoutFinder) bestNames(above []record) int {
	best, bestScore := -1, 0
	for i, r := range above {
		if !f.isNames(r) {
			continue
		}
		distinct := slices.Compact(slices.Sorted(slices.Values(append([]string{""}, r.cells...))))
		// Of equals, the first is the header and the second its units, unless they stand apart.
		score := len(distinct)
		if score > bestScore || score == bestScore && (r.line > above[best].line+1 || above[best].comment) {
			best, bestScore = i, score
		}
	}
	return best
}

// namesColumns judges a first record that has numbers where the rows have them,
// or heads a table with no numbers at all.
func (f layoutFinder) namesColumns(first record, below []record) (bool, error) {
	numbers, words := f.tally(first)
	lonely, recurs := f.compareText(first, below)
	counts := countsFromZero(first)
	switch {
	case !recurs && (f.namesTarget(first) || f.headsIndex(first, below)):
		return true, nil
	case counts && (words > 0 || lonely >= 0 || first.cells[0] == "" || hasFractions(below)):
		return true, nil // as pandas names the columns of a plain array
	case counts:
		return false, ambiguousHeader(first, 0, "the cells count 0, 1, 2…, as names or as data might")
	case words > 0:
		return false, ambiguousHeader(first, f.firstWord(first), "the row mixes words and numbers")
	case numbers == 0 && !recurs:
		return true, nil
	case lonely >= 0 && !recurs:
		return false, ambiguousHeader(first, lonely, "no row below has this value")
	}
	return false, nil
}

// headsIndex holds for a record whose only empty cell stands over an index, so that its numbers are names, as years are.
func (f layoutFinder) headsIndex(r record, below []record) bool {
	return f.how.like == nil && r.cells[0] == "" && r.filled() == f.width-1 && len(below) > 2 && startWithNames(below)
}

func ambiguousHeader(r record, j int, cause string) error {
	return fmt.Errorf("line %d, column %d (%s): cannot tell whether this line names the columns, because %s; pass --header yes or --header no",
		r.line, j+1, quote(r.cells[j]), cause)
}

func (f layoutFinder) namesTarget(r record) bool {
	_, isPosition := parseSpan(f.how.Target)
	target := nameKey(f.how.Target)
	return target != "" && !isPosition && slices.ContainsFunc(r.cells, func(cell string) bool { return nameKey(cell) == target })
}

func (f layoutFinder) firstWord(r record) int {
	for j, numeric := range f.numeric {
		if numeric && !r.numbers[j].isNumber() && !f.missing.inNumbers(r.cells[j]) {
			return j
		}
	}
	return 0
}

// compareText looks for the first record's text below it. lonely is a column
// whose other values all repeat while this one does not, or -1.
func (f layoutFinder) compareText(first record, below []record) (lonely int, recurs bool) {
	lonely = -1
	for j, cell := range first.cells[:min(f.width, len(first.cells))] {
		if f.numeric[j] || f.missing.inText(cell) {
			continue
		}
		seen, rows := map[string]bool{}, 0
		for _, r := range below {
			if r.fits(f.width) {
				seen[strings.ToLower(r.cells[j])] = true
				rows++
			}
		}
		const timesEach = 8
		if seen[strings.ToLower(cell)] || f.wasTrainedOn(j, cell) {
			recurs = true
		} else if rows > 0 && timesEach*len(seen) <= rows {
			lonely = j
		}
	}
	return lonely, recurs
}

func (f layoutFinder) wasTrainedOn(j int, cell string) bool {
	return f.how.like != nil && j < len(f.how.like.columns) && f.how.like.columns[j].categories.place(cell) != unknown
}

// countsFromZero reports whether the record's numbers are 0, 1, 2 and so on.
func countsFromZero(r record) bool {
	next := 0
	for j, cell := range r.cells {
		if r.numbers[j].isNumber() {
			if cell != fmt.Sprint(next) {
				return false
			}
			next++
		}
	}
	return next > 2 || next == 2 && r.used() > 2 && (r.cells[0] == "" || r.filled() > 2)
}

func hasFractions(records []record) bool {
	return slices.ContainsFunc(records, func(r record) bool {
		return slices.ContainsFunc(r.cells, func(cell string) bool { return strings.ContainsAny(cell, ".,") && parseWritten(cell).isNumber() })
	})
}
