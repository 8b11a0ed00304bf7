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

	ids     []fingerprint    // of the runs whose records serve, and last the run's own
	foreign []string         // sound files of some other run
	chunks  map[int][]stored // by job; in order of first record once sorted
}

// ReadRecords checks and indexes the record files in the folder of the run m.
func ReadRecords(ctx context.Context, folder string, m Manifest) (*Records, error) {
	r := newRecords(m.fingerprints())
	err := r.addFolder(ctx, folder)
	return r, cmp.Or(err, r.sort(ctx))
}

func newRecords(ids []fingerprint) *Records { return &Records{ids: ids, chunks: map[int][]stored{}} }

func (r *Records) id() fingerprint { return r.ids[len(r.ids)-1] }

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

func (r *Records) add(path string, data []byte) error {
	id, chunks, err := decodeSegment(path, data)
	switch {
	case errors.Is(err, errDamaged):
		r.Damaged = append(r.Damaged, path)
	case err != nil:
		return err
	case !slices.Contains(r.ids, id):
		r.foreign = append(r.foreign, path)
	default:
		for _, c := range chunks {
			r.chunks[c.job] = append(r.chunks[c.job], c)
		}
	}
	return nil
}

// sort can take seconds on the largest runs. After an error, the index is not to be used.
func (r *Records) sort(ctx context.Context) error {
	_, err := interrupt.Await(ctx, func() (none struct{}, _ error) {
		for job, chunks := range r.chunks {
			if slices.ContainsFunc(chunks, isMended) { // old records never fill the gaps between new ones
				chunks = slices.DeleteFunc(chunks, func(c stored) bool { return !c.mended })
				r.chunks[job] = chunks
			}
			slices.SortFunc(chunks, func(a, b stored) int { return cmp.Compare(a.first, b.first) })
		}
		return none, nil
	})
	return err
}

// Each visits records 0 to count-1 of a job, once each and in order, however
// they were cut into chunks. Of a payload's records, from to to-1 are the ones to use.
func (r *Records) Each(job, count int, visit func(payload []byte, from, to int) error) error {
	next := 0
	for _, c := range r.chunks[job] {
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
		return fmt.Errorf("record %d of job %d is missing", next, job)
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
