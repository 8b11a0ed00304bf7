package main

import (
	"context"
	"fmt"

	"github.com/basin/basin/cmd/basin/internal/experiment"
	"github.com/basin/basin/cmd/basin/internal/interrupt"
	"github.com/basin/basin/cmd/basin/internal/result"
)

type mergeCommand struct {
	Dirs  []string `arg:"" name:"dir" help:"The folders that the shards were given as --out."`
	Out   string   `required:"" placeholder:"DIR" help:"The results folder. It may be one of those."`
	Force bool     `help:"Replace results that were made from other settings or data."`
}

// Help implements kong.HelpProvider.
func (*mergeCommand) Help() string {
	return `A shard is one part of a run's work. The result is that of one unbroken run.

	basin run stagnation --shard 0/2 --out rare
	basin run stagnation --shard 1/2 --out rare
	basin merge rare --out rare`
}

func (c *mergeCommand) Run(ctx context.Context, con *console) error {
	out := &results{dir: c.Out, force: c.Force, con: con}
	plan, err := interrupt.Await(ctx, func() (mergePlan, error) { return c.plan(ctx, out) })
	if err != nil {
		return stopped(ctx, con, "", err)
	}
	for i, e := range plan.experiments {
		for _, note := range plan.merges[i].Notes {
			con.warnf("%s", note)
		}
		if err := out.produce(ctx, e, func(folder *result.Folder) error { return folder.Import(ctx, plan.merges[i], e.Jobs) }); err != nil {
			return stopped(ctx, con, c.Out, err)
		}
	}
	return stopped(ctx, con, c.Out, out.writeReport(ctx))
}

// mergePlan is verified shards, and the experiment that each set of them makes.
type mergePlan struct {
	merges      []*result.Merge
	experiments []*experiment.Experiment
}

func (c *mergeCommand) plan(ctx context.Context, out *results) (plan mergePlan, err error) {
	if plan.merges, err = result.FindShards(ctx, c.Dirs); err != nil {
		return plan, err
	}
	for _, m := range plan.merges {
		e, err := experiment.New(m.Manifest, experiment.Resources{})
		if err != nil {
			return plan, fmt.Errorf("%s: %w", m.Manifest.Name, err)
		}
		if err := m.Verify(ctx, e.Jobs); err != nil {
			return plan, err
		}
		plan.experiments = append(plan.experiments, e)
	}
	return plan, out.check(plan.experiments)
}
