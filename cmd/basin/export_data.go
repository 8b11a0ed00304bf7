package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/experiment"
	"github.com/basin/basin/cmd/basin/internal/migrate"
	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/cmd/basin/internal/store"
)

// populationOf reads the data file of a stored run again, if it has one: as the flags say,
// or else as the run did, which it puts in the flags. Only the run's own numbers are accepted.
func populationOf(
	ctx context.Context, folder string, m result.Manifest, flags *dataFlags,
) (map[string]experiment.Table, error) {
	if flags.Test != "" && (m.Data == nil || m.Data.Test == "") {
		return nil, usagef("%s was run without --test", folder)
	}
	if m.Data == nil {
		if flags.Data != "" {
			return nil, usagef("%s was run on a teacher, so it takes no --data", folder)
		}
		return nil, nil
	}
	home := folder
	if m.Shard != nil {
		home = filepath.Join(folder, "..")
	}
	recorded := recordedData(home, m).testedAs(*flags)
	if flags.Data == "" {
		*flags = recorded
	}
	*flags = flags.testedAs(recorded)
	p, err := newPopulations().loadAll(ctx, *flags, m.Points(), m.Data)
	if err == nil && p.Fingerprint != m.Data.Fingerprint {
		err = errors.New(flags.Data + " gives other numbers")
		if m.Data.Schema == nil {
			err = fmt.Errorf("%w; %s", err, migrate.NoFlags)
		}
	} else if err == nil && p.more != m.Data.More {
		err = errors.New(cmp.Or(flags.Test, flags.Data) + " gives other numbers")
	}
	if err != nil {
		return nil, fmt.Errorf("%s was run on %s (target %s), but %w. Name that file with --data, any test file "+
			"with --test, and give the reading flags that the run had", folder, m.Data.File, m.Data.Target, err)
	}
	return p.tables, nil
}

// recordedData returns the data flags of a run, or failing that its file and target.
func recordedData(folder string, m result.Manifest) dataFlags {
	flags := dataFlags{Data: m.Data.File, Test: m.Data.Test, TestLabels: m.Data.TestLabels}
	args, start := m.Data.Flags, "."
	if m.Data.Schema == nil {
		args, start = migrate.ReadingFlags(m.Command, func(path string) (*settings.Plan, error) {
			return readPlan(findFrom(folder, path))
		})
	}
	if parseReading(&flags.Reading, args) != nil {
		flags.Reading = dataset.Flags{Target: m.Data.Target}
	}
	if labels := &flags.Reading.Labels; *labels != "" {
		*labels = pathFrom(start, *labels)
	}
	for _, path := range flags.paths() {
		*path = findFrom(folder, *path)
	}
	return flags
}

// findFrom looks for a relative path here, and then where a run most likely started: beside its results folder.
func findFrom(folder, path string) string {
	beside := filepath.Join(folder, "..", "..", path)
	if !filepath.IsAbs(path) && !store.Exists(path) && store.Exists(beside) {
		return beside
	}
	return path
}
