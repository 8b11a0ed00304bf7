package main

import (
	"slices"
	"testing"
)

func blockAt(address, length int) block { return block(length)<<48 | block(address) }

func TestTheMainLoopMayHaveTwoBlocks(t *testing.T) {
	entry, first, second := blockAt(0, 30), blockAt(0xf00, 64), blockAt(0x1000, 50)
	calls := slices.Repeat(trace{entry, first, second, first, second}, 3)
	if got := calls.mainLoop(); !slices.Equal(got, trace{first, second}) || calls.instructions() != 3*(30+2*114) {
		t.Errorf("the loop is %x, of %d instructions in all", got, calls.instructions())
	}
}

func TestWindowsSampleEachPhaseInProportion(t *testing.T) {
	early, late := blockAt(0, 100), blockAt(400, 10)
	phases := slices.Concat(slices.Repeat(trace{early}, 30_000), slices.Repeat(trace{late}, 100_000))
	counts := slices.Concat(phases.windows(100)...).instructionsByBlock()
	if counts[early] != 75*windowLength || counts[late] != 25*windowLength {
		t.Errorf("the windows have %d early and %d late instructions, want three to one", counts[early], counts[late])
	}
}
