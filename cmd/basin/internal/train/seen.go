package train

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/store"
)

// history is the rows that some weights have been trained on, in all their rounds.
type history struct {
	// hashes are those of [dataset.Data.RowHashes] under the model's encoding, each once and in ascending order.
	hashes []uint64
	// isPartial says that there were other rows too, of which there is no record.
	isPartial bool
}

func (h history) has(row uint64) bool {
	_, found := slices.BinarySearch(h.hashes, row)
	return found
}

func (h history) with(rows []uint64) history {
	h.hashes = slices.Concat(h.hashes, rows)
	slices.Sort(h.hashes)
	h.hashes = slices.Compact(h.hashes)
	return h
}

// hashesPerCall bounds the copy that package binary makes.
const hashesPerCall = 1 << 12

func writeHashes(w io.Writer, hashes []uint64) error {
	for part := range slices.Chunk(hashes, hashesPerCall) {
		if err := binary.Write(w, binary.LittleEndian, part); err != nil {
			return err
		}
	}
	return nil
}

// ReadHistory reads which rows the model has been trained on, and reports whether its
// folder has a record of them. If not, [Model.Recall] can find them out.
func (m *Model) ReadHistory() (found bool, err error) {
	path := store.Locate(m.Dir, seenName)
	info, err := os.Stat(path)
	m.seen.isPartial = true
	if err != nil || m.record.Hashes[seenName] == "" {
		return false, nil //nolint:nilerr // a model works without the file
	}
	if _, err := m.verify(seenName); err != nil {
		return false, fmt.Errorf("%s: %w", m.Dir, err)
	}
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close() //nolint:errcheck // only read from
	m.seen = history{make([]uint64, info.Size()/8), m.record.SeenIsPartial}
	for part := range slices.Chunk(m.seen.hashes, hashesPerCall) {
		if err := binary.Read(file, binary.LittleEndian, part); err != nil {
			return false, err
		}
	}
	return true, nil
}
