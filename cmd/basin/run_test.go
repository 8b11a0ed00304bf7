package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/basin/basin/cmd/basin/internal/experiment"
	"github.com/basin/basin/kernels"
)

func rowsOfCSV(t *testing.T, path string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(contentOf(t, path))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func skipIfSlow(t *testing.T) {
	t.Helper()
	if testing.Short() || kernels.ActiveISA() == kernels.Generic {
		t.Skip("too long for -short or the portable path")
	}
}

func TestFlagshipAgreesWithTheReference(t *testing.T) {
	if ranApart(t) {
		return
	}
	t.Chdir(t.TempDir())
	const replicas, referenceReplicas = 256, 32768
	mustRun(t, "run", "stagnation", "--set", fmt.Sprint("replicas=", replicas))
	rows := rowsOfCSV(t, "results/stagnation/probability.csv")
	if got := strings.Join(rows[0], ","); got != "tbar,delta,stagnation,low,high,reach,stay" || len(rows) != 1+121*5 {
		t.Fatalf("%d rows under %s", len(rows), got)
	}
	const stagnation, reach = 2, 5
	for _, want := range []struct {
		tbar, delta string
		column      int
		value       float64
	}{
		{"8200", "1", stagnation, 0.379}, {"8500", "0.75", stagnation, 0.367}, {"8000", "1.5", stagnation, 0.351},
		{"10000", "0.5", stagnation, 0.399}, {"10000", "1", stagnation, 0.898}, {"12000", "0.25", stagnation, 0.147},
		{"8000", "1", reach, 0.292}, {"8500", "1", reach, 0.759},
	} {
		row := rows[slices.IndexFunc(rows, func(r []string) bool { return r[0] == want.tbar && r[1] == want.delta })]
		got, err := strconv.ParseFloat(row[want.column], 64)
		if limit := 4.5 * math.Sqrt(want.value*(1-want.value)*(1.0/replicas+1.0/referenceReplicas)); err != nil || math.Abs(got-want.value) > limit {
			t.Errorf("%s at t̄ = %s, δ = %s is %v, want %v ± %.3f", rows[0][want.column], want.tbar, want.delta, got, want.value, limit)
		}
	}
	if first := rows[1]; first[reach] != "0" || first[reach+1] != "" {
		t.Errorf("stay must be empty where reach is 0: %v", first)
	}
}

func TestQuickRunsEverythingAndEveryLinkWorks(t *testing.T) {
	if ranApart(t) {
		return
	}
	t.Chdir(t.TempDir())
	mustRun(t, "run", "--quick")
	page := contentOf(t, "results-quick/report.html")
	for _, name := range experiment.Names() {
		mustMention(t, page, "basin run "+name+" --quick", `href="./`+name+`/verdicts.csv"`)
		if figures, _ := filepath.Glob("results-quick/" + name + "/*.svg"); len(figures) == 0 {
			t.Errorf("%s has no figure", name)
		}
	}
	for _, link := range regexp.MustCompile(`(?:href|src)="([^#][^"]*)"`).FindAllStringSubmatch(page, -1) {
		if strings.HasPrefix(link[1], "data:image/svg") {
			continue
		}
		if _, err := os.Stat(filepath.Join("results-quick", link[1])); err != nil {
			t.Errorf("the report needs %.80s, which is not beside it", link[1])
		}
	}
	// Every other section is now derived from the stored records.
	mustRun(t, "run", "wells", "--quick")
	if contentOf(t, "results-quick/report.html") != page {
		t.Error("the report changed when one experiment was run again")
	}
}

func TestEveryPathAndThreadCountGivesTheSameBytes(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "ascent.toml", "kind = 'ascent'\nreplicas = 3\nn = 16\npoints = 64\niterations = 3\n")
	putFile(t, "probes.toml", "kind = 'assumptions'\nreplicas = 3\nn = 32\npoints = 64\n")
	training := "replicas = 19\nn = 16\nsteps = 40\npoints = 64\n"
	putFile(t, "flagship.toml", training+"phases = true\n[sweep]\nprecision = ['float32', 'float64']\n")
	putFile(t, "rules.toml", training+"kind = 'optimizers'\nsharpness = true\nm = 4\ncooling = false\nsweep.rule = ['gaussian', 'minibatch', 'sgld']\n")
	putFile(t, "risk.toml", training+"kind = 'risk'\nsweep.hidden = [2, 20]\n")
	putFile(t, "own.toml", training+"minima = 'own'\nhidden = 5\ndescent_steps = 20\ndescent_tolerance = 0.05\n")
	putFile(t, "local.toml", "kind = 'risk'\nreplicas = 2\nn = 8\nsteps = 4\npoints = 16\ndelta = 1\nlocal_bound = true\n")
	putFile(t, "fit.toml", training+"kind = 'drift'\nstop_risk = 0.5\n")
	putFile(t, "plane.toml", training+"kind = 'landscape'\nresolution = 9\ndelta = 1\n")
	putFile(t, "two.toml", "kind = 'wells'\nreplicas = 70\nsteps = 40\n")
	files, _ := filepath.Glob("*.toml")
	for i, isa := range []string{"generic", "avx2", "avx512"} {
		for _, args := range [][]string{small(), append([]string{"run"}, files...)} {
			cmd := process(t, []string{"BASIN_ISA=" + isa}, append(args, "--out", isa, "--threads", fmt.Sprint(1+2*i))...)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v\n%s", isa, err, out)
			}
		}
		mustMatch(t, isa, "generic")
	}
}

func TestMistakesGetOneLineAndWriteNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "typo.toml", "replcias = 3\n")
	putFile(t, "broken.toml", "n = \n")
	putFile(t, "ragged.toml", "teacher = [[[1, 2], [3]], [[1, 1]]]\n")
	putFile(t, "void.toml", "sweep.m = [4, 16]\n[[case]]\nname = \"a\"\nm = 8\n")
	putFile(t, "plain", "")
	putPopulation(t, 30)
	for line, words := range map[string][]string{
		"run stagnaton":                                   {`"stagnaton"`, `"stagnation"`},
		"run stagnation nonsense":                         {`"nonsense"`},
		"run stagnation stagnation":                       {"two experiments"},
		"show nonsense":                                   {`"nonsense"`},
		"run stagnation --set replica=3":                  {`"replica"`, `did you mean "replicas"`},
		"run --set setps=3":                               {`did you mean "steps"`},
		"run typo.toml":                                   {"typo.toml", `"replcias"`, `"replicas"`},
		"run broken.toml":                                 {"broken.toml", "line 1"},
		"run ragged.toml":                                 {"teacher", "layer 1"},
		"run wells --set n=3":                             {`"n"`, "wells"},
		"run stagnation --set n":                          {"KEY=VALUE"},
		"run stagnation --set n=0":                        {"n = 0", "from 1"},
		"run stagnation --set n=1.5":                      {"n must be a whole number"},
		"run stagnation --set eta=nan":                    {"eta", "finite"},
		"run stagnation --set delta=[1,-2]":               {"delta = -2"},
		"run stagnation --set delta=[]":                   {"delta", "empty"},
		"run stagnation --set tbar=[12001]":               {"tbar = 12001", "12000"},
		"run stagnation --set rule=gausian":               {`did you mean "gaussian"`},
		"run stagnation --set replicas=1e12":              {"replicas", "1e8"},
		"run stagnation --set hidden=[9999,9999]":         {"widest layer", "limit"},
		"run stagnation --set hidden=[16384]":             {"widest layer", "8192"},
		"run drift --set start=minimum":                   {"drift", `start = "random"`},
		"run stagnation --set covariance=full":            {"g must have"},
		"run optimizers --set m=0.5":                      {"m = 0.5", "whole number"},
		"run noise --set sweep.m=[4,0]":                   {"m = 0"},
		"run stagnation --threads 0":                      {"--threads"},
		"run stagnation --seed=-1":                        {"seed"},
		"run stagnation --shard 2/2":                      {"--shard 2/2"},
		"run stagnation --shard x":                        {"--shard x"},
		"run stagnation --target y":                       {"--target needs --data"},
		"run stagnation --data rows.csv":                  {"--target"},
		"run wells --data rows.csv --target y":            {"wells", "--data"},
		"run --data rows.csv --target y --set pairs=3":    {"pairs"},
		"run stagnation --set sweep.beta=[1,2]":           {`"beta"`, "sgld"},
		"run stagnation --set ridge=3":                    {`"ridge"`, "matched"},
		"run noise --set rule=sgld --set variance=0":      {`"variance"`, "gaussian"},
		"run void.toml":                                   {"sweep.m", "every case"},
		"run typo":                                        {"typo.toml"},
		"run stagnation --no-such-flag":                   {"--no-such-flag", "basin run --help"},
		"run stagnation --weight-decay 0.1":               {"--set weight_decay=VALUE"},
		"run stagnation --lr=0.1":                         {"--set eta=VALUE"},
		"run stagnation --quick n=3":                      {"--set n=VALUE"},
		"run stagnation n=3":                              {"--set n=3"},
		"run stagnation --set batch_size=8":               {`did you mean "m"`},
		"run stagnation --set zzzzzz=8":                   {"basin show"},
		"run stagnation --set eta=0.1,0.2":                {"sweep.eta"},
		"run stagnation --set box=none":                   {"0 for no box"},
		"run stagnation --set hidden=1,024":               {"not a TOML value"},
		"run noise --set tail=3 --set sampling=reshuffle": {`"tail"`, `setting rule = "minibatch"`},
	} {
		mustRefuse(t, exitUsage, strings.Fields(line), words...)
	}
	for line, word := range map[string]string{
		"run absent.toml": "absent.toml",
		"run stagnation --data absent.csv --target y": "absent.csv",
		"run stagnation --data rows.csv --target z":   "z",
		"run stagnation --out plain":                  "plain",
		"merge absent --out joined":                   "absent",
	} {
		mustRefuse(t, exitFailed, strings.Fields(line), word)
	}
	t.Setenv("BASIN_ISA", "sse")
	mustRefuse(t, exitUsage, small(), "BASIN_ISA", `"sse"`)
}

