package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/basin/basin/cmd/basin/internal/result"
)

// verdictOn returns what was measured and the verdict, for the first claim with some words in it.
func verdictOn(t *testing.T, folder, words string) (measured, verdict string) {
	t.Helper()
	rows := rowsOfCSV(t, folder+"/verdicts.csv")
	i := slices.IndexFunc(rows, func(row []string) bool { return strings.Contains(row[0], words) })
	if i < 0 {
		t.Fatalf("no claim in %s mentions %q", folder, words)
	}
	return rows[i][1], rows[i][2]
}

func TestRunsThatCannotTestTheMainClaimSayWhy(t *testing.T) {
	t.Chdir(t.TempDir())
	putPopulation(t, 30)
	onData := strings.Fields("run stagnation --data rows.csv --target y")
	onData = append(onData, sets("replicas=40 steps=90 n=16 starts=2 descent_steps=50 holding_radius=false")...)
	for why, args := range map[string][]string{
		`Set minima = "own"`:     small(sets("hidden=[6] starts=1 descent_steps=20")...),
		"may lead to others":     slices.Concat(onData, sets("start=random delta=0.01 relative_delta=true")),
		"no natural δ":           onData,
		"Raise descent_steps":    small(sets("minima=own descent_steps=2")...),
		"end on a plateau":       small(sets("minima=own descent_steps=20 relative_delta=true box=0 eta=100")...),
		"and never leave":        slices.Concat(onData, sets("eta=1e-9")),
		"start within δ = 99 an": small("--set", "delta=99"),
	} {
		o := mustRun(t, append(args, "--force", "--out", "results")...)
		measured, verdict := verdictOn(t, "results/stagnation", "is likely")
		mustMention(t, measured, why)
		mustMention(t, o.stdout, why)
		if verdict != "cannot tell" {
			t.Errorf("%v: the verdict is %s", args, verdict)
		}
	}
}

func TestTheTheoremAgreesWithTheReference(t *testing.T) {
	skipIfSlow(t)
	t.Chdir(t.TempDir())
	const replicas, referenceReplicas = 64, 64
	mustRun(t, append([]string{"run", "stagnation"}, sets("start=minimum n=4096 eta=0.5 hold=0 tau=400 m=1024 "+
		"steps=16000 replicas=64 delta=0.25 tbar=250,1000,4000,12000 phases=false focus_share=0.75")...)...)
	for i, want := range []float64{0, 0.36, 0.95, 1} {
		variance := max(want*(1-want), 1.0/replicas) * (1.0/replicas + 1.0/referenceReplicas)
		mustBeNear(t, "stagnation", cell(t, "results/stagnation/probability.csv", i, "stagnation"), want, 4.5*math.Sqrt(variance))
	}
	mustRun(t, append([]string{"run", "stagnation", "--out", "later"}, sets("start=minimum n=16384 eta=0.5 hold=0 "+
		"tau=50 m=1024 steps=4000 replicas=48 delta=0.2 phases=false focus_share=0.75")...)...)
	if measured, verdict := verdictOn(t, "later/stagnation", "close to 1"); verdict != "supports" {
		t.Errorf("%s: %s", verdict, measured)
	}
}

func TestATableGetsTheRadiusThatHoldsMostReplicas(t *testing.T) {
	t.Chdir(t.TempDir())
	putPopulation(t, 30)
	for _, minima := range []string{"fixed", "own"} {
		run := append(strings.Fields("run stagnation --data rows.csv --target y --force --out results"),
			sets("replicas=40 steps=90 n=16 starts=2 descent_steps=200 minima="+minima)...)
		if minima == "own" {
			run = append(run, sets("descent_tolerance=0.1")...)
		}
		mustMention(t, mustRun(t, run...).stdout, "of the minimum's norm holds 80% of the 40 runs")
		const most = 7 // the row for a stagnation of 0.8
		radius := cell(t, "results/stagnation/holding_radius.csv", most, "share_of_norm")
		// A run at that share and at one rung less has to agree.
		mustRun(t, append(run, sets(fmt.Sprintf("relative_delta=true tbar=60 delta=%v,%v", radius*0.88, radius))...)...)
		held := func(row int) float64 { return cell(t, "results/stagnation/probability.csv", row, "stagnation") }
		if !(held(0) < 0.8 && held(1) >= 0.8) {
			t.Errorf("with %s minima, %v of the norm holds %v, and a little less %v", minima, radius, held(1), held(0))
		}
	}
}

