package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/experiment"
	"github.com/basin/basin/cmd/basin/internal/export"
	"github.com/basin/basin/cmd/basin/internal/interrupt"
	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/store"
)

type exportCommand struct {
	Folder string `arg:"" name:"run" help:"One experiment's folder, such as results/stagnation."`

	Out      string `required:"" placeholder:"DIR" help:"Where to write outcomes.csv and arrays.npz."`
	Point    *int   `placeholder:"I" help:"Which combination of case and swept values, counted from 0 in the order of the tables. Default: 0."`
	Replicas string `placeholder:"0-15" help:"Which replicas: numbers and ranges, with commas between. Default: all."`
	Every    *int   `placeholder:"N" help:"Keep each replica's path too: its weights at every N-th step."`

	threadsFlag
	dataFlags
}

// Help implements kong.HelpProvider.
func (*exportCommand) Help() string {
	return `A replica is one of an experiment's runs of SGD. It is trained again, to the same bits, from the stored settings.
The data flags are needed only if the run's data file has moved.

	basin export results/stagnation --replicas 0-15 --every 10 --out sample`
}

func (c *exportCommand) Run(ctx context.Context, con *console) error {
	if err := c.check(); err != nil {
		return usageError{err}
	}
	if c.Every != nil && *c.Every < 1 {
		return usagef("--every %d is out of range: it must be at least 1", *c.Every)
	}
	return unlessStopped(ctx, "the export", c.export(ctx, con))
}

func (c *exportCommand) export(ctx context.Context, con *console) error {
	e, err := interrupt.Await(ctx, func() (export.Export, error) { return c.plan(ctx, con) })
	if err != nil {
		return err
	}
	folder, err := store.Open(c.Out)
	if err != nil {
		return err
	}
	defer folder.Close()
	bar := output.NewProgress(con.stderr, "replaying", int64(e.Chosen.Count()))
	err = e.Write(ctx, folder, func(replicas int) { bar.Add(int64(replicas)) })
	if bar.Close(); err != nil {
		return err
	}
	con.noteKept(folder.Path, folder.Kept)
	done := fmt.Sprintf("Wrote outcomes.csv and arrays.npz to %s, for %d of %d replicas", c.Out, e.Chosen.Count(), e.Replicas)
	if e.Label != "" {
		done += " of the point " + e.Label
	}
	_, err = fmt.Fprintln(con.stdout, output.Printable(done+"."))
	return err
}

func (c *exportCommand) plan(ctx context.Context, con *console) (e export.Export, err error) {
	m, err := c.manifest()
	if err != nil {
		return e, err
	}
	stored, err := experiment.New(m, experiment.Resources{})
	if err != nil {
		return e, fmt.Errorf("%s: %w", c.Folder, err)
	}
	point, labels := 0, stored.Labels()
	if c.Point != nil {
		point = *c.Point
	}
	if point < 0 || point >= len(labels) {
		return e, usagef("--point %d is out of range: it must be from 0 to %d%s", point, len(labels)-1, listPoints(labels))
	}
	resources := experiment.Resources{Threads: c.count()}
	if resources.Tables, err = populationOf(ctx, c.Folder, m, &c.dataFlags); err != nil {
		return e, err
	}
	e.Inputs = c.files()
	if e.Replay, err = stored.Replay(point, resources); err != nil {
		return e, fmt.Errorf("%s: %w", c.Folder, err)
	}
	if e.Threads = c.count(); c.Every != nil {
		e.Every = *c.Every
	}
	if e.Chosen, err = export.ParseReplicas(c.Replicas, e.Replicas); err == nil {
		err = e.CheckSize()
	}
	if err != nil {
		return e, usageError{err}
	}
	if c.Point == nil && len(labels) > 1 {
		con.warnf("exporting point 0 of %d; --point chooses%s", len(labels), listPoints(labels))
	}
	return e, nil
}

func (c *exportCommand) manifest() (result.Manifest, error) {
	m, err := result.ReadManifest(c.Folder)
	if !errors.Is(err, fs.ErrNotExist) {
		return m, err
	}
	advice := "name one experiment's folder"
	if inner, _ := result.Runs(c.Folder); len(inner) > 0 { // a folder that cannot be read suggests nothing
		advice += ", such as " + inner[0]
	}
	return m, fmt.Errorf("there is no %s: %s", filepath.Join(c.Folder, "run.json"), advice)
}

// listPoints ends a sentence with the first points' numbers and names.
func listPoints(labels []string) string {
	const most = 12
	if len(labels) == 1 {
		return ""
	}
	var items []string
	for i, label := range labels[:min(len(labels), most)] {
		items = append(items, fmt.Sprintf("%d: %.60s", i, label))
	}
	if len(labels) > most {
		items = append(items, "and more, in the order of the tables")
	}
	return " (" + strings.Join(items, "; ") + ")"
}
