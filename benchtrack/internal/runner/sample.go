package runner

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/perf/benchfmt"

	"github.com/basin/basin/benchtrack/internal/results"
)

// Plan says which benchmarks are sampled and how.
//
// A sample is the fastest of a few short bursts in a process of its own. Other
// work on the machine only ever adds time, and a short burst has a fair chance
// of escaping it. A fresh process turns a lucky layout of memory from bias into noise.
type Plan struct {
	Pattern, Skip string        // as for go test -bench and -skip
	CPU           int           // the benchmarks' GOMAXPROCS
	Burst         time.Duration // the least length of one
	BeforeRound   func(round, rounds int)
}

// Samples is what a plan has measured of some builds.
type Samples struct {
	IDs []results.ID // of the benchmarks that any side has

	plan    Plan
	sides   []*side
	efforts map[results.ID]effort
}

// side is one build's part in a run.
type side struct {
	name, goVersion string
	binaries        map[results.ID]*binary
	samples         map[results.ID][]*benchfmt.Result
	units           benchfmt.UnitMetadataMap
}

// Survey runs each benchmark once, which alone reveals the names of sub-benchmarks. It takes no samples.
func (p Plan) Survey(ctx context.Context, builds []Build) (*Samples, error) {
	s := &Samples{plan: p, efforts: map[results.ID]effort{}}
	for _, build := range builds {
		compiled, err := buildinfo.ReadFile(build.binaries[0].file)
		if err != nil {
			return nil, err
		}
		side := &side{
			name: build.Name, goVersion: compiled.GoVersion, binaries: map[results.ID]*binary{},
			samples: map[results.ID][]*benchfmt.Result{}, units: benchfmt.UnitMetadataMap{},
		}
		for _, binary := range build.binaries {
			set, err := p.run(ctx, binary, p.Pattern, effort{1, 1})
			if err != nil {
				return nil, fmt.Errorf("%s: %w", build.Name, err)
			}
			maps.Copy(side.units, set.Metadata)
			for _, b := range set.Benchmarks {
				if side.binaries[b.ID] != nil {
					return nil, fmt.Errorf("%s has two packages named %s: choose one", build.Name, b.Package)
				}
				side.binaries[b.ID] = binary
				if !slices.Contains(s.IDs, b.ID) {
					s.IDs = append(s.IDs, b.ID)
				}
			}
		}
		if len(side.binaries) == 0 {
			return nil, fmt.Errorf("%s has no benchmark that matches %q", build.Name, p.Pattern)
		}
		s.sides = append(s.sides, side)
	}
	return s, nil
}

// Take gives each of the benchmarks a sample in each round, in place of any that it had, from new
// copies of the binaries. The sides run a benchmark back to back, and take turns to go first.
func (s *Samples) Take(ctx context.Context, ids []results.ID, rounds int) error {
	if err := s.prepare(ctx, ids); err != nil {
		return err
	}
	order := slices.Clone(s.sides)
	for round := range rounds {
		s.plan.BeforeRound(round, rounds)
		for _, id := range ids {
			for _, side := range order {
				result, err := side.sample(ctx, s.plan, id, s.efforts[id])
				if err != nil {
					return err
				}
				if result != nil {
					side.samples[id] = append(side.samples[id], result)
				}
			}
		}
		slices.Reverse(order)
	}
	return nil
}

func (s *Samples) prepare(ctx context.Context, ids []results.ID) (err error) {
	renewed := map[*binary]bool{}
	for _, id := range ids {
		for _, side := range s.sides {
			delete(side.samples, id)
			if b := side.binaries[id]; b != nil && !renewed[b] {
				renewed[b] = true
				if err := b.renew(); err != nil {
					return err
				}
			}
		}
		s.efforts[id], err = s.calibrate(ctx, id)
		if err != nil {
			return err
		}
	}
	return nil
}

// sample returns nil if the side lacks the benchmark, as it does from the moment that one skips itself.
func (s *side) sample(ctx context.Context, p Plan, id results.ID, e effort) (*benchfmt.Result, error) {
	if s.binaries[id] == nil {
		return nil, nil
	}
	result, err := p.fastest(ctx, s.binaries[id], id, e)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	if result == nil {
		delete(s.binaries, id)
		delete(s.samples, id)
	}
	return result, nil
}

// Output returns the samples of one of the builds, in the Go benchmark format.
func (s *Samples) Output(build int) string {
	var text strings.Builder
	writer := benchfmt.NewWriter(&text) // whose writes to a strings.Builder never fail
	fmt.Fprintln(&text, "go:", s.sides[build].goVersion)
	for _, unit := range s.sides[build].units {
		_ = writer.Write(unit)
	}
	for _, id := range s.IDs {
		for _, result := range s.sides[build].samples[id] {
			_ = writer.Write(result)
		}
	}
	return text.String()
}
