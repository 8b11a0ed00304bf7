package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/store"
)

// populationOf reads the data file of a stored run again, if it has one: as the flags
// say, or else as its command did, which it puts in the flags. Only the run's own numbers are accepted.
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
	p, err := populations{}.loadStored(ctx, flags, m.Data.Fingerprint)
	if err == nil && p.Fingerprint != m.Data.Fingerprint {
		err = errors.New(flags.Data + " gives other numbers")
	}
	if err != nil {
		return nil, fmt.Errorf("%s was run on %s (target %s), but %w. Name that file with --data, and give the reading flags that the run had",
			folder, m.Data.File, m.Data.Target, err)
	}
	return p, nil
}

// recordedData returns the data flags of a run's command or of its TOML file, or failing that its file and target.
func recordedData(folder string, m result.Manifest) dataFlags {
	var line struct {
		Run runCommand `cmd:""`
	}
	parser, err := kong.New(&line, kong.NoDefaultHelp())
	if words := splitCommandLine(m.Command); err == nil && len(words) > 0 {
		_, err = parser.Parse(words[1:])
	}
	if run := line.Run; err == nil && run.Data != "" {
		for _, path := range run.paths() {
			*path = findFrom(folder, *path)
		}
		return run.dataFlags
	} else if err == nil && len(run.Experiments) == 1 {
		if r, err := newRequest(findFrom(folder, run.Experiments[0]), dataFlags{}); err == nil && r.data.Data != "" {
			return r.data
		}
	}
	return dataFlags{Data: findFrom(folder, m.Data.File), Reading: dataset.Flags{Target: m.Data.Target}}
}

// findFrom looks for a relative path here, and then where a run most likely started: beside its results folder.
func findFrom(folder, path string) string {
	if beside := filepath.Join(folder, "..", "..", path); !filepath.IsAbs(path) && !store.Exists(path) && store.Exists(beside) {
		return beside
	}
	return path
}

var shellWord = regexp.MustCompile(`(?:'[^']*'|\\'|[^ '])+`)

// splitCommandLine undoes commandLine.
func splitCommandLine(line string) []string {
	words := shellWord.FindAllString(line, -1)
	for i, word := range words {
		if len(word) > 1 && word[0] == '\'' {
			words[i] = strings.ReplaceAll(word[1:len(word)-1], `'\''`, "'")
		}
	}
	return words
}
