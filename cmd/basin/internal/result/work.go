package result

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/basin/basin/cmd/basin/internal/interrupt"
	"github.com/basin/basin/cmd/basin/internal/store"
)

// Job is a sequence of records, each a function of the run's settings and its own index alone.
type Job struct {
	Count int     // records wanted
	Unit  int     // records that are dealt to a shard, and computed, together
	Group int     // if more than a unit, how many are best computed together where they are adjacent
	Cost  float64 // of one record, in any unit common to a run's jobs
	// Mended says that the records which the first releases made of it can be wrong.
	Mended bool
	Run    func(ctx context.Context, first, count int) ([]byte, error)
}

// span is consecutive records of one job.
type span struct{ job, first, count int }

func (s span) end() int { return s.first + s.count }

// units yields the units of work that belong to a shard. Dealing them in turn
// balances the shards, and a unit keeps its owner when a job's Count grows.
func units(jobs []Job, shard *Shard) iter.Seq[span] {
	share := *cmp.Or(shard, &Shard{Count: 1})
	return func(yield func(span) bool) {
		for i, job := range jobs {
			for first := (share.Index + i) % share.Count * job.Unit; first < job.Count; first += share.Count * job.Unit {
				if !yield(span{i, first, min(job.Unit, job.Count-first)}) {
					return
				}
			}
		}
	}
}

// owns reports whether units deals the start of a span to the shard.
func (s Shard) owns(part span, unit int) bool {
	return part.first/unit%s.Count == (s.Index+part.job)%s.Count
}

// missing yields the parts of a shard's units that have no records at the time of the call.
func (r *Records) missing(jobs []Job, shard *Shard) iter.Seq[span] {
	chunks := maps.Clone(r.chunks)
	return func(yield func(span) bool) {
		var ahead []stored
		job, covered := -1, 0
		for unit := range units(jobs, shard) {
			if unit.job != job {
				job, ahead, covered = unit.job, chunks[unit.job], 0
			}
			for covered = max(covered, unit.first); covered < unit.end(); {
				if len(ahead) > 0 && ahead[0].first <= covered {
					covered, ahead = max(covered, ahead[0].end()), ahead[1:]
					continue
				}
				end := unit.end()
				if len(ahead) > 0 {
					end = min(end, ahead[0].first)
				}
				if !yield(span{job, covered, end - covered}) {
					return
				}
				covered = end
			}
		}
	}
}

// grouped joins adjacent spans, up to their job's Group.
func grouped(jobs []Job, spans iter.Seq[span]) iter.Seq[span] {
	return func(yield func(span) bool) {
		var group span
		for s := range spans {
			if s.job == group.job && s.first == group.end() && group.count+s.count <= jobs[s.job].Group {
				group.count += s.count
				continue
			}
			if group.count > 0 && !yield(group) {
				return
			}
			group = s
		}
		if group.count > 0 {
			yield(group)
		}
	}
}

// Work is an amount of a run, in records and by the jobs' costs.
type Work struct {
	Records int
	Cost    float64
}

func (w *Work) add(jobs []Job, s span) {
	w.Records += s.count
	w.Cost += float64(s.count) * jobs[s.job].Cost
}

// Progress returns what is left of a shard's work, or of the whole run's if shard is nil, and all of it.
func (r *Records) Progress(jobs []Job, shard *Shard) (left, total Work) {
	for gap := range r.missing(jobs, shard) {
		left.add(jobs, gap)
	}
	for unit := range units(jobs, shard) {
		total.add(jobs, unit)
	}
	return left, total
}

// Fill computes and saves the records that the folder lacks, calling done with
// the cost of each finished piece. If it is interrupted, it saves what it has.
func (f *Folder) Fill(ctx context.Context, jobs []Job, threads int, done func(cost float64)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	gaps := grouped(jobs, f.Records.missing(jobs, f.manifest.Shard))
	finished := make(chan chunk, threads)
	var workErr error
	go func() {
		defer close(finished)
		workErr = compute(ctx, jobs, gaps, threads, finished)
	}()

	var pending []chunk
	var size int // of what is pending
	var saveErr error
	started, saved := time.Now(), time.Now()
	tick := time.NewTicker(shortestSave)
	defer tick.Stop()
	for {
		select {
		case c, ok := <-finished:
			if !ok {
				return cmp.Or(saveErr, f.save(pending), workErr, f.Records.sort(ctx))
			}
			pending, size = append(pending, c), size+len(c.payload)
			done(float64(c.count) * jobs[c.job].Cost)
		case <-tick.C:
		}
		if saveErr == nil && (size >= segmentSize || time.Since(saved) >= min(max(time.Since(started)/4, shortestSave), longestSave)) {
			if saveErr = f.save(pending); saveErr != nil {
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

func compute(parent context.Context, jobs []Job, gaps iter.Seq[span], threads int, finished chan<- chunk) error {
	workers, ctx := errgroup.WithContext(parent)
	workers.SetLimit(threads)
	for gap := range gaps {
		if ctx.Err() != nil {
			break
		}
		workers.Go(func() error {
			payload, err := interrupt.Await(ctx, func() ([]byte, error) { return jobs[gap.job].Run(ctx, gap.first, gap.count) })
			if err == nil {
				finished <- chunk{gap, payload, jobs[gap.job].Mended}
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
	name, data := encodeSegment(f.Records.id(), chunks)
	path := filepath.Join(f.Path, recordsName, name)
	if err := store.Put(context.Background(), path, store.Bytes(data)); err != nil {
		return err
	}
	return f.Records.add(path, data)
}
