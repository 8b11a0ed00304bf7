// Package report lays out what experiments found as one HTML page that needs no network.
package report

import (
	"fmt"
	"io"

	"github.com/basin/basin/cmd/basin/internal/output"
)

// Section is all that one experiment has to show.
type Section struct {
	Name       string
	Question   string
	Population string // the data file, if there is one
	Command    string
	Quick      bool // whether --quick shrank it
	Warnings   []string
	Highlight  string // a sentence for the first screen, if the experiment has one
	Findings   []Finding
	Summary    output.Table // short enough for a terminal
	Figures    []Figure
	Tables     []Table
}

// QuickCaveat goes with the results of --quick.
const QuickCaveat = "--quick only tries the experiments out. Its runs are too short to settle, " +
	"so their verdicts may be the opposite of the real ones."

// Figure is a drawn chart. Name is its file's name without the suffix.
type Figure struct {
	Name    string
	Caption string
	SVG     []byte
}

// Table is a tidy table. Name is its file's name without the suffix.
type Table struct {
	Name string
	CSV  []byte
}

// Files returns the section's tables and figures by file name.
func (s Section) Files() map[string][]byte {
	files := map[string][]byte{}
	for _, t := range s.allTables() {
		files[t.Name+".csv"] = t.CSV
	}
	for _, f := range s.Figures {
		files[f.Name+".svg"] = f.SVG
	}
	return files
}

func (s Section) allTables() []Table {
	if len(s.Findings) == 0 {
		return s.Tables
	}
	verdicts := output.Table{Columns: []string{"claim", "measured", "verdict", "source"}}
	for _, f := range s.Findings {
		verdicts.Add(f.Claim, f.Evidence(), f.Verdict.String(), f.Source.String())
	}
	return append(s.Tables[:len(s.Tables):len(s.Tables)], Table{"verdicts", verdicts.CSV()})
}

// Print writes the section's short table and its verdicts for a terminal.
func (s Section) Print(w io.Writer) error {
	fmt.Fprintf(w, "%s: %s\n", output.Printable(s.Name), output.Printable(s.Question))
	if err := s.Summary.Print(w); err != nil {
		return err
	}
	if s.Highlight != "" {
		fmt.Fprintln(w, output.Printable(s.Highlight))
	}
	for _, f := range s.Findings {
		fmt.Fprintf(w, "%-14s %s (%s)\n", "["+f.Verdict.String()+"]", output.Printable(f.Claim), f.Source.owner())
		if f.Obstacle != "" {
			fmt.Fprintf(w, "%-14s %s\n", "", output.Printable(f.Obstacle))
		}
	}
	_, err := fmt.Fprintln(w)
	return err
}
