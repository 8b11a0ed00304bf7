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

func TestTheEstimateOfMemoryFollowsWhatIsHeld(t *testing.T) {
	for _, name := range Names() {
		if computing, analysing := builtin(t, name).bytesNeeded(); computing+analysing > 1<<28 {
			t.Errorf("%s is said to need %v and %v bytes", name, computing, analysing)
		}
	}
	// Each is at least the bytes of the arrays that its settings name, and under ten times that.
	for line, least := range map[string]float64{
		"stagnation hidden=[1000,1000] starts=4096": 4 * 4096 * 1e6,
		"stagnation n=10000000":                     4 * 5 * 1e7,
		"stagnation pairs=50 points=10000000":       4 * 100 * 1e7,
		"assumptions pairs=31 n=1000000":            8 * 1953 * 1e6,
		"landscape replicas=1000000":                121 * 40 * 1e6,
		"rate replicas=1000000 delta=" + upTo(64):   10 * 8 * 3 * 64 * 1e6,
	} {
		words := strings.Fields(line)
		computing, analysing := builtin(t, words[0], words[1:]...).bytesNeeded()
		if got := computing + analysing; got < least || got > 10*least {
			t.Errorf("%.60s is said to need %.3g bytes, and holds %.3g", line, got, least)
		}
	}
}

func TestLimitsRefuseWorkOutOfProportion(t *testing.T) {
	for line, want := range map[string]string{
		"stagnation hidden=[16384]":                           "widest layer",
		"stagnation hidden=[8192,8192,8192,8192] starts=4096": "computing the records needs",
		"landscape replicas=100000000":                        "making the tables needs",
	} {
		words := strings.Fields(line)
		if err := builtin(t, words[0], words[1:]...).CheckLimits(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", line, err, want)
		}
	}
}

func TestASweepHoldsFewPopulations(t *testing.T) {
	l, held := newCache[float32](Resources{Threads: 2}), 0
	points := builtin(t, "stagnation", "sweep.seed="+upTo(100)).points
	first := l.problem(points[0]).derived()
	for _, p := range points {
		l.problem(p).derived()
		if l.problem(points[0]).derived() != first {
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
