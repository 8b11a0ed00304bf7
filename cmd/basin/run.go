package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/experiment"
	"github.com/basin/basin/cmd/basin/internal/interrupt"
	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/settings"
)

type runCommand struct {
	Experiments []string `arg:"" optional:"" name:"experiment" help:"Names from \"basin list\", or TOML files. None means all the built-in ones."`

	Out   string   `placeholder:"DIR" help:"The results folder. Default: results, with a suffix for --quick and for each data file."`
	Seed  *int64   `placeholder:"N" help:"The seed of every random draw. Default: 1."`
	Set   []string `placeholder:"KEY=VALUE" sep:"none" help:"Change a setting that \"basin show\" prints. sweep.KEY=A,B,C runs each of those values. May be repeated."`
	Quick bool     `help:"Try the experiments out: at most 16 replicas, and a tenth of the steps. Values given by --set are kept."`
	Shard string   `placeholder:"I/N" help:"Do only part I of N of the work, counted from 0, for \"basin merge\" to join. \"auto\" takes I and N from a Slurm job array."`
	Force bool     `help:"Replace results that were made from other settings or data."`

	threadsFlag
	dataFlags

	inputs []string // the data files that the experiments read
}

// Help implements kong.HelpProvider.
func (*runCommand) Help() string {
	return `An experiment trains many replicas, which are independent runs of SGD, and compares them with a claim.
To resume a run that was stopped, give the same command again.

	basin run --quick
	basin run stagnation --set replicas=256 --set sweep.eta=0.25,0.5 --out rates
	basin show noise > mine.toml && basin run mine.toml`
}

func (c *runCommand) Run(ctx context.Context, con *console) error {
	shard, err := parseShard(c.Shard)
	if err := cmp.Or(err, c.check()); err != nil {
		return usageError{err}
	}
	plan, err := interrupt.Await(ctx, func() (*runPlan, error) { return c.plan(ctx, con, shard) })
	if err != nil {
		return stopped(ctx, con, "", err)
	}
	for _, note := range plan.notes {
		con.warnf("%s", note)
	}
	return stopped(ctx, con, plan.out.dir, c.carryOut(ctx, con, plan.experiments, plan.out))
}

// runPlan is a command line that has passed every check.
type runPlan struct {
	experiments []*experiment.Experiment
	out         *results
	notes       []string
}

func (c *runCommand) plan(ctx context.Context, con *console, shard *result.Shard) (*runPlan, error) {
	experiments, notes, err := c.prepare(ctx, shard)
	if err != nil {
		return nil, err
	}
	out := &results{dir: c.outOf(experiments[0].Manifest), force: c.Force, inputs: c.inputs, con: con}
	if c.Shard == "auto" && !c.Force {
		err = checkArray(out.dir, experiments)
	}
	return &runPlan{experiments, out, notes}, cmp.Or(err, out.check(experiments))
}

func (c *runCommand) carryOut(
	ctx context.Context, con *console, experiments []*experiment.Experiment, out *results,
) error {
	for i, e := range experiments {
		label := e.Manifest.Name
		if len(experiments) > 1 {
			label = fmt.Sprintf("%s (%d of %d)", label, i+1, len(experiments))
		}
		err := out.produce(ctx, e, func(folder *result.Folder) error { return c.fill(ctx, con, folder, e, label) })
		if err != nil {
			return err
		}
	}
	if shard := experiments[0].Manifest.Shard; shard != nil {
		fmt.Fprintf(con.stdout, "Shard %v is done. Join all the shards' folders with: %s\n", shard,
			output.Printable(commandLine([]string{"merge", out.dir, "--out", out.dir})))
		return nil
	}
	return out.writeReport(ctx)
}

