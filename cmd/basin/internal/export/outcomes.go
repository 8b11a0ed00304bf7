package export

import (
	"fmt"
	"strconv"

	"github.com/basin/basin/cmd/basin/internal/experiment"
	"github.com/basin/basin/cmd/basin/internal/output"
)

func (e Export) header() []byte {
	columns := append([]string{"replica", "steps", "diverged"}, e.Measures...)
	columns = append(columns, "distance")
	for _, delta := range e.Delta {
		columns = append(columns, fmt.Sprint("first_entry_", delta),
			fmt.Sprint("first_exit_", delta), fmt.Sprint("last_exit_", delta))
	}
	if e.HasOwn {
		columns = append(columns, "own_finished", "own_dead_units", "own_risk", "own_gradient_norm", "own_norm")
	}
	return output.Table{Columns: columns}.CSV()
}

// row has every digit: unlike a run's statistics, these numbers have the same bits on every machine.
func row(replica int, r experiment.Replica) []byte {
	cells := []string{strconv.Itoa(replica), strconv.Itoa(r.Steps), strconv.FormatBool(r.Diverged)}
	for _, v := range append(r.Measured, r.Distance) {
		cells = append(cells, output.EveryDigit(v))
	}
	for d := range r.LastExit {
		for _, step := range []int{r.FirstEntry[d], r.FirstExit[d], r.LastExit[d]} {
			cells = append(cells, unless(step == experiment.Never, strconv.Itoa(step)))
		}
	}
	if m := r.Own; m != nil {
		cells = append(cells, strconv.FormatBool(m.Finished), unless(len(m.Weights) == 0, strconv.Itoa(m.DeadUnits)),
			output.EveryDigit(m.Risk), output.EveryDigit(m.GradientNorm), output.EveryDigit(m.Norm))
	}
	return output.Table{Rows: [][]string{cells}}.CSV()
}

func unless(isUndefined bool, cell string) string {
	if isUndefined {
		return ""
	}
	return cell
}
