package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/alecthomas/kong"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/interrupt"
	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/cmd/basin/internal/store"
	"github.com/basin/basin/cmd/basin/internal/train"
)

type trainCommand struct {
	Data    string        `arg:"" help:"A table (CSV, TSV, ARFF, LIBSVM), .npy, .npz or IDX file, plain or gzipped. FILE:ARRAY picks one array of a .npz."`
	Reading dataset.Flags `embed:"" group:"Reading the data"`

	Test          string   `group:"Test data" placeholder:"FILE" help:"A test file, in place of holding rows out."`
	TestLabels    string   `group:"Test data" placeholder:"FILE" help:"The test file's targets, if they are in a file of their own."`
	TestDropLines []string `group:"Test data" placeholder:"LINES" help:"Lines of the test table to leave out."`

	From     string         `group:"Training" placeholder:"DIR" help:"Go on from the weights in a folder that basin train wrote, with its network and columns. No row that they have seen is tested on."`
	Settings train.Settings `embed:"" group:"Training"`

	Out         string `placeholder:"DIR" help:"Where to write the weights and the learning curve (default: a new folder in results-train)."`
	Force       bool   `help:"Replace a model that was made from other data or settings."`
	JSON        bool   `help:"Print JSON in place of the tables."`
	threadsFlag `embed:""`
}

func (c trainCommand) Run(ctx context.Context, con *console, line *kong.Context) (err error) {
	var from savedModel
	if c.From != "" {
		if from, err = c.goOn(ctx, line); err != nil {
			return unlessStopped(ctx, "training", err)
		}
	}
	if err := c.check(); err != nil {
		return usageError{err}
	}
	return unlessStopped(ctx, "training", c.train(ctx, con, from))
}

func (c trainCommand) train(ctx context.Context, con *console, from savedModel) error {
	inputs := dataset.Files(c.Data, c.Reading.Labels, c.Test, c.TestLabels)
	if c.From != "" && !store.SameFile(c.From, c.Out) {
		inputs = append(inputs, train.Files(c.From)...)
	}
	folder, err := train.OpenFolder(c.Out, inputs)
	if err != nil {
		return err
	}
	defer folder.Close()
	origin := train.Origin{Program: programVersion(), Data: c.Data, Test: c.Test, From: c.From, Reading: c.Reading.Args()}
	problem, err := interrupt.Await(ctx, func() (*train.Problem, error) {
		return c.prepare(ctx, from, func(notes []string) {
			for _, note := range notes {
				con.warnf("%s", note)
			}
			origin.Notes = append(origin.Notes, notes...)
		})
	})
	if err != nil {
		return err
	}
	if err := folder.Admit(problem, c.Force); err != nil {
		return err
	}
	if folder.HoldsModel() {
		con.warnf("%s holds an earlier training run, which this one will replace when it ends", folder.Path)
	}
	trained, err := trainWithProgress(ctx, con, problem)
	if err != nil {
		return err
	}
	report, err := interrupt.Await(ctx, trained.Measure)
	if err != nil {
		return err
	}
	if err := trained.Save(ctx, folder, report, origin); err != nil {
		return err
	}
	con.noteKept(folder.Path, folder.Kept)
	con.warnf("wrote the weights, the learning curve and train.json to %s", folder.Path)
	return printReport(con.stdout, report, c.JSON)
}

func (c trainCommand) check() error {
	switch {
	case c.Test == "" && (c.TestLabels != "" || c.TestDropLines != nil):
		return errors.New("--test-labels and --test-drop-lines need --test FILE")
	case c.Test != "" && c.Reading.Labels != "" && c.TestLabels == "":
		return errors.New("with --labels, --test needs --test-labels FILE")
	case c.Test != "" && c.Settings.TestShare != nil:
		return errors.New("--test and --test-share both say what to test on: give one of them")
	}
	testReading := c.Reading
	testReading.DropLines = c.TestDropLines
	return cmp.Or(c.Reading.Check(), testReading.Check(), c.Settings.Check())
}

// prepare reads and encodes the data, and passes each step's notes to tell.
func (c trainCommand) prepare(ctx context.Context, from savedModel, tell func(notes []string)) (*train.Problem, error) {
	data, err := c.load(ctx, from)
	if err != nil {
		return nil, err
	}
	tell(data.Notes)
	var test *dataset.Data
	if c.Test != "" {
		if test, err = data.LoadTest(ctx, dataset.TestFiles{Path: c.Test, Labels: c.TestLabels, DropLines: c.TestDropLines}); err != nil {
			return nil, err
		}
		tell(test.Notes)
	}
	problem, err := train.NewProblem(data, test, c.Settings, from.Model, c.count())
	if err != nil {
		return nil, err
	}
	tell(problem.Notes)
	return problem, nil
}

func (c trainCommand) load(ctx context.Context, from savedModel) (*dataset.Data, error) {
	if from.Model == nil {
		return dataset.Load(ctx, c.Data, c.Reading)
	}
	data, err := dataset.LoadAs(ctx, c.Data, c.Reading, from.Encoding, from.Schema)
	if err != nil {
		return nil, err
	}
	return data, from.findHistory(ctx, data, c.count())
}

func trainWithProgress(ctx context.Context, con *console, problem *train.Problem) (*train.Trained, error) {
	began := time.Now()
	bar := output.NewProgress(con.stderr, "training", problem.MostSteps())
	trained, err := interrupt.Await(ctx, func() (*train.Trained, error) { return problem.Run(ctx, func() { bar.Add(1) }) })
	bar.Close()
	if err != nil {
		return nil, err
	}
	con.warnf("trained for %d steps in %.3f s", trained.Steps(), time.Since(began).Seconds())
	return trained, nil
}
