package main

import (
	"context"
	"fmt"

	"github.com/basin/basin/cmd/basin/internal/experiment"
	"github.com/basin/basin/cmd/basin/internal/result"
)

type mergeCommand struct {
	Dirs  []string `arg:"" name:"dir" help:"The folders that the shards were given as --out."`
	Out   string   `required:"" placeholder:"DIR" help:"The results folder. It may be one of those."`
	Force bool     `help:"Replace results that were made from other settings or data."`
}

func (c *mergeCommand) Run(ctx context.Context, con *console) error {
	merges, err := result.FindShards(c.Dirs)
	if err != nil {
		return err
	}
	var experiments []*experiment.Experiment
	for _, m := range merges {
		e, err := experiment.New(m.Manifest, experiment.Resources{})
		if err != nil {
			return fmt.Errorf("%s: %w", m.Manifest.Name, err)
		}
		if err := m.Verify(ctx, e.Jobs); err != nil {
			return err
		}
		experiments = append(experiments, e)
	}
	out := &results{dir: c.Out, force: c.Force, con: con}
	if err := out.check(experiments); err != nil {
		return err
	}
	for i, e := range experiments {
		if err := out.produce(ctx, e, func(folder *result.Folder) error { return folder.Import(ctx, merges[i]) }); err != nil {
			return out.stopped(ctx, err)
		}
	}
	return out.writeReport(ctx)
}
