package main

import (
	"context"
	"io"

	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/cmd/basin/internal/weights"
)

type normsCommand struct {
	File  string `arg:"" help:"A safetensors, .npy or .npz file."`
	Upper bool   `help:"Add a certified upper bound on each spectral norm."`
	JSON  bool   `help:"Print JSON in place of the table."`

	threadsFlag `embed:""`
}

func (c normsCommand) Run(ctx context.Context, con *console) error {
	report, err := weights.Survey(ctx, c.File, weights.Options{Upper: c.Upper, Threads: c.count()})
	if err != nil {
		return err
	}
	for _, tensor := range report.Tensors {
		if tensor.Warning != "" {
			con.warnf("%s: %s", tensor.Name, tensor.Warning)
		}
	}
	return printReport(con.stdout, report, c.JSON)
}

// printReport writes a subcommand's result as JSON or for a person.
func printReport(w io.Writer, report interface{ Print(io.Writer) error }, asJSON bool) error {
	if !asJSON {
		return report.Print(w)
	}
	text, err := output.JSON(report)
	if err != nil {
		return err
	}
	_, err = w.Write(text)
	return err
}
