package experiment

import (
	"fmt"
	"strings"
	"testing"
)

func upTo(n int) string {
	values := make([]string, n)
	for i := range values {
		values[i] = fmt.Sprint(i + 1)
	}
	return "[" + strings.Join(values, ",") + "]"
}

func TestLimitsRefuseOnlyWorkOutOfProportion(t *testing.T) {
	for _, name := range Names() {
		if err := builtin(t, name).CheckLimits(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	for line, want := range map[string]string{
		"stagnation hidden=[16384]": "widest layer",
		"drift hidden=[16384]":      "",
		"stagnation hidden=[2] teacher=[" + column(200) + "," + row(200) + "] copies=1024": "",
		"stagnation hidden=[1000,1000] starts=4096":                                        "starts × weights",
		"stagnation replicas=100000000":                                                    "",
		"rate replicas=200000 delta=" + upTo(64):                                           "",
		"assumptions pairs=31 sweep.seed=" + upTo(20):                                      "",
		"stagnation tbar=" + upTo(10000) + " sweep.seed=" + upTo(30):                       "",
		"assumptions pairs=31 sweep.seed=" + upTo(300):                                     "the analysis holds",
		"landscape replicas=1000000":                                                       "table rows",
		"stagnation hidden=[5000]":                                                         "",
		"landscape resolution=2000":                                                        "",
		"landscape replicas=100000":                                                        "",
		"noise delta=" + upTo(8) + " sweep.tbar=[" + upTo(10000) + "]":                     "swept values",
	} {
		words := strings.Fields(line)
		if err := builtin(t, words[0], words[1:]...).CheckLimits(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s gave %.200v, want %q", line, err, want)
		}
	}
}

func row(n int) string { return "[" + upTo(n) + "]" }

func column(n int) string { return "[" + strings.ReplaceAll(upTo(n), ",", "],[") + "]" }

func TestASweepHoldsFewPopulations(t *testing.T) {
	l, held := newLab[float32](Resources{Threads: 2}), 0
	points := builtin(t, "stagnation", "sweep.seed="+upTo(100)).points
	first := l.world(points[0]).derived()
	for _, p := range points {
		l.world(p).derived()
		if l.world(points[0]).derived() != first {
			t.Fatal("a population that is in use was let go")
		}
	}
	for _, pop := range l.populations {
		held += either(pop.held != nil, 1, 0)
	}
	if held < 3 || held > 16 {
		t.Errorf("%d of 100 populations are held", held)
	}
}

// Allocations stand in for time, which a busy machine would blur.
func TestAnalysisIsLinearInThePoints(t *testing.T) {
	if testing.Short() {
		t.Skip("too long for -short")
	}
	cost := func(points int) float64 {
		e := builtin(t, "noise", "replicas=1", "steps=1", "n=1", "points=16", "sweep.m="+upTo(points))
		return testing.AllocsPerRun(1, func() {
			if _, err := e.Analyse(t.Context(), onDemand(e.Jobs)); err != nil {
				t.Error(err)
			}
		})
	}
	if few, many := cost(70), cost(700); many > 10*few {
		t.Errorf("ten times the points take %.1f times the allocations", many/few)
	}
}
