package scoreboard

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basin/basin/bench/internal/contest"
)

func row(ratios ...float64) Row {
	r := Row{Ours: &contest.Result{Rates: ratios}, Theirs: &contest.Result{}}
	for range ratios {
		r.Theirs.Rates = append(r.Theirs.Rates, 1)
	}
	return r
}

func TestSummary(t *testing.T) {
	exception, thinned, alone := row(0.5), row(2), row(2)
	exception.OutsideMean, thinned.Missing, alone.Theirs = true, []string{"MKL"}, nil
	for want, rows := range map[string][]Row{
		"2|1.20|0.90|1|":       {row(0.9), row(1.6)},
		"2|1.10|1.10|1|":       {exception, row(1.1)},
		"1|2.00|2.00|0|MKL":    {thinned},
		"1|||0|1 of the cases": {alone},
	} {
		var b Board
		for _, r := range rows {
			b.Add(Heading{Title: "title", Unit: Rate("ops", 1)}, r)
		}
		if got := strings.Join(b.Summary()[1][1:], "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestReportShowsLossesAndMissingPeers(t *testing.T) {
	var b Board
	heading := Heading{Title: "layers", Unit: Time("ms", 1e-3)}
	lost, nearly := row(0.5, 0.5, 0.5), row(0.9, 0.98, 1.2)
	lost.Missing, lost.Peers = []string{"MKL"}, map[string]float64{"BLIS": 4}
	b.Add(heading, lost)
	b.Add(heading, nearly)
	report := b.Markdown("chart.svg")
	for _, want := range []string{"| BLIS | MKL |", "| 0.50–0.50 | 250 | missing |", "| 0.98 |"} {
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
