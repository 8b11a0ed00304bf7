package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/alecthomas/kong"

	"github.com/basin/basin/cmd/basin/internal/dataset"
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
	model, trained, err := loadModel(c.Model)
	if err != nil {
		return err
	}
	request := train.Request{Path: c.Data, Reading: c.reading(trained), Threads: c.count(), Warn: func(note string) { con.warnf("%s", note) }}
	var summary *train.Summary
	var failure error // kept apart, since the store would blame its file
	predict := func(w io.Writer) error {
		summary, failure = model.Predict(ctx, request, w)
		return failure
	}
	if c.Out == "" {
		err = predict(con.stdout)
	} else {
		err = store.Put(ctx, filepath.Dir(c.Out), store.File{Name: filepath.Base(c.Out), Ours: train.IsPredictions, Write: predict})
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return errors.New("predicting was interrupted")
	case errors.As(failure, new(*dataset.FileError)):
		return failure
	case err != nil:
		return err
	case c.Out == "":
		con.warnf("%v", summary)
		return nil
	}
	return printReport(con.stdout, summary, c.JSON)
}

// reading is the training file's flags, less those that were about that file alone, under the user's.
func (c predictCommand) reading(f dataset.Flags) dataset.Flags {
	// The model's own decimal mark still settles a number such as 1,234.
	f.Labels, f.DropLines, f.Decimal = c.Labels, c.DropLines, c.Decimal
	f.Missing = append(f.Missing, c.Missing...)
	f.Header, f.Delimiter, f.Encoding = cmp.Or(c.Header, f.Header), cmp.Or(c.Delimiter, f.Delimiter), cmp.Or(c.Encoding, f.Encoding)
	return f
}

// loadModel reads a training folder, and gives the flags with which its data was read. The model always has a Schema.
func loadModel(dir string) (model *train.Model, flags dataset.Flags, err error) {
	if model, err = train.Load(dir); err != nil {
		return nil, flags, err
	}
	if err := parseReading(&flags, model.Reading); err != nil {
		return nil, flags, fmt.Errorf("%s: its reading flags: %w", dir, err)
	}
	if model.Schema == nil {
		model.Schema, flags.Reader = dataset.RecoverSchema(model.Encoding, flags, model.Notes), dataset.FirstReader
	}
	return model, flags, nil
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