func TestExperimentsShareTheReplicasOfOnePoint(t *testing.T) {
	t.Chdir(t.TempDir())
	few := sets("replicas=20 steps=30 points=64")
	mustRun(t, append(strings.Fields("run samples --out alone"), few...)...)
	mustMention(t, mustRun(t, append(strings.Fields("run noise samples"), few...)...).stderr, "samples: reusing 21 of 84")
	mustMatch(t, "results/samples", "alone/samples")
}

func TestABuiltInExperimentKeepsTheReplicasThatItOnceHad(t *testing.T) {
	t.Chdir(t.TempDir())
	c := runCommand{Experiments: []string{"wells"}, Quick: true}
	experiments, _, err := c.prepare(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	older := experiments[0].Manifest
	older.Settings["replicas"] = []byte("20")
	folder, err := result.Open(t.Context(), "results-quick", older, false)
	if err != nil {
		t.Fatal(err)
	}
	folder.Close()
	mustRun(t, "run", "wells", "--quick")
	mustMention(t, contentOf(t, "results-quick/wells/run.json"), `"replicas": 20`)
	mustRefuse(t, exitFailed, strings.Fields("run wells --quick --set replicas=16"), "replicas is 20 there and 16 here")
}

func TestBoundsBeyondTheLossAreVacuousAndTheLocalOneIsNot(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "gap.toml", "kind = 'risk'\nstart = 'minimum'\nreplicas = 80\nsteps = 20\nhold = 0\npoints = 1024\ndelta = [0.1, 1]\n")
	mustRun(t, "run", "gap.toml")
	mustRun(t, "run", "gap.toml", "--set", "norm=columns", "--out", "columns")
	const neighbourhood = 5 // its row
	byRows := cell(t, "results/gap/bounds.csv", neighbourhood, "value")
	mustBeNear(t, "the bound by columns", cell(t, "columns/gap/bounds.csv", neighbourhood, "value"), byRows*math.Sqrt2, 1e-3)
	if measured, verdict := verdictOn(t, "results/gap", "neighbourhood bound"); verdict != "vacuous" {
		t.Errorf("%s: %s", verdict, measured)
	}

	skipIfSlow(t)
	mustMention(t, mustRun(t, "run", "gap.toml", "--set", "local_bound=true").stderr, "reusing 81 of 161")
	local := func(column string) float64 { return cell(t, "results/gap/local_bound.csv", 1, column) }
	mustBeNear(t, "the local bound", local("bound"), 0.666, 0.003)
	// A random search over 60,000 points of B, in NumPy, gave 0.0336.
	mustBeNear(t, "the direct estimate", local("direct_estimate"), 0.0336, 0.01)
	if measured, verdict := verdictOn(t, "results/gap", "under the local bound"); verdict != "supports" {
		t.Errorf("%s: %s", verdict, measured)
	}

	mustRun(t, strings.Fields("run optimizers --set replicas=2 --set n=16 --set steps=400 --set points=64 --set beta=5000")...)
	if measured, verdict := verdictOn(t, "results/optimizers", "SGLD bound"); verdict != "vacuous" {
		t.Errorf("%s: %s", verdict, measured)
	}
}

func TestRelativeRadiiAreSharesOfTheMinimumsNorm(t *testing.T) {
	t.Chdir(t.TempDir())
	// The teacher's rows have the lengths 5, 1 and 2.
	teacher := sets("teacher=[[[3,-4],[0,1]],[[2,0]]] box=0 start=minimum")
	mustRun(t, small(slices.Concat(teacher, sets("delta=[0.5,1]"))...)...)
	mustRun(t, small(slices.Concat(teacher, sets("delta=[0.0625,0.125] relative_delta=true"), []string{"--out", "shares"})...)...)
	absolute, relative := rowsOfCSV(t, "results/stagnation/probability.csv"), rowsOfCSV(t, "shares/stagnation/probability.csv")
	if last := absolute[len(absolute)-1]; last[2] == "0" || !slices.EqualFunc(absolute, relative, func(a, b []string) bool { return slices.Equal(a[2:], b[2:]) }) {
		t.Errorf("the last rows are %v and %v", last, relative[len(relative)-1])
	}
}

func smallOwn(more ...string) []string {
	return small(append(sets("minima=own hidden=[3] descent_steps=200 descent_tolerance=0.005 delta=[1,2]"), more...)...)
}

