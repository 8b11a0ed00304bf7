package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// column returns the numbers of a table's column, in the rows that begin with some cells. An empty cell is NaN.
func column(t *testing.T, path, name string, leading ...string) (values []float64) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(contentOf(t, path))).ReadAll()
	if err != nil || !slices.Contains(rows[0], name) {
		t.Fatalf("%s has no column %s: %v", path, name, err)
	}
	for _, row := range rows[1:] {
		if slices.Equal(row[:len(leading)], leading) {
			v, err := strconv.ParseFloat(row[slices.Index(rows[0], name)], 64)
			if err != nil {
				v = math.NaN()
			}
			values = append(values, v)
		}
	}
	if values == nil {
		t.Fatalf("%s has no row that begins with %q", path, leading)
	}
	return values
}

// runExample runs one of examples/experiments with some settings changed, and returns its folder of results.
func runExample(t *testing.T, name, assignments string) string {
	t.Helper()
	skipIfSlow(t)
	out := t.TempDir()
	args := []string{"run", filepath.Join("..", "..", "examples", "experiments", name+".toml"), "--out", out}
	for assignment := range strings.FieldsSeq(assignments) {
		args = append(args, "--set", assignment)
	}
	mustRun(t, args...)
	return filepath.Join(out, name)
}

func TestADeepLinearNetworkFollowsItsClosedForm(t *testing.T) {
	path := filepath.Join(runExample(t, "deep-linear", "n=8192 points=8192 steps=6000 eta=0.001 measure=risk,spectral_product"), "curves.csv")
	risks, products := column(t, path, "risk"), column(t, path, "spectral_product")
	for i, step := range column(t, path, "step") {
		strength := func(s float64) float64 { return s / (1 + (s/1e-4-1)*math.Exp(-2*s*0.001*step)) }
		want := 0.0
		for _, s := range []float64{3, 1.5, 0.75} {
			want += math.Pow(s-strength(s), 2) / 2
		}
		mustBeNear(t, fmt.Sprint("the risk at step ", step), risks[i], want, 0.01*want)
		mustBeNear(t, fmt.Sprint("the first strength at step ", step), products[i], strength(3), 0.03)
	}
}

func TestSharpnessRisesToTheEdgeOfStability(t *testing.T) {
	path := filepath.Join(runExample(t, "edge-of-stability", "replicas=4 steps=2000 every=2000"), "means.csv")
	for _, eta := range []float64{0.2, 0.4} {
		sharpness := column(t, path, "median", fmt.Sprint(eta), "sharpness")
		mustBeNear(t, "the final sharpness", sharpness[1], 2/eta, 0.05*2/eta)
		if sharpness[0] > 0.8*2/eta {
			t.Errorf("the sharpness began at %v", sharpness[0])
		}
	}
}

func TestASpareUnitMakesSpuriousMinimaRare(t *testing.T) {
	path := filepath.Join(runExample(t, "spurious-minima", "replicas=32 m=32 steps=4000 at=4000"), "curves.csv")
	stuck := func(name string) int {
		return len(slices.DeleteFunc(column(t, path, "risk", name), func(risk float64) bool { return risk < 0.001 }))
	}
	if exact, spare := stuck("10 units"), stuck("11 units"); exact < 5 || exact > 20 || spare > 2 {
		t.Errorf("%d of 32 are stuck with 10 units, and %d with 11", exact, spare)
	}
}

func TestTheRiskPeaksWhereTheExamplesAreFirstFitted(t *testing.T) {
	path := filepath.Join(runExample(t, "double-descent", "replicas=16 steps=4000 at=4000 sweep.hidden=8,32,128"), "means.csv")
	median := func(width, measure string) float64 { return column(t, path, "median", width, measure)[0] }
	narrow, peak, wide := median("8", "risk"), median("32", "risk"), median("128", "risk")
	if !(peak > 1.5*narrow && wide < narrow && median("128", "train_risk") < 1e-6) {
		t.Errorf("the risks are %v, %v and %v", narrow, peak, wide)
	}
}

func TestParityIsFoundLongAfterItIsFitted(t *testing.T) {
	path := filepath.Join(runExample(t, "sparse-parity", "replicas=2 at=960,12800"), "means.csv")
	fit, accuracy := column(t, path, "mean", "train_risk"), column(t, path, "mean", "accuracy")
	if !(fit[0] < 0.3 && accuracy[0] < 0.6 && accuracy[1] > 0.95) {
		t.Errorf("the training risks are %v, and the accuracies %v", fit, accuracy)
	}
}

