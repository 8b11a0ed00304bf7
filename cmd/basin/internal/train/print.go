package train

import (
	"fmt"
	"io"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/cmd/basin/internal/weights"
)

// Print writes the report for a person to read.
func (r *Report) Print(w io.Writer) error {
	var text strings.Builder
	s := r.Settings
	fmt.Fprintf(&text, "%s of %.60q: a %s %s network, %s loss\n",
		r.Task, r.Target, weights.FormatShape(r.Widths, "-"), s.Activation, s.Loss)
	fmt.Fprintf(&text, "%s rule, m = %d, rate %.3g, epochs %d, steps %d, seed %d\n%s\n",
		s.Rule, *s.Batch, *s.Rate, r.Epochs, r.Steps, s.Seed, r.tuning())
	if err := r.scoreTable().Print(&text); err != nil {
		return err
	}
	if r.TestRows > 0 {
		fmt.Fprintf(&text, "gap (test loss less training loss) %.3g ± %.2g\n%s\n", r.Gap, r.GapError, r.comparison())
	}
	text.WriteString("\n")
	if err := weights.Table(r.Layers).Print(&text); err != nil {
		return err
	}
	fmt.Fprintln(&text, "spectral product", r.SpectralProduct)
	if r.Bounds != nil {
		text.WriteString("\n")
		if err := r.Bounds.table().Print(&text); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// tuning is a line on what the search chose, if there was one.
func (r *Report) tuning() string {
	switch {
	case !*r.Settings.Tune || r.Settings.Round > 0:
		return ""
	case r.Epochs == 0:
		return "tuned: no run clearly beat the linear model in cross-validation, so the weights compute that model\n"
	}
	return fmt.Sprintf("tuned: of runs of up to %d epochs, this did best in cross-validation\n", *r.Settings.Epochs)
}

// comparison sets the test score beside the baselines'.
func (r *Report) comparison() string {
	constant, linear := r.Baselines.Constant, r.Baselines.Linear
	quality, sign, scores := "rms error", output.Float(-1), []*output.Float{r.TestRMSE, linear.TestRMSE, constant.TestRMSE}
	if r.Task == classes {
		quality, sign, scores = "accuracy", 1, []*output.Float{r.TestAccuracy, linear.TestAccuracy, constant.TestAccuracy}
	}
	text := fmt.Sprintf("test %s: this network %v, a linear model %v, a constant %v", quality, scores[0], scores[1], scores[2])
	if rows := r.Baselines.LinearRows; rows < r.TrainRows {
		text += fmt.Sprintf(" (the linear model saw %d of the training rows)", rows)
	}
	switch network := sign * *scores[0]; {
	case network <= sign**scores[2]:
		text += "\nThe network does no better than the constant."
	case network < sign**scores[1]:
		text += "\nThe linear model does better than the network."
	}
	return text
}

func (r *Report) scoreTable() output.Table {
	quality, train, test := "rms error", r.TrainRMSE, r.TestRMSE
	if r.Task == classes {
		quality, train, test = "accuracy", r.TrainAccuracy, r.TestAccuracy
	}
	table := output.Table{Columns: []string{"set", "rows", "loss", quality}}
	table.Add("training", fmt.Sprint(r.TrainRows), r.TrainLoss.String(), train.String())
	table.Add("test", fmt.Sprint(r.TestRows), r.TestLoss.String(), test.String())
	return table
}

func (b *Bounds) table() output.Table {
	table := output.Table{Columns: []string{fmt.Sprintf("bound on the gap (ε = %v)", b.Epsilon), "value"}}
	table.Add("parameter count (an order, with no constant)", b.ParameterCount.String())
	if b.Golowich != nil {
		table.Add("Golowich et al.", b.Golowich.String())
		table.Add("Neyshabur et al.", b.Neyshabur.String())
	}
	table.Add("Bartlett et al.", b.Bartlett.String())
	table.Add("Bartlett et al., from the start", b.FromStart.String())
	return table
}
