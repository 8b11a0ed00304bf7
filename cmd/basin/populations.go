package main

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/experiment"
	"github.com/basin/basin/cmd/basin/internal/migrate"
	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/settings"
)

// population is a data file's numbers, and the flags that it took beyond the user's to get them.
type population struct {
	*dataset.Population
	added []string

	tables map[string]experiment.Table // these numbers and those of any other scaling, each with its test file
	more   string                      // the fingerprints of all the others
}

func (p population) isScaled(s dataset.Scaling) bool {
	return cmp.Or(p.Schema.Encoding.Scaling, dataset.Range) == s
}

// populations reads each data file once, however many experiments use it.
type populations struct {
	notes []string // of those that are in use

	inferred map[string]*dataset.Population // by the flags
	chosen   map[string]population          // by those and the stored fingerprint
}

func newPopulations() *populations {
	return &populations{inferred: map[string]*dataset.Population{}, chosen: map[string]population{}}
}

// loadAll reads the data and the test file in every scaling that the points have.
func (ps *populations) loadAll(
	ctx context.Context, flags dataFlags, points []settings.Point, stored *result.Data,
) (all population, err error) {
	tables := map[string]experiment.Table{}
	for i, scaling := range settings.Scalings(points) {
		p, err := ps.load(ctx, flags, dataset.Scaling(scaling), stored)
		if err != nil {
			return p, err
		}
		if i == 0 {
			all, stored = p, nil // a run stores only the first one's schema
		} else {
			all.more += p.Fingerprint
		}
		t := experiment.Table{Data: p.Population}
		if flags.Test != "" {
			t.Test, err = p.LoadTest(ctx, dataset.TestFiles{Path: flags.Test, Labels: flags.TestLabels})
			if err != nil {
				return p, err
			}
			all.more += t.Test.Fingerprint
			ps.note(t.Test.Notes)
		}
		tables[scaling] = t
	}
	all.tables = tables
	return all, nil
}

func (ps *populations) note(notes []string) {
	for _, note := range notes {
		if !slices.Contains(ps.notes, note) {
			ps.notes = append(ps.notes, note)
		}
	}
}

// load reads a data file. If that does not give the numbers of a stored run which is to go on, it reads
// the file as that run did. If neither does, it returns the first reading, for the caller to refuse.
func (ps *populations) load(
	ctx context.Context, flags dataFlags, scaling dataset.Scaling, stored *result.Data,
) (p population, err error) {
	key := commandLine(flags.args()) + string(scaling)
	if ps.inferred[key] == nil {
		ps.inferred[key], err = dataset.LoadPopulation(ctx, flags.Data, flags.Reading, scaling)
	}
	p.Population = ps.inferred[key]
	if stored != nil && (err != nil || p.Fingerprint != stored.Fingerprint) {
		key += stored.Fingerprint
		if ps.chosen[key].Population != nil {
			return ps.chosen[key], nil
		}
		if then, ok := readAsStored(ctx, flags, stored); ok && then.isScaled(scaling) {
			p, err = then, nil
		}
	}
	if err == nil && ps.chosen[key].Population == nil {
		ps.chosen[key] = p
		ps.note(p.Notes)
	}
	return p, err
}

// readAsStored reads by the stored schema, if the user has not changed the flags. For a run that has none, it looks
// for the flags that stand for its release's rules.
func readAsStored(ctx context.Context, flags dataFlags, stored *result.Data) (population, bool) {
	read := func(ctx context.Context, path string, flags dataset.Flags) (*dataset.Population, error) {
		return dataset.LoadPopulation(ctx, path, flags, dataset.Range) // the releases had no other scaling
	}
	readWith := func(added []string) (*dataset.Population, error) {
		var reading dataset.Flags
		if err := parseReading(&reading, slices.Concat(added, flags.Reading.Args())); err != nil {
			return nil, err
		}
		reading.Recode = migrate.OrLatin1 // it does no harm to a later run, whose fingerprint must match too
		return read(ctx, flags.Data, reading)
	}
	if stored.Schema == nil {
		p, added := migrate.Reread(stored.Fingerprint, readWith)
		return population{Population: p, added: added}, p != nil
	}
	var schema dataset.PopulationSchema
	if !hasSameColumns(flags.Reading, stored.Flags) || json.Unmarshal(stored.Schema, &schema) != nil {
		return population{}, false
	}
	read = schema.Load
	p, err := readWith(stored.Added)
	return population{Population: p, added: stored.Added}, err == nil && p.Fingerprint == stored.Fingerprint
}

// hasSameColumns reports whether reading flags are the stored ones, wherever their file of labels now is.
func hasSameColumns(given dataset.Flags, args []string) bool {
	var stored dataset.Flags
	err := parseReading(&stored, args)
	given.Labels, stored.Labels = "", ""
	return err == nil && slices.Equal(given.Args(), stored.Args())
}
