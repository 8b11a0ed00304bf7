package result

import (
	"cmp"
	"context"
	"iter"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/basin/basin/cmd/basin/internal/interrupt"
	"github.com/basin/basin/cmd/basin/internal/store"
)

// Fill computes and saves the records that the folder lacks, calling done with
// the cost of each finished piece. If it is interrupted, it saves what it has.
func (f *Folder) Fill(ctx context.Context, jobs []Job, threads int, done func(cost float64)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	tasks := f.Records.tasks(jobs, f.manifest.Shard)
	finished := make(chan outcome, threads)
	var workErr error
	go func() {
		defer close(finished)
		workErr = compute(ctx, tasks, threads, finished)
	}()

	var pending []chunk
	var size int // of what is pending
	var saveErr error
	started, saved := time.Now(), time.Now()
	tick := time.NewTicker(shortestSave)
	defer tick.Stop()
	for {
		select {
		case o, ok := <-finished:
			if !ok {
				return cmp.Or(saveErr, f.save(pending), workErr, f.Records.sort(ctx))
			}
			pending, size = append(pending, o.chunk), size+len(o.payload)
			done(o.cost)
		case <-tick.C:
		}
		isDue := time.Since(saved) >= min(max(time.Since(started)/4, shortestSave), longestSave)
		if saveErr == nil && (size >= segmentSize || isDue) {
			saveErr = f.save(pending)
			if saveErr != nil {
				cancel()
			}
			pending, size, saved = nil, 0, time.Now()
		}
	}
}

// Saves start frequent, so that a short run loses little, and thin out, so that a long one makes few files.
const (
	shortestSave = 100 * time.Millisecond
	longestSave  = 3 * time.Second
)

// segmentSize is how many bytes of records are saved without waiting for more.
const segmentSize = 8 << 20

// outcome is a chunk that has just been computed, and its cost.
type outcome struct {
	chunk
	cost float64
}

func compute(parent context.Context, tasks iter.Seq[task], threads int, finished chan<- outcome) error {
	workers, ctx := errgroup.WithContext(parent)
	workers.SetLimit(threads)
	for t := range tasks {
		if ctx.Err() != nil {
			break
		}
		workers.Go(func() error {
			var names []string
			for _, j := range t.jobs {
				names = append(names, j.Job)
			}
			run := func() ([][]byte, error) { return t.jobs[0].Run(ctx, names, t.first, t.count) }
			payloads, err := interrupt.Await(ctx, run)
			for i, payload := range payloads {
				c := chunk{Address: t.jobs[i].Address, span: t.span, payload: payload}
				finished <- outcome{c, float64(t.count) * t.jobs[i].Cost}
			}
			return err
		})
	}
	return cmp.Or(workers.Wait(), parent.Err())
}

// save takes no context, since an interrupted run must still save.
func (f *Folder) save(chunks []chunk) error {
	if len(chunks) == 0 {
		return nil
	}
	name, data := encodeSegment(chunks)
	path := filepath.Join(f.Path, recordsName, name)
	if err := store.Put(context.Background(), path, store.Bytes(data)); err != nil {
		return err
	}
	return f.Records.add(path, data)
}