func TestOwnMinimaResumeShardAndExport(t *testing.T) {
	t.Chdir(t.TempDir())
	mustRun(t, smallOwn("--out", "whole")...)
	mustRun(t, smallOwn("--set", "replicas=7")...)
	mustMention(t, mustRun(t, smallOwn()...).stderr, "reusing 7 of 40")
	mustMatch(t, "results", "whole")
	for _, shard := range []string{"0/2", "1/2"} {
		mustRun(t, smallOwn("--shard", shard, "--out", "split")...)
	}
	mustRun(t, "merge", "split", "--out", "split")
	mustMatch(t, "split", "whole")

	mustRun(t, strings.Fields("export whole/stagnation --out e")...)
	minima, stagnated := array(t, "e/arrays.npz", "minima", 40, 15), 0.0
	for i := range 40 {
		m, column := minima.Row(i), func(name string) float64 { return cell(t, "e/outcomes.csv", i, name) }
		norm := floats.Norm(m[:4], 2) + floats.Norm(m[4:8], 2) + floats.Norm(m[8:12], 2) + floats.Norm(m[12:], 2)
		mustBeNear(t, "own_norm", column("own_norm"), norm, 1e-5)
		for exported, tabled := range map[string]string{"own_norm": "norm", "own_risk": "risk", "gap": "gap"} {
			mustBeNear(t, exported, column(exported), cell(t, "whole/stagnation/own_minima.csv", i, tabled), 1e-4)
		}
		if !(column("last_exit_1") >= 250) {
			stagnated++
		}
	}
	mustBeNear(t, "stagnation", cell(t, "whole/stagnation/own_gap.csv", 0, "stagnation"), stagnated/40, 0)
	if stagnated == 0 || stagnated == 40 {
		t.Errorf("%v replicas stagnate; the test needs both sorts", stagnated)
	}
}

func TestEveryKindWithAWindowTakesOwnMinima(t *testing.T) {
	t.Chdir(t.TempDir())
	putPopulation(t, 30)
	tiny := sets("minima=own replicas=3 steps=10 n=8 descent_steps=10 starts=1")
	for _, more := range []string{"--set points=16 --set eta=0.1", "--set points=16 --set eta=1e9 --set box=0 --set loss=squared", "--data rows.csv --target y --set shuffle_labels=true"} {
		o := mustRun(t, slices.Concat([]string{"run", "stagnation", "optimizers", "rate", "width", "--force", "--out", "results"}, tiny, strings.Fields(more))...)
		if page := contentOf(t, "results/report.html"); strings.Contains(o.stdout, "NaN") || strings.Contains(page, " NaN") || strings.Contains(page, "%!") {
			t.Errorf("%s: a sentence is malformed:\n%s", more, o.stdout)
		}
		mustMention(t, contentOf(t, "results/rate/own_summary.csv"), "with_dead_units")
	}
	mustRefuse(t, exitUsage, small("--set", "shuffle_labels=true"), "needs --data")
	mustRefuse(t, exitUsage, small("--set", "descent_tolerance=1"), `minima = "own"`)
	mustRefuse(t, exitUsage, []string{"run", "assumptions", "--set", "minima=own"}, "minima")
}

// The stored runs lack the measurements that were added later, and a case.
func TestStoredRunsGainMeasurementsAndCases(t *testing.T) {
	eachStoredFormat(t, func(t *testing.T, _ string) {
		putFile(t, "gap.toml", contentOf(t, "gap.toml")+"local_bound = true\n")
		putFile(t, "optimizers.toml", strings.Replace(contentOf(t, "optimizers.toml"), "sweep.rule", "sharpness = true\n[[case]]\nname = 'old'\nsweep.rule", 1)+"[[case]]\nname = 'new'\n")
		o := mustRun(t, "run", "gap.toml", "optimizers.toml", "--out", "results")
		mustMention(t, o.stderr, "gap: reusing 4 of 7", "optimizers: reusing 14 of 27")
		mustRun(t, "run", "gap.toml", "optimizers.toml", "--out", "fresh")
		mustMatch(t, "results/gap", "fresh/gap")
		mustMatch(t, "results/optimizers", "fresh/optimizers")
	})
}

func TestAGapThatTrainingDidNotMakeSupportsNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"gap", "rate"} {
		putFile(t, name+".toml", "kind = 'risk'\nclaim = '"+name+"'\nstart = 'minimum'\neta = 1e-4\nreplicas = 48\nsteps = 8\nn = 16\npoints = 64\n")
	}
	for _, line := range []string{"run gap.toml --set sweep.n=[8,256]", "run rate.toml --set sweep.steps=[4,40]"} {
		out := mustRun(t, strings.Fields(line)...).stdout
		if strings.Contains(out, "[supports]") || strings.Contains(out, "[goes against]") || !strings.Contains(out, "never leave") {
			t.Errorf("basin %s printed\n%s", line, out)
		}
	}
}
