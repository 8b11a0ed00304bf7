package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/migrate"
	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/settings"
	"github.com/basin/basin/cmd/basin/internal/store"
)

// populationOf reads the data file of a stored run again, if it has one: as the flags say,
// or else as the run did, which it puts in the flags. Only the run's own numbers are accepted.
func populationOf(
	ctx context.Context, folder string, m result.Manifest, flags *dataFlags,
) (*dataset.Population, error) {
	if m.Data == nil {
		if flags.Data != "" {
			return nil, usagef("%s was run on a teacher, so it takes no --data", folder)
		}
		return nil, nil
	}
	if flags.Data == "" && m.Shard != nil {
		*flags = recordedData(filepath.Join(folder, ".."), m)
	} else if flags.Data == "" {
		*flags = recordedData(folder, m)
	}
	p, err := newPopulations().load(ctx, *flags, m.Data)
	if err == nil && p.Fingerprint != m.Data.Fingerprint {
		err = errors.New(flags.Data + " gives other numbers")
		if m.Data.Schema == nil {
			err = fmt.Errorf("%w; %s", err, migrate.NoFlags)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s was run on %s (target %s), but %w. Name that file with --data, "+
			"and give the reading flags that the run had", folder, m.Data.File, m.Data.Target, err)
	}
	return p.Population, nil
}

// recordedData returns the data flags of a run, or failing that its file and target.
func recordedData(folder string, m result.Manifest) dataFlags {
	flags, args, start := dataFlags{Data: m.Data.File}, m.Data.Flags, "."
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