// prepare checks all that was asked for, so that a mistake is found before any
// work. The notes are for the user, once it is sure that the run goes ahead.
func (c *runCommand) prepare(
	ctx context.Context, shard *result.Shard,
) (experiments []*experiment.Experiment, notes []string, err error) {
	sources, data := c.Experiments, newPopulations()
	if len(sources) == 0 {
		sources = experiment.Names()
	}
	var skipped error
	for _, source := range sources {
		e, more, err := c.build(ctx, source, data, shard)
		if len(c.Experiments) == 0 &&
			(errors.Is(err, settings.ErrForeignKey) || errors.Is(err, settings.ErrNeedsTeacher)) {
			notes, skipped = append(notes, fmt.Sprintf("skipping %v", err)), cmp.Or(skipped, err)
			continue
		} else if err != nil {
			return nil, nil, err
		}
		name := e.Manifest.Name
		hasName := func(other *experiment.Experiment) bool { return strings.EqualFold(other.Manifest.Name, name) }
		if slices.ContainsFunc(experiments, hasName) {
			return nil, nil, usagef("two experiments are named %q, and would share a folder", name)
		}
		experiments = append(experiments, e)
		for _, note := range more {
			notes = append(notes, name+": "+note)
		}
	}
	if len(experiments) == 0 {
		return nil, nil, skipped
	}
	return experiments, append(notes, data.notes...), nil
}

func (c *runCommand) request(source string) (*request, error) {
	r, err := newRequest(source, c.dataFlags)
	if err != nil {
		return nil, err
	}
	if c.Quick {
		r.plan.Shrink()
	}
	assignments := c.Set
	if c.Seed != nil {
		assignments = append(slices.Clone(c.Set), fmt.Sprint("seed=", *c.Seed))
	}
	return r, r.set(assignments)
}

// build returns one experiment, and notes about it.
func (c *runCommand) build(
	ctx context.Context, source string, data *populations, shard *result.Shard,
) (*experiment.Experiment, []string, error) {
	r, err := c.request(source)
	if err != nil {
		return nil, nil, err
	}
	m := result.Manifest{
		Version: programVersion(), Name: r.name, Command: c.reproduction(source), Quick: c.Quick, Shard: shard,
	}
	m.SetPoints(r.points)
	resources := experiment.Resources{Threads: c.count()}
	if r.data.Data != "" {
		if resources.Tables, err = c.addData(ctx, r, &m, data); err != nil {
			return nil, nil, err
		}
	}
	// A built-in experiment may have had more replicas in the release that began the folder.
	if stored := c.storedRun(m); !isFile(source) && stored.Command == m.Command {
		m.KeepReplicas(stored)
	}
	e, err := experiment.New(m, resources)
	if err == nil {
		err = e.CheckLimits()
	}
	if err != nil {
		return nil, nil, usagef("%s: %w", r.name, err)
	}
	return e, r.notes, nil
}

// reproduction returns the command that gives one experiment's results, without the flags that cannot change them.
func (c *runCommand) reproduction(source string) string {
	args := []string{"run", source}
	if c.Quick {
		args = append(args, "--quick")
	}
	if c.Seed != nil {
		args = append(args, "--seed", fmt.Sprint(*c.Seed))
	}
	for _, assignment := range c.Set {
		args = append(args, "--set", assignment)
	}
	return output.Printable(commandLine(args, c.args()))
}

// outOf returns the results folder. The default keeps quick runs and each data set apart from the main results.
func (c *runCommand) outOf(m result.Manifest) string {
	if c.Out != "" {
		return c.Out
	}
	dir := "results"
	if data := m.Data; data != nil {
		stem, _, _ := strings.Cut(filepath.Base(data.File), ".")
		dir += fmt.Sprintf("-%.100s-%.6s", stem, data.Fingerprint)
	}
	if c.Quick {
		dir += "-quick"
	}
	return dir
}

// fill computes the records that a folder lacks.
func (c *runCommand) fill(
	ctx context.Context, con *console, folder *result.Folder, e *experiment.Experiment, label string,
) error {
	if count := folder.Records.Outdated(e.Jobs, e.Manifest.Shard); count > 0 {
		con.warnf("%s: computing %d records again, since an older basin could find too large a distance to their minima",
			e.Manifest.Name, count)
	}
	if err := folder.Reuse(ctx, e.Jobs); err != nil {
		return err
	}
	left, total := folder.Records.Progress(e.Jobs, e.Manifest.Shard)
	if left.Records < total.Records {
		con.warnf("%s: reusing %d of %d records from %s", e.Manifest.Name,
			total.Records-left.Records, total.Records, folder.Path)
	}
	const ticks = 1 << 40 // so many that rounding each unit's share loses nothing
	bar := output.NewProgress(con.stderr, label, ticks)
	defer bar.Close()
	return folder.Fill(ctx, e.Jobs, c.count(), func(cost float64) {
		if cost > 0 {
			bar.Add(int64(cost / left.Cost * ticks))
		}
	})
}
