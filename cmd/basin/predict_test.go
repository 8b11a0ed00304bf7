package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/cmd/basin/internal/train"
	ft "github.com/basin/basin/internal/filetest"
)

// putAnimals writes a table whose kind and mass follow its other columns.
func putAnimals(t *testing.T, path string, first, rows int) {
	t.Helper()
	var text strings.Builder
	text.WriteString("name,kind,length,coat,mass\n")
	for i := first; i < first+rows; i++ {
		length, coat := i*7%23, []string{"fur", "scales", "", "fur", "feathers"}[i%5]
		fmt.Fprintf(&text, "n%d,%s,%d cm,%s,%v\n", i, []string{"=cat", `"dog, big"`, "eel"}[length/8], length, coat, float64(3*length+len(coat))+0.25)
	}
	putFile(t, path, text.String())
}

func csvRows(t *testing.T, text string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func numberIn(t *testing.T, cell string) float64 {
	t.Helper()
	value, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestPredictGivesTrainsTestScore(t *testing.T) {
	t.Chdir(t.TempDir())
	putAnimals(t, "train.csv", 0, 60)
	putAnimals(t, "test.csv", 60, 1100) // more than a block
	truth := csvRows(t, contentOf(t, "test.csv"))
	for _, flags := range []string{
		"--target kind", "--target kind --loss bounded --gaps fill", "--target mass --activation tanh", "--target 5 --gaps fill --categorical length",
		"--target kind --loss hinge --activation linear",
	} {
		trained := decoded[train.Report](t, mustRun(t, strings.Fields("train train.csv --test test.csv --hidden 8 --epochs 30 --out m --force --json "+flags)...).stdout)
		got := decoded[train.Summary](t, mustRun(t, "predict", "m", "test.csv", "--out", "p.csv", "--json").stdout)
		unseen := got.Unseen // the rows repeat, so the test file has training rows too
		if got.Rows != 1100 || unseen.Scored != trained.TestRows || *unseen.Loss != trained.TestLoss ||
			fmt.Sprint(unseen.Accuracy, unseen.RMSE) != fmt.Sprint(trained.TestAccuracy, trained.TestRMSE) {
			t.Errorf("%s: got %v, and train %+v", flags, &got, trained)
		}
		// The score again, from the file alone.
		var right, squares float64
		for i, row := range csvRows(t, contentOf(t, "p.csv"))[1:] {
			switch {
			case row[0] == "":
			case got.RMSE != nil:
				squares += math.Pow(numberIn(t, row[0])-numberIn(t, truth[i+1][4]), 2)
			default:
				shares := []float64{numberIn(t, row[1]), numberIn(t, row[2]), numberIn(t, row[3])}
				if class := trained.Classes[slices.Index(shares, slices.Max(shares))]; class != strings.TrimPrefix(row[0], "'") || row[0][0] == '=' ||
					slices.Min(shares) < 0 || math.Abs(shares[0]+shares[1]+shares[2]-1) > 1e-6 {
					t.Fatalf("%s: the row %q", flags, row)
				} else if class == truth[i+1][1] {
					right++
				}
			}
		}
		score, want := right/float64(got.Scored), got.Accuracy
		if got.RMSE != nil {
			score, want = math.Sqrt(squares/float64(got.Scored)), got.RMSE
		}
		if math.Abs(score-float64(*want)) > 1e-5*score {
			t.Errorf("%s: the file scores %v, and the report says %v", flags, score, want)
		}
	}
}

func TestPredictKeepsEveryRowInItsPlace(t *testing.T) {
	t.Chdir(t.TempDir())
	putPopulation(t, 30)
	mustRun(t, strings.Fields("train rows.csv --target y --task regression --hidden 4 --epochs 3 --out m")...)
	predict := func(content string) outcome {
		putFile(t, "new", content)
		return mustRun(t, "predict", "m", "new")
	}
	plain := predict("a,b\n1,2\n3,4\n").stdout
	for _, content := range []string{
		"B;note;A\n2;x;1\n4;y;3\n", "y,b,a\n?,2,1\nunknown,4,3\n", "1,2\n3,4\n", "1,2,0\n3,4,0\n", "Export\na,b\n1,2\n\n# note\n3,4\nTotal,6\n",
		string(ft.Gzip(ft.NPY("|u1", "(2, 2)", []byte{1, 2, 3, 4}))),
		string(ft.NPYWithHeader(1, "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 2)}", []byte{1, 3, 2, 4})),
		string(ft.Gzip(ft.Safetensors(ft.Member{Name: "b", Type: "U8", Shape: "[2]", Data: []byte{2, 4}}, ft.Member{Name: "a", Type: "U8", Shape: "[2]", Data: []byte{1, 3}}))),
	} {
		if got := predict(content).stdout; got != plain {
			t.Errorf("%q gives %q, want %q", content, got, plain)
		}
	}
	good := strings.Split(plain, "\n")
	o := predict("a,b\nabc,def\n1,2\n,\n7\n1,NA\n1e300,0\n3,4\n1,2,3\n")
	if want := strings.Join([]string{"prediction", `""`, good[1], `""`, `""`, `""`, `""`, good[2], `""`, ""}, "\n"); o.stdout != want {
		t.Errorf("got %q, want %q", o.stdout, want)
	}
	mustMention(t, o.stderr, `line 2, column 1 ("a"): "abc"`, "line 5 has 1 cell", `line 6, column 2 ("b"): the value is missing`, "far outside", "predicted 2 of 8")

	// Without a header, a first row that is bad must not pass for a title.
	for _, first := range []string{"1,", ",", "7"} {
		if got, want := predict(first+"\n1,2\n3,4\n").stdout, strings.Join([]string{"prediction", `""`, good[1], good[2], ""}, "\n"); got != want {
			t.Errorf("under %q: got %q, want %q", first, got, want)
		}
	}
	mustMention(t, predict("a,b\n\"1,234\",2\n3,4\n").stderr, "could be 1234 or 1.234", "predicted 1 of 2")
	putFile(t, "new", "a,b\n1,2\n2,4\n")
	mustMention(t, mustRun(t, "predict", "m", "new", "--missing", "a=2").stderr, `line 3, column 1 ("a"): the value is missing`, "predicted 1 of 2")

	putFile(t, "labels", "0\n1\n")
	putFile(t, "new", "a,b\n1,2\n3,4\n")
	mustMention(t, predict("a,b,y\n1,2,0\n3,4,1\n").stderr, mustRun(t, "predict", "m", "new", "--labels", "labels", "--out", "p.csv").stdout)
}

func TestPredictKeepsTheOrderOfALongFileOnThreads(t *testing.T) {
	const times = 10_000
	t.Chdir(t.TempDir())
	putPopulation(t, 30)
	mustRun(t, strings.Fields("train rows.csv --target y --task regression --hidden 4 --epochs 3 --out m")...)
	const rows = "1,2,0\n3,4,1\n5,0,2\n"
	putFile(t, "short", "a,b,y\n"+rows)
	putFile(t, "long", "a,b,y\n"+strings.Repeat(rows, times))
	header, three, _ := strings.Cut(mustRun(t, "predict", "m", "short").stdout, "\n")
	one, two := mustRun(t, "predict", "m", "long", "--threads", "1"), mustRun(t, "predict", "m", "long", "--threads", "2")
	if want := header + "\n" + strings.Repeat(three, times); one.stdout != want || two.stdout != want {
		t.Error("the predictions are not those of the three rows, in turn")
	}
	if one.stderr != two.stderr {
		t.Errorf("one thread says %q, and two say %q", one.stderr, two.stderr)
	}
}

func TestPredictSpellsClassesAsTheFileDoes(t *testing.T) {
	t.Chdir(t.TempDir())
	const joined = "\u0645\u06cc\u200c\u0631\u0648\u062f"
	putFile(t, "rows.csv", "x,y\n"+strings.Repeat("1,"+joined+"\n2,b\n", 5))
	mustRun(t, strings.Fields("train rows.csv --target y --hidden 0 --epochs 1 --out m")...)
	mustMention(t, mustRun(t, "predict", "m", "rows.csv").stdout, "probability_"+joined)
}

func TestPredictRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	putPopulation(t, 30)
	mustRun(t, strings.Fields("train rows.csv --target y --hidden 4 --epochs 1 --out m")...)
	mustRun(t, "predict", "m", "rows.csv", "--out", "p.csv")
	putFile(t, "short.csv", "a,y\n1,2\n")
	putFile(t, "wide.csv", "1,2,3,4\n")
	mustRefuse(t, exitFailed, []string{"predict", "m", "short.csv", "--out", "p.csv"}, "short.csv", `lacks 1 column of the training data: "b"`)
	mustRefuse(t, exitFailed, []string{"predict", "m", "wide.csv"}, "4 columns where the training data has 3")
	mustRefuse(t, exitFailed, []string{"predict", "m", "rows.csv", "--out", "rows.csv"}, "is an input")
	mustRefuse(t, exitFailed, []string{"predict", ".", "rows.csv"}, "no train.json")
	mustRefuse(t, exitUsage, []string{"predict", "m", "rows.csv", "--json"}, "--out")
	record := contentOf(t, "m/train.json")
	for want, damaged := range map[string]string{
		"damaged":      record[:len(record)/2],
		"newer basin":  `{"train_format": 1000}`,
		"the same run": strings.Replace(record, `"max": 22`, `"max": 23`, 1),
		"do not suit":  strings.Replace(record, "\"widths\": [\n    3", "\"widths\": [\n    4", 1),
	} {
		putFile(t, "m/train.json", damaged)
		mustRefuse(t, exitFailed, []string{"predict", "m", "rows.csv"}, want)
	}
}

func TestPredictOpensStoredModels(t *testing.T) {
	eachStoredFormat(t, func(t *testing.T, _ string) {
		stored := decoded[train.Report](t, contentOf(t, "trained/train.json"))
		got := decoded[train.Summary](t, mustRun(t, "predict", "trained", "rows.csv", "--out", "p.csv", "--json").stdout)
		want := (float64(stored.TrainRows)*float64(stored.TrainLoss) + float64(stored.TestRows)*float64(stored.TestLoss)) / float64(stored.Rows)
		if got.Scored != stored.Rows || math.Abs(float64(*got.Loss)-want) > 1e-5*want {
			t.Errorf("got %v, want a loss of %v", &got, want)
		}
	})
}

func TestBaselinesAgreeWithLeastSquares(t *testing.T) {
	t.Chdir(t.TempDir())
	const rows, features = 97, 8
	// Skewed features, which SGD's scaling suits badly.
	x, y := mat.NewDense(2*rows, features+1, nil), mat.NewVecDense(2*rows, nil)
	files := [2]string{}
	for i := range 2 * rows {
		target := math.Sin(float64(i * i))
		for j := range features {
			x.Set(i, j, math.Exp(2*math.Sin(float64((i+1)*(j+2))*1.7)))
			target += x.At(i, j) / float64(j+1)
			files[i/rows] += fmt.Sprint(x.At(i, j), ",")
		}
		x.Set(i, features, 1)
		y.SetVec(i, target)
		files[i/rows] += fmt.Sprintln(target)
	}
	putFile(t, "train.csv", files[0])
	putFile(t, "test.csv", files[1])
	args := strings.Fields("train train.csv --target 9 --test test.csv --epochs 1 --out m")
	got := decoded[train.Report](t, mustRun(t, append(args, "--json")...).stdout).Baselines
	for first, baseline := range map[int]train.Baseline{0: got.Linear, features: got.Constant} {
		var w, residual mat.VecDense
		if err := w.SolveVec(x.Slice(0, rows, first, features+1), y.SliceVec(0, rows)); err != nil {
			t.Fatal(err)
		}
		residual.MulVec(x.Slice(rows, 2*rows, first, features+1), &w)
		residual.SubVec(&residual, y.SliceVec(rows, 2*rows))
		if want := residual.Norm(2) / math.Sqrt(rows); math.Abs(float64(*baseline.TestRMSE)-want) > 2e-3*want {
			t.Errorf("from column %d: got %v, want %v", first, baseline.TestRMSE, want)
		}
	}
	mustMention(t, mustRun(t, args...).stdout, "a linear model "+got.Linear.TestRMSE.String(), "a constant "+got.Constant.TestRMSE.String())

	putFile(t, "classes.csv", "x,y\n"+strings.Repeat("1,a\n2,b\n2,b\n3,c\n", 5))
	putFile(t, "near.csv", "x,y\n1.1,a\n1.9,b\n2.1,b\n2.9,c\n")
	got = decoded[train.Report](t, mustRun(t, strings.Fields("train classes.csv --target y --test near.csv --epochs 1 --json")...).stdout).Baselines
	if *got.Constant.TestAccuracy != 0.5 || *got.Linear.TestAccuracy != 1 {
		t.Errorf("the accuracies are %v and %v, want 0.5 and 1", got.Constant.TestAccuracy, got.Linear.TestAccuracy)
	}
}
