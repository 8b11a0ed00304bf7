package main

import (
	"cmp"
	"context"
	"io"
	"strconv"

	"github.com/basin/basin/cmd/basin/internal/interrupt"
	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/cmd/basin/internal/weights"
)

type normsCommand struct {
	File  string `arg:"" help:"A safetensors, .npy or .npz file, or the folder or index of a sharded model."`
	Upper bool   `help:"Add a certified upper bound on each spectral norm."`
	JSON  bool   `help:"Print JSON in place of the table."`

	Layers     []string `placeholder:"NAME" help:"The network's layers, in order, for the product of their spectral norms. Without it, there is a product only if the file plainly is a stack of layers and their biases."`
	OutputAxis string   `placeholder:"AXIS" help:"Which axis of a tensor counts its outputs: first (PyTorch; the default), last (Keras, Flax) or a number from 0."`

	threadsFlag `embed:""`
}

func (c normsCommand) Run(ctx context.Context, con *console) error {
	options := weights.Options{Upper: c.Upper, Layers: c.Layers, Threads: c.count()}
	if c.OutputAxis != "" {
		axis, err := strconv.Atoi(cmp.Or(map[string]string{"first": "0", "last": "-1"}[c.OutputAxis], c.OutputAxis))
		if err != nil {
			return usagef("--output-axis is first, last or a whole number, not %q", c.OutputAxis)
		}
		options.OutputAxis = &axis
	}
	report, err := interrupt.Await(ctx, func() (*weights.Report, error) { return weights.Survey(ctx, c.File, options) })
	if err != nil {
		return err
	}
	for _, warning := range report.Warnings {
		con.warnf("%s: %s", c.File, warning)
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
