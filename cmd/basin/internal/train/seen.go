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

// has says of each row whether it has been seen. Hashes are spread evenly, so interpolation finds one in a
// few steps. Each step is taken for many rows in turn, so that their reads from memory overlap.
func (h history) has(rows []uint64) []bool {
	const steps, together = 4, 256
	found, n := make([]bool, 0, len(rows)), len(h.hashes)
	if n == 0 {
		return found[:len(rows)]
	}
	perHash := float64(n) * 0x1p-64
	for part := range slices.Chunk(rows, together) {
		var places [together]int
		for range steps {
			for k, row := range part {
				distance := float64(int64(row>>1)-int64(h.hashes[places[k]]>>1)) * 2
				places[k] = min(max(places[k]+int(distance*perHash), 0), n-1)
			}
		}
		for k, row := range part {
			i := places[k]
			for i > 0 && h.hashes[i] > row {
				i--
			}
			for i < n-1 && h.hashes[i] < row {
				i++
			}
			found = append(found, h.hashes[i] == row)
		}
	}
	return found
}

func (h history) with(rows []uint64) history {
	h.hashes = slices.Compact(sortedHashes(h.hashes, rows))
	return h
}

// sortedHashes joins lists of hashes. It deals them into buckets by their first bits, which leaves little to sort.
func sortedHashes(lists ...[]uint64) []uint64 {
	const bits = 16
	next := make([]int, 1<<bits+1)
	for _, list := range lists {
		for _, hash := range list {
			next[hash>>(64-bits)+1]++
		}
	}
	for b := range 1 << bits {
		next[b+1] += next[b]
	}
	sorted := make([]uint64, next[1<<bits])
	for _, list := range lists {
		for _, hash := range list {
			b := hash >> (64 - bits)
			sorted[next[b]] = hash
			next[b]++
		}
	}
	start := 0
	for _, end := range next {
		slices.Sort(sorted[start:end])
		start = end
	}
	return sorted
}

// hashesPerCall is how many are read or written at a time.
const hashesPerCall = 1 << 12

func writeHashes(w io.Writer, hashes []uint64) error {
	var buffer []byte
	for part := range slices.Chunk(hashes, hashesPerCall) {
		buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, part) // they have a fixed size
		if _, err := w.Write(buffer); err != nil {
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
		return false, nil // a model works without the file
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
