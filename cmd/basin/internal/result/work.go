package result

import (
	"cmp"
	"context"
	"iter"
	"slices"
)

// Job is a sequence of records, each a function of its point's settings and its own index alone.
type Job struct {
	Address
	Count int     // records wanted
	Unit  int     // records that are dealt to a shard, and computed, together
	Turn  int     // shard I gets first the unit I + Turn
	Group int     // if more than a unit, how many are best computed together where they are adjacent
	Cost  float64 // of one record, in any unit common to a run's jobs
	// Run computes some records of the named jobs, which are this one and others of its point: a payload for each.
	Run func(ctx context.Context, names []string, first, count int) ([][]byte, error)
}

// units yields those that belong to a shard. Dealing them in turn balances the
// shards, and a unit keeps its owner when the job's Count grows.
func (j Job) units(shard *Shard) iter.Seq[span] {
	share := *cmp.Or(shard, &Shard{Count: 1})
	return func(yield func(span) bool) {
		for first := (share.Index + j.Turn) % share.Count * j.Unit; first < j.Count; first += share.Count * j.Unit {
			if !yield(span{first, min(j.Unit, j.Count-first)}) {
				return
			}
		}
	}
}

// owns reports whether units deals a record of a job to the shard.
func (s Shard) owns(j Job, record int) bool { return record/j.Unit%s.Count == (s.Index+j.Turn)%s.Count }

// missing yields the parts of a shard's units of a job that have no records at the time of the call.
func (r *Records) missing(j Job, shard *Shard) iter.Seq[span] {
	_, chunks := r.chunksOf(j.Address)
	return func(yield func(span) bool) {
		ahead, covered := chunks, 0
		for unit := range j.units(shard) {
			for covered = max(covered, unit.first); covered < unit.end(); {
				if len(ahead) > 0 && ahead[0].first <= covered {
					covered, ahead = max(covered, ahead[0].end()), ahead[1:]
					continue
				}
				end := unit.end()
				if len(ahead) > 0 {
					end = min(end, ahead[0].first)
				}
				if !yield(span{covered, end - covered}) {
					return
				}
				covered = end
			}
		}
	}
}

// grouped joins adjacent spans, up to a number of records.
func grouped(spans iter.Seq[span], most int) iter.Seq[span] {
	return func(yield func(span) bool) {
		var group span
		for s := range spans {
			if s.first == group.end() && group.count+s.count <= most {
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

// task is the same records of one or more jobs of a point. They are computed together,
// so that a replica is trained once.
type task struct {
	span
	jobs []Job
}

// tasks yields the work that a shard lacks at the time of the call.
func (r *Records) tasks(jobs []Job, shard *Shard) iter.Seq[task] {
	gaps := map[Address]iter.Seq[span]{}
	var points [][]Job
	for i, j := range jobs {
		gaps[j.Address] = grouped(r.missing(j, shard), j.Group)
		if i == 0 || j.Point != jobs[i-1].Point {
			points = append(points, nil)
		}
		points[len(points)-1] = append(points[len(points)-1], j)
	}
	return func(yield func(task) bool) {
		for _, ofPoint := range points {
			if !joinGaps(ofPoint, gaps, yield) {
				return
			}
		}
	}
}

// joinGaps merges the gaps of some jobs in ascending order, and makes one task of those that are equal.
func joinGaps(jobs []Job, gaps map[Address]iter.Seq[span], yield func(task) bool) bool {
	type queue struct {
		job  Job
		head span // empty at the end
		next func() (span, bool)
	}
	var queues []*queue
	for _, j := range jobs {
		next, stop := iter.Pull(gaps[j.Address])
		defer stop()
		head, _ := next()
		queues = append(queues, &queue{j, head, next})
	}
	for {
		queues = slices.DeleteFunc(queues, func(q *queue) bool { return q.head.count == 0 })
		if len(queues) == 0 {
			return true
		}
		t := task{span: slices.MinFunc(queues, func(a, b *queue) int { return a.head.first - b.head.first }).head}
		for _, q := range queues {
			if q.head == t.span {
				t.jobs = append(t.jobs, q.job)
				q.head, _ = q.next()
			}
		}
		if !yield(t) {
			return false
		}
	}
}

// Work is an amount of a run, in records and by the jobs' costs.
type Work struct {
	Records int
	Cost    float64
}

func (w *Work) add(j Job, spans iter.Seq[span]) {
	for s := range spans {
		w.Records += s.count
		w.Cost += float64(s.count) * j.Cost
	}
}

// Progress returns what is left of a shard's work, or of the whole run's if shard is nil, and all of it.
func (r *Records) Progress(jobs []Job, shard *Shard) (left, total Work) {
	for _, j := range jobs {
		left.add(j, r.missing(j, shard))
		total.add(j, j.units(shard))
	}
	return left, total
}
