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
	"maps"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/migrate"
	"github.com/basin/basin/cmd/basin/internal/report"
	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/sgd"
)

// Experiment is a checked run, ready to be computed or analysed.
type Experiment struct {
	Manifest result.Manifest
	Jobs     []result.Job

	points  []*point
	threads int
}

// Resources are what the jobs need in order to run. An analysis needs none.
type Resources struct {
	Tables  map[string]Table // by the key scaling, if the manifest has a data file
	Threads int              // for the search for minima, which all other work waits on
}

// point is one setting of an experiment.
type point struct {
	settings.Settings
	kind    *kind
	spec    settings.Point
	data    *result.Data // nil with a teacher
	network sgd.Network

	id   result.PointID
	jobs map[string]result.Job // by name, with a Count of 0 where one does not apply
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
	e := &Experiment{Manifest: m, threads: max(resources.Threads, 1)}
	singles, doubles := newCache[float32](resources), newCache[float64](resources)
	for _, spec := range m.Points() {
		p, err := newPoint(spec, m.Data)
		if err == nil && p.Precision == "float64" {
			err = layOut(doubles.problem(p), p.kind.double)
		} else if err == nil {
			err = layOut(singles.problem(p), p.kind.single)
		}
		if label := spec.Label(); err != nil && label != "" {
			return nil, fmt.Errorf("at %s: %w", label, err)
		} else if err != nil {
			return nil, err
		}
		e.add(p)
	}
	return e, nil
}

// add lists a point's jobs. Points that are the same have the same records, which are computed once.
func (e *Experiment) add(p *point) {
	p.id = e.Manifest.ID(p.spec)
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(p.jobs)), func(name string) bool { return name == replicaJob })
	// The replicas' job goes first, so that its training serves the others.
	for _, name := range append([]string{replicaJob}, others...) {
		job := p.jobs[name]
		job.Address, job.Turn = result.Address{Point: p.id, Job: name}, migrate.JobNumber(p.Kind, len(e.points), name)
		if job.Count == 0 {
			continue
		}
		twin := slices.IndexFunc(e.Jobs, func(other result.Job) bool { return other.Address == job.Address })
		if twin < 0 {
			e.Jobs = append(e.Jobs, job)
		} else if job.Count > e.Jobs[twin].Count {
			e.Jobs[twin] = job
		}
	}
	e.points = append(e.points, p)
}

// Source yields stored records; *result.Records is one.
type Source interface {
	Each(job result.Address, count int, visit func(payload []byte, from, to int) error) error
}

// Heading returns the experiment's section before it has any results.
func (e *Experiment) Heading() report.Section {
	m := e.Manifest
	section := report.Section{Name: m.Name, Command: m.Command, Quick: m.Quick}
	section.Question = cmp.Or(e.points[0].Question, "An experiment of kind "+e.points[0].Kind)
	if m.Data != nil {
		section.Population = fmt.Sprintf("the %d rows of %s, with target %s", m.Data.Rows, m.Data.File, m.Data.Target)
		if m.Data.Test != "" {
			section.Population = m.Data.Test + ", after training on " + section.Population
		}
	}
	return section
}

// Analyse turns a complete set of records into the experiment's section of the report.
func (e *Experiment) Analyse(ctx context.Context, records Source) (report.Section, error) {
	a := &analysis{ctx: ctx, source: records, points: e.points, section: e.Heading()}
	a.tallyAll()
	if a.err == nil {
		e.points[0].kind.analyse(a)
		a.showMeasurements()
	}
	for _, t := range a.tables {
		a.section.Tables = append(a.section.Tables, report.Table{Name: t.name, CSV: t.sheet.CSV()})
	}
	return a.section, cmp.Or(a.err, ctx.Err())
}
