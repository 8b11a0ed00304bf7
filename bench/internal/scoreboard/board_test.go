package scoreboard

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basin/basin/bench/internal/contest"
)

func row(target float64, ratios ...float64) Row {
	r := Row{Ours: &contest.Result{Rates: ratios}, Theirs: &contest.Result{}, Target: target}
	for range ratios {
		r.Theirs.Rates = append(r.Theirs.Rates, 1)
	}
	return r
}

func TestSummaryVerdicts(t *testing.T) {
	exception, thinned, alone := row(0.45, 0.5), row(0.8, 2), row(0.8, 2)
	exception.OutsideMean, thinned.Missing, alone.Theirs = true, []string{"MKL"}, nil
	for _, c := range []struct {
		name       string
		rows       []Row
		mean, want string
	}{
		{"all met", []Row{row(0.8, 0.9), row(0.8, 1.6)}, "1.20", "yes"},
		{"mean too low", []Row{row(0.8, 0.9), row(0.8, 0.9)}, "0.90", "NO"},
		{"one row too low", []Row{row(0.8, 0.5), row(0.8, 8)}, "2.00", "NO"},
		{"exception outside the mean", []Row{exception, row(0.8, 1.1)}, "1.10", "yes"},
		{"a peer missing", []Row{thinned}, "2.00", "yes, without MKL"},
		{"no rival", []Row{alone}, "", "not measured"},
	} {
		var b Board
		for _, r := range c.rows {
			b.Add(Heading{Title: c.name, Unit: Rate("ops", 1), MeanTarget: 1}, r)
		}
		if got := b.Summary()[1]; got[2] != c.mean || got[len(got)-1] != c.want {
			t.Errorf("got %q, want the mean %q and the verdict %q", got, c.mean, c.want)
		}
	}
}

func TestReportShowsLossesAndMissingPeers(t *testing.T) {
	var b Board
	heading := Heading{Title: "layers", Unit: Time("ms", 1e-3)}
	lost, nearly := row(1, 0.5, 0.5, 0.5), row(1, 0.9, 0.98, 1.2)
	lost.Missing, lost.Peers = []string{"MKL"}, map[string]float64{"BLIS": 4}
	b.Add(heading, lost)
	b.Add(heading, nearly)
	report := b.Markdown("chart.svg")
	for _, want := range []string{"| BLIS | MKL |", "| 1.00 | NO | 250 | missing |", "| no, within noise |"} {
		if !strings.Contains(report, want) {
			t.Errorf("no %q in\n%s", want, report)
		}
	}
	for _, board := range []*Board{&b, {}} {
		file := filepath.Join(t.TempDir(), "chart.svg")
		if err := board.SaveChart(file); err != nil {
			t.Fatal(err)
		}
		if svg, _ := os.ReadFile(file); strings.Contains(string(svg), ">layers<") != (board == &b) {
			t.Error("the chart does not list the board's tables")
		}
	}
}
