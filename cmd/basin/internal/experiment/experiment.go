// Package experiment says what each kind of experiment measures and how its
// records become tables, figures and verdicts.
//
// A kind has two halves that meet only in the records. Its jobs compute one
// record for each replica, as a function of the settings and the replica's
// index alone. Its analysis is a pure function of all the records. Between
// them, package result is free to store, resume, shard and merge.
package experiment

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/report"
	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// kind is a way to measure and to analyse. The order of its jobs is part of the run folder's format.
type kind struct {
	jobs32  func(*world[float32]) []result.Job
	jobs64  func(*world[float64]) []result.Job
	analyse func(*analysis)
	// consecutive is how many of a point's jobs are numbered straight after the previous point's.
	consecutive int
}

// Jobs that a kind gains have numbers of their own, beyond those of any consecutive
// job. So stored records keep their numbers when jobs or cases are added.
const (
	firstAddedJob = 3 * settings.MaxPoints
	mostAddedJobs = 2 // for each point
)

var kinds = map[string]kind{
	"stagnation":  {stagnationJobs[float32], stagnationJobs[float64], analyseStagnation, 2},
	"optimizers":  {optimizerJobs[float32], optimizerJobs[float64], analyseOptimizers, 3},
	"risk":        {riskJobs[float32], riskJobs[float64], analyseRisk, 2},
	"wells":       {wellJobs[float32], wellJobs[float64], analyseWells, 1},
	"assumptions": {assumptionJobs[float32], assumptionJobs[float64], analyseAssumptions, 3},
	"ascent":      {ascentJobs[float32], ascentJobs[float64], analyseAscent, 2},
	"drift":       {driftJobs[float32], driftJobs[float64], analyseDrift, 1},
	"landscape":   {landscapeJobs[float32], landscapeJobs[float64], analyseLandscape, 3},
}

// Experiment is a checked run, ready to be computed or analysed.
type Experiment struct {
	Manifest result.Manifest
	Jobs     []result.Job

	points []*point
}

// Resources are what the jobs need in order to run. An analysis needs none.
type Resources struct {
	Rows    *dataset.Population // the data file's, if the manifest has one
	Threads int                 // for the search for minima, which all other work waits on
}

// point is one setting of an experiment.
type point struct {
	settings.Settings
	spec    settings.Point
	data    *result.Data // nil with a teacher
	network sgd.Network

	jobs    []result.Job
	numbers []int // the jobs' places among the experiment's
}

// differsOnlyIn reports whether two points measure the same thing, but for some keys and for rounding.
func (p *point) differsOnlyIn(q *point, keys ...string) bool {
	keys = append(slices.Clip(keys), "count_rows")
	for name, v := range p.spec.Values {
		if !slices.Equal(v, q.spec.Values[name]) && settings.ShapesRecords(name) && !slices.Contains(keys, name) {
			return false
		}
	}
	return true
}

// New checks the settings in a manifest and lays out their work, without starting any.
func New(m result.Manifest, resources Resources) (*Experiment, error) {
	e := &Experiment{Manifest: m}
	singles, doubles := newLab[float32](resources), newLab[float64](resources)
	for _, spec := range m.Points() {
		p, err := newPoint(spec, m.Data)
		if err == nil {
			k := kinds[p.Kind]
			if p.Precision == "float64" {
				p.jobs, err = layOut(doubles, p, k.jobs64)
			} else {
				p.jobs, err = layOut(singles, p, k.jobs32)
			}
		}
		if label := spec.Label(); err != nil && label != "" {
			return nil, fmt.Errorf("at %s: %w", label, err)
		} else if err != nil {
			return nil, err
		}
		e.add(p)
	}
	return e, checkTotal(e.points)
}

func (e *Experiment) add(p *point) {
	consecutive := kinds[p.Kind].consecutive
	for i, job := range p.jobs {
		number := len(e.points)*consecutive + i
		if i >= consecutive {
			number = firstAddedJob + len(e.points)*mostAddedJobs + i - consecutive
		}
		p.numbers = append(p.numbers, number)
		e.Jobs = append(e.Jobs, make([]result.Job, max(number+1-len(e.Jobs), 0))...)
		e.Jobs[number] = job
	}
	e.points = append(e.points, p)
}

func layOut[T kernels.Float](l *lab[T], p *point, jobs func(*world[T]) []result.Job) ([]result.Job, error) {
	w := l.world(p)
	if err := w.check(); err != nil {
		return nil, err
	}
	return jobs(w), nil
}

// Source yields stored records; *result.Records is one.
type Source interface {
	Each(job, count int, visit func(payload []byte, from, to int) error) error
}

// Heading returns the experiment's section before it has any results.
func (e *Experiment) Heading() report.Section {
	m := e.Manifest
	section := report.Section{Name: m.Name, Question: cmp.Or(e.points[0].Question, "An experiment of kind "+e.points[0].Kind), Command: m.Command, Quick: m.Quick}
	if m.Data != nil {
		section.Population = fmt.Sprintf("the %d rows of %s, with target %s", m.Data.Rows, m.Data.File, m.Data.Target)
	}
	return section
}

// Analyse turns a complete set of records into the experiment's section of the report.
func (e *Experiment) Analyse(ctx context.Context, records Source) (report.Section, error) {
	a := &analysis{ctx: ctx, source: records, points: e.points, section: e.Heading()}
	kinds[e.points[0].Kind].analyse(a)
	for _, t := range a.tables {
		a.section.Tables = append(a.section.Tables, report.Table{Name: t.name, CSV: t.sheet.CSV()})
	}
	return a.section, cmp.Or(a.err, ctx.Err())
}
