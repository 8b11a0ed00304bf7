// Package migrate is all that knows what earlier releases stored: runs of format 1, and the tables and
// models of the first release. Its rules describe those releases, so they never follow a later change.
package migrate

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/basin/basin/cmd/basin/internal/settings"
)

// Run reads the record files of format 1, which address a chunk by its job's position in the run.
type Run struct {
	fingerprints func() [][sha256.Size]byte
	jobs         func() map[int]Chunk // by number
}

// NewRun describes a run by the fingerprint of its data, which is empty for a teacher, and by its points.
func NewRun(data string, points []settings.Point) *Run {
	return &Run{
		fingerprints: sync.OnceValue(func() [][sha256.Size]byte { return fingerprints(data, points) }),
		jobs:         sync.OnceValue(func() map[int]Chunk { return jobsByNumber(points) }),
	}
}

// Chunk is records First to First+Count-1 of a job, which lie at Offset in a file's body.
type Chunk struct {
	Point        int // its place among the run's
	Job          string
	First, Count int
	Offset, Size int
}

// Chunks lists those in the body of a record file: what lies between its version and its checksum.
// It returns nil if the file is not of this run.
func (r *Run) Chunks(body []byte) (chunks []Chunk) {
	if len(body) < sha256.Size || !slices.Contains(r.fingerprints(), [sha256.Size]byte(body)) {
		return nil
	}
	for offset := sha256.Size; offset < len(body); {
		var header struct{ Job, First, Count, Size uint32 }
		n, err := binary.Decode(body[offset:], binary.LittleEndian, &header)
		offset += n
		c, isKnown := r.jobs()[int(header.Job)]
		if err != nil || !isKnown || int64(header.Size) > int64(len(body)-offset) {
			return nil
		}
		c.First, c.Count, c.Offset, c.Size = int(header.First), int(header.Count), offset, int(header.Size)
		chunks = append(chunks, c)
		offset += c.Size
	}
	return chunks
}

// firstKeys are the first release's keys that shape records. Its fingerprint has them even at their defaults.
var firstKeys = strings.Fields(`kind seed precision box pairs teacher scale copies label_noise points hidden activation
	loss n steps eta hold tau gamma m variance rule covariance g ridge beta cooling start gradient rho norm starts
	descent_steps descent_eta keep delta tbar phases failure wide narrow iterations stop_risk resolution`)

// fingerprints returns that of the first point, of the first two, and so on: a run could gain cases at its end.
func fingerprints(data string, points []settings.Point) (all [][sha256.Size]byte) {
	hash := sha256.New()
	hash.Write([]byte(data))
	for _, p := range points {
		identity := p.Identity()
		for _, name := range firstKeys {
			if v, ok := p.Values[name]; ok {
				identity[name] = v
			}
		}
		text, _ := json.Marshal(identity) // its values are JSON already
		hash.Write(text)
		all = append(all, [sha256.Size]byte(hash.Sum(nil)))
	}
	return all
}

// numbered lists each kind's jobs that were numbered point after point.
var numbered = map[string][]string{
	"stagnation":  {"replicas", "minima"},
	"optimizers":  {"replicas", "minima", "batch noise"},
	"risk":        {"replicas", "minima"},
	"wells":       {"replicas"},
	"assumptions": {"replicas", "minima", "gram"},
	"ascent":      {"replicas", "minima"},
	"drift":       {"replicas"},
	"landscape":   {"replicas", "survey", "grid"},
}

// added has the job that a kind gained in the second release. Those were numbered from 3000, two to a point.
var added = map[string]string{"optimizers": "final", "risk": "local bound"}

// JobNumber returns the number of a job at the given place among a run's points. Work is still dealt to
// shards by it, so that shards of both formats cover a run together. A newer job goes with the replicas.
func JobNumber(kind string, point int, job string) int {
	if job == added[kind] {
		return 3000 + 2*point
	}
	return point*max(len(numbered[kind]), 1) + max(slices.Index(numbered[kind], job), 0)
}

func jobsByNumber(points []settings.Point) map[int]Chunk {
	jobs := map[int]Chunk{}
	for i, p := range points {
		s := p.Values.Decode()
		for _, job := range numbered[s.Kind] {
			c := Chunk{Point: i, Job: job}
			if job == jobWithDistances(s) && canMisjudgeDistances(s) {
				c.Job = Outdated + job
			}
			jobs[JobNumber(s.Kind, i, job)] = c
		}
		if job, ok := added[s.Kind]; ok {
			jobs[JobNumber(s.Kind, i, job)] = Chunk{Point: i, Job: job}
		}
	}
	return jobs
}
