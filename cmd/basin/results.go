package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/experiment"
	"github.com/basin/basin/cmd/basin/internal/interrupt"
	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/cmd/basin/internal/report"
	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/store"
)

const reportName = "report.html"

var reportSet = store.Set{Name: "report"}

// results is the folder that run and merge write.
type results struct {
	dir    string
	force  bool
	inputs []string // the files that the experiments read
	con    *console

	fresh []report.Section // made by this process
}

// check refuses, before anything is written, what would replace other results or a user's own files.
func (r *results) check(experiments []*experiment.Experiment) error {
	if info, err := os.Stat(r.dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder: choose another --out", r.dir)
	}
	for _, e := range experiments {
		if err := result.Check(r.dir, e.Manifest, r.force, r.inputs); err != nil {
			return err
		}
	}
	if experiments[0].Manifest.Shard != nil {
		return nil // a shard writes no report
	}
	page := store.File{Name: reportName}
	if runs, _ := result.Runs(r.dir); len(runs) > 0 { // a folder that cannot be read has none
		page.Claim = store.Unhashed
	}
	return reportSet.Check(r.dir, page)
}

// produce opens an experiment's folder, lets fill complete its records, and writes what follows from them.
func (r *results) produce(ctx context.Context, e *experiment.Experiment, fill func(*result.Folder) error) error {
	folder, err := result.Open(ctx, r.dir, e.Manifest, r.force)
	if err != nil {
		return err
	}
	defer folder.Close()
	defer func() { r.con.noteKept(folder.Path, folder.Kept()) }()
	for _, repair := range folder.Repairs {
		r.con.warnf("%s", repair)
	}
	if err := fill(folder); err != nil {
		return fmt.Errorf("%s: %w", e.Manifest.Name, err)
	}
	if e.Manifest.Shard != nil {
		return folder.Publish(ctx, nil)
	}
	section, err := interrupt.Await(ctx, func() (report.Section, error) { return analyse(ctx, e, folder.Records) })
	if err != nil {
		return err
	}
	files, err := interrupt.Await(ctx, func() (map[string][]byte, error) { return section.Files(), nil })
	if err != nil {
		return err
	}
	if err := folder.Publish(ctx, files); err != nil {
		return err
	}
	r.fresh = append(r.fresh, section)
	for _, warning := range section.Warnings {
		r.con.warnf("%s: %s", section.Name, warning)
	}
	return section.Print(r.con.stdout)
}

// stopped adds to an interruption or a failed write what is saved and how to go on. dir is empty before anything is written.
func stopped(ctx context.Context, con *console, dir string, err error) error {
	switch again := commandLine(con.args); {
	case err == nil:
		return nil
	case errors.As(err, new(*store.WriteError)):
		return fmt.Errorf("%w. What was saved is kept; once that is put right, resume with: %s", err, again)
	case ctx.Err() == nil:
		return err
	case dir == "":
		return fmt.Errorf("interrupted before anything was written. What was saved earlier is kept; resume with: %s", again)
	default:
		return fmt.Errorf("interrupted. Finished work is saved in %s; resume with: %s", dir, again)
	}
}

// writeReport covers every run in the folder. The lock makes the last of several processes see all the others' work.
func (r *results) writeReport(ctx context.Context) error {
	if slices.ContainsFunc(r.fresh, func(s report.Section) bool { return s.Quick }) {
		r.con.warnf("%s", report.QuickCaveat)
	}
	disk, err := store.Await(ctx, r.dir)
	if err != nil {
		return err
	}
	defer disk.Close()
	html, err := interrupt.Await(ctx, func() ([]byte, error) { return r.page(ctx) })
	if err != nil {
		return err
	}
	page := store.File{Name: reportName, Claim: store.Unhashed, Write: store.Bytes(html)}
	if err := disk.Replace(ctx, reportSet, page); err != nil {
		return err
	}
	r.con.noteKept(disk.Path, disk.Kept)
	_, err = fmt.Fprintln(r.con.stdout, "Report:", output.Printable(filepath.Join(r.dir, reportName)))
	return err
}

func (r *results) page(ctx context.Context) ([]byte, error) {
	folders, err := result.Runs(r.dir)
	if err != nil {
		return nil, err
	}
	var sections []report.Section
	for _, folder := range folders {
		sections = append(sections, r.section(ctx, folder))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	place := func(s report.Section) int { return slices.Index(experiment.Names(), s.Name) } // the user's own come first
	slices.SortStableFunc(sections, func(a, b report.Section) int { return place(a) - place(b) })
	return report.HTML(programVersion(), sections)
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
	section, err := analyse(ctx, e, records)
	if err != nil {
		return e.Heading(), err
	}
	return section, nil
}

func analyse(ctx context.Context, e *experiment.Experiment, records *result.Records) (report.Section, error) {
	section, err := e.Analyse(ctx, records)
	if count := records.Outdated(e.Jobs, nil); count > 0 {
		section.Warnings = append(section.Warnings, fmt.Sprintf("An older basin made %d of the records, and some of their "+
			"distances to the minima can be too large. Run the experiment again to compute them anew.", count))
	}
	return section, err
}
