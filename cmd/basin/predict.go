package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/alecthomas/kong"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/interrupt"
	"github.com/basin/basin/cmd/basin/internal/migrate"
	"github.com/basin/basin/cmd/basin/internal/store"
	"github.com/basin/basin/cmd/basin/internal/train"
)

type predictCommand struct {
	Model string `arg:"" help:"A folder that basin train wrote."`
	Data  string `arg:"" help:"The rows to predict, in any format that basin train reads. They need no target."`

	Out  string `placeholder:"FILE" help:"Where to write the predictions, as CSV (default: standard output)."`
	JSON bool   `help:"With --out, print the counts and the score as JSON."`

	Labels    string   `group:"Reading the data" placeholder:"FILE" help:"A file with one target for each row, to score the predictions by."`
	Missing   []string `group:"Reading the data" placeholder:"[COLUMN=]VALUE" help:"More values that mean missing than in training."`
	DropLines []string `group:"Reading the data" placeholder:"LINES" help:"Lines of the table to leave out, such as 1-3,57."`
	Header    string   `group:"Reading the data" placeholder:"yes|no" help:"Whether the table's first row names its columns."`
	Delimiter string   `group:"Reading the data" placeholder:"CHAR" help:"What separates the cells: one character, tab or space."`
	Decimal   string   `group:"Reading the data" placeholder:"point|comma" help:"The decimal mark."`
	Dates     string   `group:"Reading the data" placeholder:"dmy|mdy|ymd" help:"The order of day, month and year in dates such as 01/02/2021."`
	Encoding  string   `group:"Reading the data" placeholder:"NAME" help:"The table's text encoding, such as windows-1251 or shift_jis."`

	threadsFlag `embed:""`
}

func (c predictCommand) Run(ctx context.Context, con *console) error {
	if c.JSON && c.Out == "" {
		return usagef("--json needs --out FILE, since the predictions take standard output without it")
	}
	if err := c.reading(dataset.Flags{}).CheckForm(); err != nil {
		return usageError{err}
	}
	summary, err := c.predict(ctx, con)
	switch {
	case err != nil && ctx.Err() != nil:
		return errors.New("predicting was interrupted")
	case err != nil:
		return err
	case c.Out == "":
		con.warnf("%v", summary)
		return nil
	}
	return printReport(con.stdout, summary, c.JSON)
}

func (c predictCommand) predict(ctx context.Context, con *console) (summary *train.Summary, err error) {
	model, err := loadModel(ctx, c.Model)
	if err != nil {
		return nil, err
	}
	request := train.Request{
		Path: c.Data, Reading: c.reading(model.flags), Threads: c.count(),
		Warn: func(note string) { con.warnf("%s", note) },
	}
	var failure error // kept apart, since the store would blame its file
	write := func(w io.Writer) error {
		// A pipe at either end may stall. What is left running writes only to a file without a name.
		summary, failure = interrupt.Await(ctx, func() (*train.Summary, error) { return model.Predict(ctx, request, w) })
		return failure
	}
	if c.Out == "" {
		err = write(con.stdout)
	} else {
		inputs := append(dataset.Files(c.Data, c.Labels), train.Files(c.Model)...)
		err = store.Set{Name: "predict", Inputs: inputs}.Put(ctx, c.Out, write)
	}
	if errors.As(failure, new(*dataset.FileError)) {
		return nil, failure
	}
	return summary, err
}

// reading is the training file's flags, less those that were about that file alone, under the user's.
func (c predictCommand) reading(f dataset.Flags) dataset.Flags {
	// The model's own decimal mark and order of dates still settle what this file does not show.
	f.Labels, f.DropLines, f.Decimal, f.Dates = c.Labels, c.DropLines, c.Decimal, c.Dates
	f.Missing = append(f.Missing, c.Missing...)
	f.Header, f.Delimiter, f.Encoding = cmp.Or(c.Header, f.Header), cmp.Or(c.Delimiter, f.Delimiter), cmp.Or(c.Encoding, f.Encoding)
	return f
}

// savedModel is a model, which always has a Schema, and the flags with which its data was read.
type savedModel struct {
	*train.Model
	flags dataset.Flags
}

// loadModel reads a training folder.
func loadModel(ctx context.Context, dir string) (m savedModel, err error) {
	if m.Model, err = interrupt.Await(ctx, func() (*train.Model, error) { return train.Load(dir) }); err != nil {
		return m, err
	}
	reading, hasFirstRules := migrate.WithoutReader(m.Reading)
	if err := parseReading(&m.flags, reading); err != nil {
		return m, fmt.Errorf("%s: its reading flags: %w", dir, err)
	}
	if m.Schema == nil {
		m.Schema = migrate.Schema(m.Encoding, m.flags, m.Notes)
	} else if hasFirstRules {
		migrate.UseFirstRules(m.Schema)
	}
	migrate.Reading(m.Schema, &m.flags, m.Notes)
	return m, nil
}

// parseReading is the inverse of Flags.Args.
func parseReading(flags *dataset.Flags, args []string) error {
	parser, err := kong.New(flags, kong.NoDefaultHelp())
	if err == nil {
		_, err = parser.Parse(args)
	}
	if err != nil {
		return err
	}
	return flags.Check()
}
