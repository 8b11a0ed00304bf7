package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/experiment"
	"github.com/basin/basin/cmd/basin/internal/result"
)

// addData reads a request's data file, and suits the manifest to it.
func (c *runCommand) addData(
	ctx context.Context, r *request, m *result.Manifest, data *populations,
) (map[string]experiment.Table, error) {
	c.inputs = append(c.inputs, r.data.files()...)
	var stored *result.Data
	if c.Out != "" { // the default folder is named after the numbers
		stored = c.storedRun(*m).Data
	}
	p, err := data.loadAll(ctx, r.data, r.points, stored)
	if err != nil {
		return nil, err
	}
	if m.Data, err = r.adopt(p); err != nil {
		return nil, err
	}
	if added := strings.Join(p.added, " "); added != "" {
		r.notes = append(r.notes,
			fmt.Sprintf("going on with %s, as an earlier release read this file; %s", added, orAnew))
		if c.Data != "" {
			m.Command += " " + added
		}
	}
	return p.tables, r.countRows(m, c.storedRun(*m))
}

const orAnew = "to start anew, choose another --out or pass --force"

// storedRun returns the run that m is to go on with. It has no points if there is none.
func (c *runCommand) storedRun(m result.Manifest) result.Manifest {
	if c.Force {
		return result.Manifest{}
	}
	return result.Stored(c.outOf(m), m)
}

// countRows sets the manifest's points, which count a table's rows wherever that is less
// work. A stored run that was made on copies of them goes on in that way, and so keeps its bits.
func (r *request) countRows(m *result.Manifest, stored result.Manifest) error {
	r.plan.Rows = m.Data.Rows
	points, err := r.plan.Points()
	if err != nil {
		return err
	}
	m.SetPoints(points)
	onCopies := *m
	onCopies.SetPoints(r.points)
	if !m.Covers(stored) && onCopies.Covers(stored) {
		*m = onCopies
		m.Command += " --set count_rows=false"
		r.notes = append(r.notes, "going on with the slower count_rows = false, as the stored run was made; "+orAnew)
	}
	return nil
}