const smallCurves = `kind = "curves"
replicas = 20
steps = 30
n = 24
points = 100
eta = 0.1
gamma = 0
`

func curves(more string) []string { return strings.Fields("run c.toml " + more) }

func TestACurveHasWhatAShorterRunEndsWith(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "c.toml", smallCurves)
	const measures = "train_risk,risk,gap,sharpness,spectral_product,distance_from_start"
	mustRun(t, curves("--set every=13 --set measure=bounds,"+measures)...)
	if steps := column(t, "results/c/curves.csv", "step", "19"); !slices.Equal(steps, []float64{0, 13, 26, 30}) {
		t.Fatalf("the steps are %v", steps)
	}
	if page := contentOf(t, "results/report.html"); strings.Contains(page, "stagna") || strings.Contains(page, `"warning"`) {
		t.Error("the report speaks of the paper, or warns")
	}
	putFile(t, "end.toml", strings.NewReplacer("curves", "risk", "30", "26").Replace(smallCurves))
	mustRun(t, "run", "end.toml", "--set", "measure=bounds")
	mustRun(t, "export", "results/end", "--out", "e")
	for name := range strings.SplitSeq(measures+",bound_bartlett,bound_from_the_start", ",") {
		ends, sum := column(t, "e/outcomes.csv", name), 0.0
		for replica, want := range ends {
			mustBeNear(t, name, column(t, "results/c/curves.csv", name, strconv.Itoa(replica), "26")[0], want, 0)
			sum += want
		}
		slices.Sort(ends)
		for statistic, want := range map[string]float64{"mean": sum / 20, "median": (ends[9] + ends[10]) / 2, "p90": (ends[17] + ends[18]) / 2} {
			mustBeNear(t, statistic, column(t, "results/c/means.csv", statistic, name, "26")[0], want, 1e-5*math.Abs(want))
		}
	}
}

func TestCurvesAreTheSameHoweverTheyAreMade(t *testing.T) {
	skipIfSlow(t)
	t.Chdir(t.TempDir())
	putFile(t, "c.toml", smallCurves+`teacher = [[[1, -1, 0], [0, 2, 1]]]
		loss = "hinge"
		activation = "linear"
		rule = "minibatch"
		m = 100
		measure = ["risk", "accuracy"]
		sweep.hidden = [[], [3]]
		sweep.gradient = ["sample", "online"]`)
	mustRun(t, curves("--out whole")...)
	mustRun(t, curves("--out grown --set replicas=7 --set measure=risk")...)
	mustMention(t, mustRun(t, curves("--out grown")...).stderr, "reusing 56 of 240")
	mustMatch(t, "grown", "whole")
	for i, isa := range []string{"generic", "avx2"} {
		shard := process(t, []string{"BASIN_ISA=" + isa}, curves(fmt.Sprintf("--out shards --shard %d/2", i))...)
		if out, err := shard.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	mustRun(t, "merge", "shards", "--out", "merged")
	mustMatch(t, "merged", "whole")
	mustRun(t, "export", "merged/c", "--point", "3", "--out", "e")
	want := column(t, "whole/c/curves.csv", "accuracy", "3", "online", "19", "30")[0]
	if got := column(t, "e/outcomes.csv", "accuracy")[19]; got != want || want < 0.7 {
		t.Errorf("the accuracy is %v in the export, and %v in the run", got, want)
	}
}

func TestACurveEndsWhereItsReplicaDiverges(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "c.toml", smallCurves+`loss = "squared"`+"\nactivation = \"linear\"\nat = [30, 0]")
	mustMention(t, mustRun(t, curves("--set box=0 --set eta=100")...).stderr, "20 of 20 replicas diverged")
	if risks := column(t, "results/c/curves.csv", "risk", "0"); !(risks[0] > 0) || !math.IsNaN(risks[1]) {
		t.Errorf("the risks are %v", risks)
	}
	mustMention(t, mustRun(t, curves("--set box=0.01 --force")...).stderr, "clamped to ±0.01")
}

