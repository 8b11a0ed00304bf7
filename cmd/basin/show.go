package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/basin/basin/cmd/basin/internal/interrupt"
	"github.com/basin/basin/cmd/basin/internal/output"
)

type showCommand struct {
	Experiment string `arg:"" help:"A name from \"basin list\", or a TOML file."`

	dataFlags
}

const showHeading = `# Save this as NAME.toml, edit it, and run it with: basin run NAME.toml
# A key that is left out has its default, which may differ from the value here.
#
# A replica is one run of SGD, and a point is one combination of a case and swept values.
# The teacher is the network that makes the labels. R is the mean loss over the population.
# A replica stagnates if it is within delta of a minimum of R at every step from tbar on.
`

func (c *showCommand) Run(ctx context.Context, con *console) error {
	if err := c.check(); err != nil {
		return usageError{err}
	}
	r, err := interrupt.Await(ctx, func() (*request, error) { return newRequest(c.Experiment, c.dataFlags) })
	if err != nil {
		return err
	}
	if r.data.Data != "" {
		if _, err := interrupt.Await(ctx, func() (*request, error) { return r, r.anchorData(ctx) }); err != nil {
			return err
		}
	}
	for _, note := range r.notes {
		con.warnf("%s", note)
	}
	_, err = fmt.Fprintf(con.stdout, "%s\n%s", showHeading, output.TOML(r.plan.TOML()))
	return err
}

// anchorData checks that the data file can be read, and names it by a path that holds wherever the settings are saved.
func (r *request) anchorData(ctx context.Context) error {
	if err := r.set(nil); err != nil {
		return err
	}
	population, err := newPopulations().loadAll(ctx, r.data, r.points, nil)
	if err != nil {
		return err
	}
	r.notes = append(r.notes, population.Notes...)
	if _, err := r.adopt(population); err != nil {
		return err
	}
	for _, path := range r.data.paths() {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	r.plan.Data = r.data.inPlan()
	return nil
}
