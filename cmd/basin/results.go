package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/experiment"
	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/cmd/basin/internal/report"
	"github.com/basin/basin/cmd/basin/internal/result"
)

const reportName = "report.html"

// results is the folder that run and merge write.
type results struct {
	dir   string
	force bool
	con   *console

	fresh []report.Section // made by this process
}

// check refuses, before anything is written, what would replace other results or a user's own files.
func (r *results) check(experiments []*experiment.Experiment) error {
	if info, err := os.Stat(r.dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder: choose another --out", r.dir)
	}
	for _, e := range experiments {
		if err := result.Check(r.dir, e.Manifest, r.force); err != nil {
			return err
		}
	}
	// Beside basin's own runs, a report that is not recognised is one that was damaged.
	path := filepath.Join(r.dir, reportName)
	if content, err := os.ReadFile(path); err == nil && !report.IsReport(content) {
		if runs, _ := result.Runs(r.dir); len(runs) == 0 {
			return result.NotOurs(path)
		}
	}
	return nil
}

// produce opens an experiment's folder, lets fill complete its records, and writes what follows from them.
func (r *results) produce(ctx context.Context, e *experiment.Experiment, fill func(*result.Folder) error) error {
	folder, err := result.Open(ctx, r.dir, e.Manifest, r.force)
	if err != nil {
		return err
	}
	defer folder.Close()
	for _, repair := range folder.Repairs {
		r.con.warnf("%s", repair)
	}
	if err := fill(folder); err != nil {
		return fmt.Errorf("%s: %w", e.Manifest.Name, err)
	}
	if e.Manifest.Shard != nil {
		return folder.Publish(nil)
	}
	section, err := e.Analyse(ctx, folder.Records)
	if err != nil {
		return err
	}
	if err := folder.Publish(section.Files()); err != nil {
		return err
	}
	r.fresh = append(r.fresh, section)
	for _, warning := range section.Warnings {
		r.con.warnf("%s: %s", section.Name, warning)
	}
	return section.Print(r.con.stdout)
}

// stopped adds to an interruption or a failed write how to go on.
func (r *results) stopped(ctx context.Context, err error) error {
	var failed *fs.PathError
	switch again := commandLine(r.con.args); {
	case errors.As(err, &failed) && failed.Op == "write":
		return fmt.Errorf("%w. What was saved is kept; once that is put right, resume with: %s", err, again)
	case ctx.Err() != nil:
		return fmt.Errorf("interrupted. Finished work is saved in %s; resume with: %s", r.dir, again)
	}
	return err
}

// writeReport covers every run in the folder. The lock makes the last of several processes see all the others' work.
func (r *results) writeReport(ctx context.Context) error {
	unlock, err := result.Lock(ctx, r.dir)
	if err != nil {
		return r.stopped(ctx, err)
	}
	defer unlock()
	folders, err := result.Runs(r.dir)
	if err != nil {
		return err
	}
	var sections []report.Section
	for _, folder := range folders {
		sections = append(sections, r.section(ctx, folder))
	}
	if ctx.Err() != nil {
		return r.stopped(ctx, ctx.Err())
	}
	place := func(s report.Section) int { return slices.Index(experiment.Names(), s.Name) } // the user's own come first
	slices.SortStableFunc(sections, func(a, b report.Section) int { return place(a) - place(b) })
	html, err := report.HTML(programVersion(), sections)
	if err != nil {
		return err
	}
	path := filepath.Join(r.dir, reportName)
	if err := output.WriteFile(path, html); err != nil {
		return r.stopped(ctx, err)
	}
	_, err = fmt.Fprintln(r.con.stdout, "Report:", output.Printable(path))
	return err
}

// section returns a folder's part of the report. That of an earlier run is
// derived again from its records; if it cannot be, the section says why.
func (r *results) section(ctx context.Context, folder string) report.Section {
	name := filepath.Base(folder)
	if i := slices.IndexFunc(r.fresh, func(s report.Section) bool { return s.Name == name }); i >= 0 {
		return r.fresh[i]
	}
	section, err := analyseFolder(ctx, folder)
	if section.Name = name; err != nil && ctx.Err() == nil {
		r.con.warnf("the report has no results for %s: %v", name, err)
		section.Warnings = []string{fmt.Sprintf("No results: %v.", err)}
	}
	return section
}

func analyseFolder(ctx context.Context, folder string) (report.Section, error) {
	m, err := result.ReadManifest(folder)
	if err != nil {
		return report.Section{}, err
	}
	e, err := experiment.New(m, experiment.Resources{})
	if err != nil {
		return report.Section{}, err
	}
	records, err := result.ReadRecords(ctx, folder, m)
	if err != nil {
		return e.Heading(), err
	}
	if left, total := records.Progress(e.Jobs, nil); left.Records > 0 {
		return e.Heading(), fmt.Errorf("%d of its %d records are missing or damaged; run it again to finish it", left.Records, total.Records)
	}
	section, err := e.Analyse(ctx, records)
	if err != nil {
		return e.Heading(), err
	}
	return section, nil
}
