package weights

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/output"
)

// Print writes the report for a person to read.
func (r *Report) Print(w io.Writer) error {
	var text strings.Builder
	if len(r.Tensors) == 0 {
		text.WriteString("The file holds no matrix.\n")
	} else if err := Table(r.Tensors).Print(&text); err != nil {
		return err
	}
	if slices.ContainsFunc(r.Tensors, func(n Norms) bool { return n.Reshaped }) {
		text.WriteString("\nA tensor of more than two dimensions is reshaped to its output axis × the rest. That is the first axis, unless --output-axis names another.\n")
	}
	if r.Network != nil {
		fmt.Fprintf(&text, "\nThe network: %s\n%v\n", output.Printable(strings.Join(r.Network.Layers, " → ")), r.Network)
	} else if len(r.Tensors) > 1 {
		fmt.Fprintf(&text, "\nNo spectral product: %s.\n", output.Printable(r.NoNetwork))
		text.WriteString("If some of the matrices are a stack of layers, list them with --layers.\n")
	}
	if len(r.Skipped) > 0 {
		text.WriteString("\n")
		skipped := output.Table{Columns: []string{"skipped", "shape", "reason"}}
		for _, s := range r.Skipped {
			skipped.Add(s.Name, FormatShape(s.Shape, "×"), s.Reason)
		}
		if err := skipped.Print(&text); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// String gives the network's spectral product.
func (n *Network) String() string {
	text := fmt.Sprint("spectral product ", n.SpectralProduct)
	if n.UpperProduct != nil {
		text += ", certified at most " + formatUpper(n.UpperProduct)
	}
	return text
}

// Table has a row for each matrix.
func Table(matrices []Norms) output.Table {
	hasUpper := slices.ContainsFunc(matrices, func(n Norms) bool { return n.Upper != nil })
	row := func(name, shape, dtype, spectral, upper, frobenius, l21, stableRank string) []string {
		if hasUpper {
			return []string{name, shape, dtype, spectral, upper, frobenius, l21, stableRank}
		}
		return []string{name, shape, dtype, spectral, frobenius, l21, stableRank}
	}
	table := output.Table{Columns: row("tensor", "shape", "dtype", "spectral", "upper", "frobenius", "l21", "stable rank")}
	for _, n := range matrices {
		shape := FormatShape(n.Shape, "×")
		if n.Reshaped || n.Rows != n.Shape[0] {
			shape += fmt.Sprintf(" as %d×%d", n.Rows, n.Cols)
		}
		name := n.Name
		if n.TiedTo != "" {
			name += " = " + n.TiedTo
		}
		table.Add(row(name, shape, n.Type, n.Spectral.String(), formatUpper(n.Upper),
			n.Frobenius.String(), n.L21.String(), n.StableRank.String())...)
	}
	return table
}

// FormatShape joins dimensions or widths.
func FormatShape(shape []int, separator string) string {
	dims := make([]string, len(shape))
	for i, d := range shape {
		dims[i] = strconv.Itoa(d)
	}
	return strings.Join(dims, separator)
}

// formatUpper rounds up to six digits, so that what is printed is still a bound.
func formatUpper(upper *output.Float) string {
	if upper == nil {
		return ""
	}
	// Each step is less than a unit of the sixth digit.
	for value := *upper; ; value *= 1 + 5e-7 {
		text := value.String()
		if printed, err := strconv.ParseFloat(text, 64); err != nil || printed >= float64(*upper) || value < 1e-300 {
			return text
		}
	}
}
