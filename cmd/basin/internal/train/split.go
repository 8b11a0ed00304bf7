package train

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// forSplit is the purpose of the stream that shuffles the rows.
const forSplit sgd.Purpose = 128

// shuffle is the order in which a file's rows are drawn for the test set.
func (s Settings) shuffle(rows int) []int {
	return rand.New(kernels.NewSource(sgd.Stream(s.splitSeed(), 0, forSplit))).Perm(rows)
}

// holdOut draws a test set from the rows that the weights have not seen, and
// returns the positions of both sets among them. Equal rows stay together.
func (p *Problem) holdOut(rows []uint64) (train, test []int, err error) {
	const defaultShare, fewestRows = 0.2, 3
	n := len(rows)
	if n < fewestRows {
		return nil, nil, fmt.Errorf("holding out a test share needs %d complete rows, and the data has %d",
			fewestRows, n)
	}
	if p.from != nil {
		p.settings.TestShare = cmp.Or(p.settings.TestShare, p.from.Settings.TestShare)
	}
	p.settings.TestShare = cmp.Or(p.settings.TestShare, new(defaultShare))
	wanted := min(max(1, int(math.Round(*p.settings.TestShare*float64(n)))), n-2)
	if p.seen.isPartial {
		wanted = 0
	}
	groups := groupsOf(rows)
	train, test = splitRows(rows, groups, p.seen.has(rows), p.settings.shuffle(n), wanted)

	for _, i := range test {
		p.testTwins += max(groups[rows[i]].size-1, 0)
	}
	note := fmt.Sprintf("held out %d of %d rows, drawn at random, as the test set", len(test), n)
	switch {
	case p.seen.isPartial:
		note = "held out no rows: " + partialHistory
	case p.from != nil:
		note += "; the saved weights were trained on none of them"
	case len(groups) > 0:
		note += "; some rows are repeated, and equal ones stay in one set"
	}
	p.Notes = append(p.Notes, note)
	return train, test, nil
}

const partialHistory = "basin cannot tell all the rows that the saved weights have seen, " +
	"as a round of their training kept no record of them and its data file has changed or gone"

// group is the rows of a file that are equal.
type group struct{ first, size int }

// groupsOf returns the groups of more than one row, by their hash.
func groupsOf(rows []uint64) map[uint64]group {
	groups, sorted := map[uint64]group{}, sortedHashes(rows)
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			groups[sorted[i]] = group{}
		}
	}
	for i, row := range slices.Backward(rows) {
		if g, ok := groups[row]; ok {
			groups[row] = group{i, g.size + 1}
		}
	}
	return groups
}

// splitRows goes through the rows in the given order, and holds out each unseen one until it has
// as many as are wanted. A group is drawn by its first row alone, so that a large one is no
// likelier than a small one, and is held out whole if there is room. Both sets keep the order.
func splitRows(rows []uint64, groups map[uint64]group, isSeen []bool, order []int, wanted int) (train, test []int) {
	groupOf := func(i int) group {
		if len(groups) == 0 { // the usual case, which then needs no random reads
			return group{i, 1}
		}
		return cmp.Or(groups[rows[i]], group{i, 1})
	}
	isHeld, held := make([]bool, len(rows)), 0
	for _, i := range order {
		if held == wanted {
			break
		}
		if g := groupOf(i); g.first == i && held+g.size <= wanted && !isSeen[i] {
			isHeld[i], held = true, held+g.size
		}
	}
	train, test = make([]int, 0, len(rows)-held), make([]int, 0, held)
	for _, i := range order {
		if isHeld[groupOf(i).first] {
			test = append(test, i)
		} else {
			train = append(train, i)
		}
	}
	return train, test
}

// remember adds the training rows to those that have been seen.
// They are at the given positions among rows, or are all of them if that is nil.
func (p *Problem) remember(rows []uint64, positions []int) {
	trained := rows
	if positions != nil {
		trained = make([]uint64, len(positions))
		for i, position := range positions {
			trained[i] = rows[position]
		}
	}
	p.seen = p.seen.with(trained)
	if *p.settings.Tune {
		p.trainHashes = trained
	}
}

// withoutSeen leaves out the rows of a test file that the weights have been, or are about to be, trained on.
func (p *Problem) withoutSeen(test *dataset.Data, rows []uint64) *dataset.Data {
	var unseen []int
	for i, isSeen := range p.seen.has(rows) {
		if !isSeen {
			unseen = append(unseen, i)
		}
	}
	if left := test.Len() - len(unseen); left > 0 {
		p.Notes = append(p.Notes,
			fmt.Sprintf("left out %d of the test file's %d rows, which are training rows too", left, test.Len()))
	}
	if p.seen.isPartial {
		p.Notes = append(p.Notes, "the test score holds only if the test file is new to the model: "+partialHistory)
	}
	return test.Subset(unseen)
}
