package suite

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
)

// release is the build of the command that the Makefile's RELEASE names.
const release = "basin-release"

// A table is a public data set, with the sizes that the command reads it at.
type table struct {
	file                  string
	flags                 []string
	rows, inputs, classes int // the target is a number if there are no classes
}

func tableCases() []Case {
	cases := []Case{{"release/teacher", func(s *session) error { return s.compareWithRelease("the teacher", teacherRun) }}}
	for _, t := range []table{
		{"penguins.csv", []string{"--target", "species"}, 333, 10, 3},
		{"wdbc.data", []string{"--target", "2", "--ignore", "1"}, 569, 30, 0},
		{"winequality-red.csv", []string{"--target", "quality"}, 1599, 11, 0},
	} {
		cases = append(cases, Case{"release/" + t.file, t.run})
	}
	return cases
}

func (t table) run(s *session) error {
	name, flags := t.file, t.flags
	path, err := filepath.Abs(filepath.Join(s.Tables, t.file))
	if s.Tables == "" {
		name, flags, path = "a random table like "+t.file, []string{"--target", "y"}, filepath.Join(s.scratch, "table.csv")
		err = os.WriteFile(path, t.standIn(), 0o600)
	}
	if err != nil {
		return err
	}
	const replicas = 128 // the default would take the release three minutes a call
	// The two builds round differently, and must agree as two samples do.
	first := math.NaN()
	agree := func(p float64) error {
		if math.IsNaN(first) {
			first = p
		}
		mean := (first + p) / 2
		return within([]float64{p}, []float64{first}, 4.5*math.Sqrt(2*mean*(1-mean)/replicas))
	}
	return s.compareWithRelease(name, stagnationRun{
		flags: append([]string{"--data", path}, flags...), replicas: replicas, steps: 6000, tbar: "4000", delta: "2", verify: agree,
	})
}

// standIn is a CSV file of the table's sizes, whose target y a random network gives.
func (t table) standIn() []byte {
	shape := training(t.rows, t.inputs, 2, 1)
	if t.classes > 0 {
		shape = classifying(t.rows, t.inputs, 2, t.classes)
	}
	_, sets := operand.NewEnsemble[float32](shape, 1, 1)
	var text bytes.Buffer
	for k := range t.inputs {
		fmt.Fprintf(&text, "x%d,", k)
	}
	text.WriteString("y\n")
	for i, y := range sets[0].Y.Data {
		for _, x := range sets[0].X.Row(i) {
			fmt.Fprintf(&text, "%.4f,", x)
		}
		if t.classes > 0 {
			text.WriteString("class ")
		}
		fmt.Fprintln(&text, y)
	}
	return text.Bytes()
}

func (s *session) compareWithRelease(name string, r stagnationRun) error {
	const form = "on one thread"
	best := kernels.ActiveISA()
	o, err := s.run(field{entries: []contest.Entry{r.entry(s, basin, form, 1, best), r.entry(s, release, form, 1, best)}})
	if err != nil {
		return err
	}
	s.add(scoreboard.Heading{Title: "basin run stagnation / the last release", Unit: replicaSteps}, name, o.against(form, anyPeer))
	return nil
}