// One step of plain descent from given weights can be followed by hand.
func TestATestFileIsThePopulation(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "train.csv", "a,b,y\n1,0,5\n0,2,9\n3,1,5\n")
	putFile(t, "test.csv", "b,a,y\n4,1,9\n0,8,9\n1,1,5\n2,2,5\n")
	putFile(t, "c.toml", `kind = "curves"
		scaling = "none"
		loss = "squared"
		start = "given"
		weights = [[[1, 2]]]
		measure = ["train_risk", "risk", "accuracy", "distance_from_start"]
		replicas = 1
		steps = 1
		eta = 0.3
		variance = 0
		data = {file = "train.csv", test = "test.csv", flags = ["--target", "y"]}`)
	mustRun(t, curves("--out r")...)
	mustRun(t, curves("--out h --set loss=hinge --set weights=[[[-1,0.75]]]")...)
	for name, want := range map[string][2]float64{"train_risk": {41.0 / 6, 0}, "risk": {6.0 / 8, 10.25 / 4}, "accuracy": {1, 0.75}} {
		mustBeNear(t, name, column(t, "r/c/curves.csv", name)[0], want[0], 1e-6)
		mustBeNear(t, name+" under the hinge", column(t, "h/c/curves.csv", name)[0], want[1], 1e-6)
	}
	mustBeNear(t, "the step", column(t, "r/c/curves.csv", "distance_from_start")[1], 0.1*math.Hypot(4, 10), 1e-6)

	putFile(t, "shown.toml", mustRun(t, "show", "c.toml").stdout)
	mustRun(t, "run", "shown.toml", "--out", "r")
	mustMatch(t, "r/shown", "r/c")
	if err := os.Rename("test.csv", "moved.csv"); err != nil {
		t.Fatal(err)
	}
	mustRun(t, "export", "r/c", "--test", "moved.csv", "--out", "e")
	mustBeNear(t, "the exported risk", column(t, "e/outcomes.csv", "risk")[0], column(t, "r/c/curves.csv", "risk")[1], 0)
	putFile(t, "test.csv", "a,b,y\n1,4,9\n")
	mustRefuse(t, exitFailed, strings.Fields("export r/c --out e"), "test.csv gives other numbers")
	mustRefuse(t, exitFailed, curves("--out r"), "with test.csv")
	mustRefuse(t, exitUsage, curves("--set n=2"), `"n"`, "--test")
	mustRefuse(t, exitUsage, curves("--set gradient=population"), "would train on the test file")
	putFile(t, "test.csv", "a,b,y\n1,4,7\n")
	mustRefuse(t, exitFailed, curves(""), "no class of train.csv")

	amounts := "a,y\n"
	for i := range 30 {
		amounts += fmt.Sprintf("%d,%d.5\n", i%7, i)
	}
	putFile(t, "amounts.csv", amounts)
	putFile(t, "plain.toml", `kind = "curves"`)
	mustRefuse(t, exitFailed, strings.Fields("run plain.toml --data amounts.csv --target y --set loss=hinge"), "no set of classes")
}

func TestEachScalingOfASweepHasItsOwnNumbers(t *testing.T) {
	t.Chdir(t.TempDir())
	putPopulation(t, 40)
	putFile(t, "c.toml", smallCurves)
	const data = "--data rows.csv --target y --set at=30 "
	mustRun(t, curves(data+"--out all --set sweep.scaling=standard,none,range")...)
	var risks []float64
	for _, scaling := range []string{"standard", "none", "range"} {
		mustRun(t, curves(data+"--out "+scaling+" --set scaling="+scaling)...)
		risks = append(risks, column(t, scaling+"/c/curves.csv", "risk")[0])
		mustBeNear(t, scaling, column(t, "all/c/curves.csv", "risk", scaling)[0], risks[len(risks)-1], 0)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(risks)))) < 3 {
		t.Errorf("the risks are %v", risks)
	}
	mustRefuse(t, exitFailed, curves(data+"--out range --set scaling=standard"), "scaling is range there and standard here")
}

