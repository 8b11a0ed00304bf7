package result

import (
	"maps"
	"slices"
)

// mendedBit is set in the job number of a chunk that a [Job.Mended] job made. To the first
// releases that is a job which the run does not have, so they pass over the chunk.
const mendedBit = 1 << 30

func isMended(c stored) bool { return c.mended }

// Outdated counts the records that were made before their job was mended. They can be read,
// but no job has both those and newer ones.
func (r *Records) Outdated(jobs []Job, shard *Shard) int {
	before, _ := r.Progress(jobs, shard)
	current := &Records{chunks: maps.Clone(r.chunks)}
	current.dropOutdated(jobs)
	after, _ := current.Progress(jobs, shard)
	return after.Records - before.Records
}

// dropOutdated forgets those records, so that they count as missing. Their files stay.
func (r *Records) dropOutdated(jobs []Job) {
	for job, chunks := range r.chunks {
		if job < len(jobs) && jobs[job].Mended && !slices.ContainsFunc(chunks, isMended) {
			delete(r.chunks, job)
		}
	}
}
