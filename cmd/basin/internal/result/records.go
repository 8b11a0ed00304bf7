package result

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/interrupt"
)

// Records indexes the sound record files of one run.
type Records struct {
	// Damaged lists the files that failed their check. Their work counts as not done.
	Damaged []string

	run       Manifest
	extent    extent
	foreign   []string             // sound files with nothing of this run
	toConvert []string             // files of an older format
	chunks    map[Address][]stored // in order of first record once sorted

	older struct { // what the files of an older format in the last folder read may belong to
		folder string
		runs   []olderRun
	}
}

// stored is where a chunk's payload lies.
type stored struct {
	span
	path         string
	offset, size int
}

// ReadRecords checks and indexes the record files in the folder of the run m.
func ReadRecords(ctx context.Context, folder string, m Manifest) (*Records, error) {
	r := newRecords(m)
	err := r.addFolder(ctx, folder)
	return r, cmp.Or(err, r.sort(ctx))
}

func newRecords(m Manifest) *Records {
	return &Records{run: m, extent: m.extent(), chunks: map[Address][]stored{}}
}

// segmentsIn lists the files in a run's folder that are named as record files are.
func segmentsIn(folder string) (paths []string, err error) {
	entries, err := os.ReadDir(filepath.Join(folder, recordsName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if isSegmentName(entry.Name()) && !entry.IsDir() {
			paths = append(paths, filepath.Join(folder, recordsName, entry.Name()))
		}
	}
	return paths, err
}

func (r *Records) addFolder(ctx context.Context, folder string) error {
	paths, err := segmentsIn(folder)
	if err != nil {
		return err
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err == nil {
			err = r.add(path, data)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (r *Records) decode(path string, data []byte) (chunks []chunk, format int, err error) {
	format, body, err := openSegment(path, data)
	switch {
	case err != nil:
	case format < Format:
		chunks = r.olderChunks(filepath.Dir(filepath.Dir(path)), body)
	default:
		chunks, err = decodeChunks(body)
	}
	return chunks, format, err
}

func (r *Records) add(path string, data []byte) error {
	chunks, format, err := r.decode(path, data)
	chunks = slices.DeleteFunc(chunks, func(c chunk) bool { return !r.extent.has(c.Point) })
	switch {
	case errors.Is(err, errDamaged):
		r.Damaged = append(r.Damaged, path)
	case err != nil:
		return err
	case len(chunks) == 0:
		r.foreign = append(r.foreign, path)
	case format < Format:
		r.toConvert = append(r.toConvert, path)
	}
	for _, c := range chunks {
		r.chunks[c.Address] = append(r.chunks[c.Address], stored{c.span, path, bodyOffset + c.offset, len(c.payload)})
	}
	return nil
}

// sort can take seconds on the largest runs. After an error, the index is not to be used.
func (r *Records) sort(ctx context.Context) error {
	_, err := interrupt.Await(ctx, func() (none struct{}, _ error) {
		for _, chunks := range r.chunks {
			slices.SortFunc(chunks, func(a, b stored) int { return cmp.Compare(a.first, b.first) })
		}
		return none, nil
	})
	return err
}

// Each visits records 0 to count-1 of a job, once each and in order, however
// they were cut into chunks. Of a payload's records, from to to-1 are the ones to use.
func (r *Records) Each(job Address, count int, visit func(payload []byte, from, to int) error) error {
	next := 0
	_, chunks := r.chunksOf(job)
	for _, c := range chunks {
		end := min(c.end(), count)
		if c.first > next {
			break
		} else if end <= next {
			continue
		}
		payload, err := c.read()
		if err == nil {
			err = visit(payload, next-c.first, end-c.first)
		}
		if err != nil {
			return fmt.Errorf("reading %s: %w", c.path, err)
		}
		next = end
	}
	if next < count {
		return fmt.Errorf("record %d of the job %q is missing", next, job.Job)
	}
	return nil
}

func (c stored) read() ([]byte, error) {
	file, err := os.Open(c.path)
	if err != nil {
		return nil, err
	}
	payload := make([]byte, c.size)
	_, err = file.ReadAt(payload, int64(c.offset))
	return payload, errors.Join(err, file.Close())
}
