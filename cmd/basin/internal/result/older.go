package result

import (
	"cmp"
	"context"
	"maps"
	"os"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/migrate"
	"github.com/basin/basin/cmd/basin/internal/store"
)

// olderChunks decodes a record file of an older format. Only the run.json beside the file says which points its
// chunks belong to; if that is lost, the run in hand may. It returns nil if the file is of neither.
func (r *Records) olderChunks(folder string, body []byte) (chunks []chunk) {
	if r.older.folder != folder {
		r.older.folder, r.older.runs = folder, []olderRun{newOlderRun(r.run)}
		if beside, err := ReadManifest(folder); err == nil {
			r.older.runs = append(r.older.runs, newOlderRun(beside))
		}
	}
	for _, run := range r.older.runs {
		for _, c := range run.Chunks(body) {
			address, payload := Address{run.points[c.Point], c.Job}, body[c.Offset:][:c.Size]
			chunks = append(chunks, chunk{address, span{c.First, c.Count}, payload, c.Offset})
		}
		if chunks != nil {
			break
		}
	}
	return chunks
}

type olderRun struct {
	*migrate.Run
	points []PointID
}

func newOlderRun(m Manifest) olderRun {
	return olderRun{migrate.NewRun(m.dataFingerprint(), m.Points()), m.extent().points}
}

// convert writes each record file of an older format again in this one, and only then removes it. That
// must be done before run.json changes. After a kill, the folder has files of both formats, and opens.
func (f *Folder) convert(ctx context.Context) error {
	old := f.Records
	if len(old.toConvert) == 0 {
		return nil
	}
	for _, path := range old.toConvert {
		data, err := os.ReadFile(path)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		chunks, _, err := old.decode(path, data)
		if err != nil {
			return err
		}
		if err := f.save(chunks); err != nil {
			return err
		}
		if err := store.Remove(path); err != nil {
			return err
		}
	}
	var err error
	f.Records, err = ReadRecords(ctx, f.Path, f.manifest)
	return err
}

// chunksOf returns a job's chunks. Outdated ones stand in only where there are no others, so the two never mix.
func (r *Records) chunksOf(a Address) (Address, []stored) {
	if len(r.chunks[a]) == 0 {
		a.Job = migrate.Outdated + a.Job
	}
	return a, r.chunks[a]
}

// Outdated counts the records of a shard's work for which outdated ones stand in.
func (r *Records) Outdated(jobs []Job, shard *Shard) int {
	before, _ := r.Progress(jobs, shard)
	current := &Records{chunks: maps.Clone(r.chunks)}
	current.dropOutdated()
	after, _ := current.Progress(jobs, shard)
	return after.Records - before.Records
}

// dropOutdated forgets the outdated records, so that they count as missing. Their files stay.
func (r *Records) dropOutdated() {
	maps.DeleteFunc(r.chunks, func(a Address, _ []stored) bool { return strings.HasPrefix(a.Job, migrate.Outdated) })
}
