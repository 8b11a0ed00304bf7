package train

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestHistoryIsASet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hashes := rapid.SliceOf(rapid.Uint64())
		first, second, others := hashes.Draw(t, "first"), hashes.Draw(t, "second"), hashes.Draw(t, "others")
		h, both := history{}.with(first).with(second), slices.Concat(first, second)
		if want := slices.Compact(slices.Sorted(slices.Values(both))); !slices.Equal(h.hashes, want) {
			t.Fatalf("got %v, want %v", h.hashes, want)
		}
		rows := slices.Repeat(slices.Concat(both, others), 30)
		for i, found := range h.has(rows) {
			if found != slices.Contains(both, rows[i]) {
				t.Fatalf("%v is wrong about %d", h.hashes, rows[i])
			}
		}
	})
}