func TestShownSettingsGiveTheSameRun(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "copy/stagnation.toml", mustRun(t, "show", "stagnation").stdout)
	mustRun(t, small("--out", "builtin")...)
	mustRun(t, append([]string{"run", "copy/stagnation.toml"}, small("--out", "shown")[2:]...)...)
	mustMatch(t, "shown", "builtin")

	var manifest struct {
		Format, Seed int
		Settings     struct {
			Hold int
			TBar []int
		}
	}
	if err := json.Unmarshal([]byte(contentOf(t, "shown/stagnation/run.json")), &manifest); err != nil {
		t.Fatal(err)
	}
	if s := manifest.Settings; manifest.Format != 2 || manifest.Seed != 1 || s.Hold != 200 || len(s.TBar) != 121 || s.TBar[120] != 300 {
		t.Errorf("hold and tbar must follow steps = 300: %+v", manifest)
	}
}

func TestSweepHasATableOfItsOwn(t *testing.T) {
	t.Chdir(t.TempDir())
	mustRun(t, small("--set", "m=64", "--out", "alone")...)
	mustRun(t, small("--set", "sweep.m=[16,64]", "--set", "sweep.tau=[100,10]", "--out", "swept")...)
	rows := rowsOfCSV(t, "swept/stagnation/sweep.csv")
	mustMention(t, strings.Join(rows[0], ","), "m,tau,tbar,delta,stagnation")
	var picked [][]string
	for _, row := range rows {
		if row[0] == "64" && row[1] == "100" {
			picked = append(picked, row[2:])
		}
	}
	if !slices.EqualFunc(picked, rowsOfCSV(t, "alone/stagnation/probability.csv")[1:], slices.Equal) {
		t.Error("a point of a sweep differs from the same settings run alone")
	}
}