func TestAccuracyIsTheShareWhoseClassHasTheLargestOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "rows.csv", "a,b,y\n2,1,ant\n1,2,bee\n-1,-1,cat\n1,3,ant\n-2,-3,cat\n")
	putFile(t, "c.toml", smallCurves+`scaling = "none"
		start = "given"
		weights = [[[1, 0], [0, 1], [-1, -1]]]
		at = [0]
		measure = ["accuracy"]
		sweep.loss = ["cross-entropy", "hinge", "squared"]`)
	mustRun(t, curves("--data rows.csv --target y --out r")...)
	if got := column(t, "r/c/means.csv", "mean"); !slices.Equal(got, []float64{0.8, 0.8, 0.8}) {
		t.Errorf("the accuracies are %v", got)
	}
}

func TestCurvesAndTheirKeysRefuseWhatMeansNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	putPopulation(t, 40)
	putFile(t, "c.toml", `kind = "curves"`)
	for args, words := range map[string]string{
		"c.toml at=5 every=5":                                   "at and every",
		"c.toml at=12001":                                       "at most steps",
		"c.toml every=12001":                                    "at most steps",
		"c.toml every=1":                                        "rows of curves.csv",
		"c.toml every=1 steps=1000000000":                       "rows of curves.csv",
		"c.toml measure=accuracy":                               "of two values",
		"c.toml measure=bounds loss=squared":                    `loss = "bounded"`,
		"c.toml measure=train_risk gradient=online":             "keeps none",
		"c.toml gradient=online rule=gaussian":                  `it needs "minibatch"`,
		"c.toml gradient=online sampling=reshuffle":             "reshuffle",
		"c.toml gradient=online n=9":                            `key "n"`,
		"c.toml gradient=population rule=sgld":                  `use gradient = "online"`,
		"c.toml start=minimum":                                  "has no minima",
		"c.toml start=given":                                    "needs weights",
		"c.toml start=random weights=[[],[[1,1]]]":              `needs start = "given"`,
		"c.toml weights=[[],[[1,1,1]]]":                         "layer 2 must have 1 rows of 2",
		"c.toml weights=[[],[[1,3]]]":                           "beyond box",
		"c.toml weights=[[[1,1,1,1]]] init_scale=2":             "init_scale",
		"c.toml frozen=3":                                       "layers are 1 to 2",
		"c.toml frozen=2,1":                                     "nothing to train",
		"c.toml scaling=none":                                   "needs --data",
		"c.toml teacher=[[[1]]] copies=2":                       "hidden layer",
		"c.toml delta=1":                                        "kind curves",
		"c.toml --test=rows.csv":                                "--test needs --data",
		"stagnation every=5":                                    "kind stagnation",
		"stagnation activation=linear":                          "mixing",
		"stagnation loss=hinge":                                 "no minimum",
		"stagnation frozen=1":                                   "frozen does not apply",
		"stagnation --data=rows.csv --target=y --test=rows.csv": `kind = "curves"`,
		"gap gradient=online rule=minibatch n=512":              "gap",
		"assumptions teacher=[[[1],[2]]]":                       "one output",
	} {
		line := []string{"run"}
		for i, word := range strings.Fields(args) {
			if i > 0 && word[0] != '-' {
				word = "--set=" + word
			}
			line = append(line, word)
		}
		mustRefuse(t, exitUsage, line, words)
	}
}

// A student that stays at its teacher has no excess risk, whatever the shape and the loss.
func TestTheOtherKindsTakeNewTeachersAndStarts(t *testing.T) {
	t.Chdir(t.TempDir())
	for i, keys := range []string{
		"teacher = [[[1, -1], [0, 1]]]\nweights = [[[1, -1], [0, 1]]]\nactivation = \"linear\"\nloss = \"squared\"",
		"teacher = [[[1, -1]], [[1], [2]]]\nweights = [[[1, -1]], [[1], [2]]]\nfrozen = [2]",
		"teacher = [[[1, -1]]]\nweights = [[[1, -1]]]\nloss = \"squared\"\nclaim = \"rate\"\ngradient = \"online\"\nrule = \"sgld\"",
	} {
		name := fmt.Sprint("r", i)
		putFile(t, name+".toml", "kind = \"risk\"\nreplicas = 2\nsteps = 3\npoints = 100\nstart = \"given\"\n"+keys)
		mustRun(t, "run", name+".toml", "--set", "eta=1e-9", "--set", "measure=risk")
		want := []float64{0.09, 1 - 1/1.09, 0.045}[i]
		mustBeNear(t, keys, column(t, "results/"+name+"/measures.csv", "value")[0], want, 1e-5)
	}
}