func TestDataFileIsThePopulation(t *testing.T) {
	t.Chdir(t.TempDir())
	putPopulation(t, 60)
	few := strings.Fields("--quick --set replicas=2 --set n=16 --set starts=2 --set descent_steps=20")
	o := mustRun(t, slices.Concat([]string{"run", "--data", "rows.csv", "--target", "y", "--set", "steps=20", "--set", "m=4"}, few)...)
	mustMention(t, o.stderr, "skipping wells", "skipping larger", "skipping assumptions", `leaving out the case "width"`)
	folders, _ := filepath.Glob("results-rows-*-quick")
	if len(folders) != 1 {
		t.Fatalf("the data file has %d folders of its own", len(folders))
	}
	if minima := rowsOfCSV(t, folders[0]+"/stagnation/minima.csv"); len(minima) != 3 {
		t.Errorf("want a row for each of the two starts: %v", minima)
	}
	if sets := rowsOfCSV(t, folders[0]+"/stagnation/sets.csv"); sets[1][1] != "8" {
		t.Errorf("two features and a constant make a 3-2-1 network, of 8 weights: %v", sets)
	}

	// What show prints carries the data file with it.
	putFile(t, "elsewhere/stagnation.toml", mustRun(t, "show", "stagnation", "--data", "rows.csv", "--target", "y").stdout)
	mustRun(t, slices.Concat([]string{"run", "elsewhere/stagnation.toml", "--set", "steps=20", "--set", "m=4", "--out", "shown"}, few)...)
	mustMatch(t, "shown/stagnation", folders[0]+"/stagnation")
}

func TestDivergenceIsReportedWithItsStep(t *testing.T) {
	t.Chdir(t.TempDir())
	wild := strings.Fields("--quick --set eta=1e10 --set box=0 --set n=16 --set points=64 --set replicas=2 --set steps=20")
	o := mustRun(t, append(strings.Fields("run stagnation optimizers gap rate horizon landscape drift"), wild...)...)
	mustMention(t, o.stderr, "stagnation: 2 of 2 replicas diverged, the first at step 1")
	mustMention(t, contentOf(t, "results-quick/report.html"), "2 of 2 replicas diverged")
}

func TestUsersTextStaysText(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "a b#.toml", `question = "<script>q</script>"
replicas = 2
steps = 10
points = 64
[[case]]
name = "=cmd|<img src=x>"
[[case]]
name = "plain"
`)
	mustRun(t, "run", "a b#.toml")
	page := contentOf(t, "results/report.html")
	if strings.Contains(page, "<script>") || strings.Contains(page, "<img src=x") {
		t.Error("the report holds the user's markup")
	}
	mustMention(t, page, "./a%20b%23/sweep.csv", "basin run &#39;a b#.toml&#39;")
	mustMention(t, contentOf(t, "results/a b#/sweep.csv"), "\n'=cmd|")
}

func TestHelpAndVersionAreCommandsToo(t *testing.T) {
	for words, flags := range map[string]string{"help": "--help", "help export": "export --help", "version": "--version"} {
		if got, want := mustRun(t, strings.Fields(words)...), mustRun(t, strings.Fields(flags)...); got != want || got.stdout == "" {
			t.Errorf("basin %s gave %+v, want %+v", words, got, want)
		}
	}
}

func TestListAndInfo(t *testing.T) {
	var names []string
	for line := range strings.Lines(mustRun(t, "list").stdout) {
		names = append(names, strings.Fields(line)[0])
	}
	if !slices.Equal(names, experiment.Names()) {
		t.Errorf("list gave %v", names)
	}
	out, err := process(t, []string{"BASIN_ISA=generic", "SLURM_CPUS_PER_TASK=1"}, "info", "--json").Output()
	var info machineInfo
	if err != nil || json.Unmarshal(out, &info) != nil || info.Path != "generic" || info.Reason == "" || info.Threads != 1 {
		t.Errorf("info gave %s, %v", out, err)
	}
}

func TestMisleadingRunsCarryAWarning(t *testing.T) {
	t.Chdir(t.TempDir())
	putPopulation(t, 30)
	for i, c := range []struct {
		args    []string
		warning string
	}{
		{small("--quick"), "only tries the experiments out"},
		{small("--set", "box=1"), "outside the box"},
		{strings.Fields("run rate --data rows.csv --target y --set replicas=8 --set steps=500 --set descent_steps=1 --set delta=99"), "Raise descent_steps"},
	} {
		out := fmt.Sprint("out", i)
		mustMention(t, mustRun(t, append(c.args, "--out", out)...).stderr, c.warning)
		mustMention(t, contentOf(t, filepath.Join(out, reportName)), c.warning)
	}
	if o := mustRun(t, small()...); o.stderr != "" {
		t.Errorf("a sound run warned: %s", o.stderr)
	}
}
