package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestEachTrainingFlagChangesTheWeightsAndStillLearns(t *testing.T) {
	t.Chdir(t.TempDir())
	putPlots(t, "plots.csv", 200, 1)
	seen := map[string]string{}
	for _, flags := range []string{
		"", "--optimizer momentum", "--optimizer momentum --momentum 0.5", "--optimizer nesterov", "--optimizer adam", "--optimizer adam --beta1 0.5",
		"--optimizer adam --beta2 0.9", "--optimizer adam --adam-epsilon 1e-4", "--weight-decay 1e-4", "--sampling reshuffle", "--bias", "--init-scale 0.5",
		"--decay cosine", "--warmup 50", "--rule gaussian --batch 100000", "--rule gaussian --batch 100000 --tail 5", "--rule sgld", "--rule sgld --sampling reshuffle",
	} {
		o := mustRun(t, trainPlots(strings.Fields("--target band --ignore height --no-tune --out m --force "+flags)...)...)
		weights := fmt.Sprint(array(t, "m/weights.safetensors", "2.weight", 3, 24).Data)
		if other, ok := seen[weights]; ok || decoded[trainResult](t, o.stdout).TestAccuracy < 0.8 {
			t.Errorf("%q gave the weights of %q, or did not learn: %.400s", flags, other, o.stdout)
		}
		seen[weights] = flags
	}
	for flags, word := range map[string]string{"--sampling reshuffle --batch 161": "160 examples", "--epochs 1 --warmup 10": "10 steps"} {
		mustMention(t, basin(t, trainPlots(strings.Fields("--target band "+flags)...)...).stderr, word)
	}
	mustRun(t, trainPlots(strings.Fields("--target band --out m --force --epochs 5 --rate 1e-2 --warmup 10 --decay cosine")...)...)
	for epoch, want := range map[int]float64{0: 1e-3, 1: 1e-2, 3: 5e-3, 5: 0} {
		mustBeNear(t, "the rate", cell(t, "m/curve.csv", epoch, "rate"), want, 1e-9)
	}
}

func TestTheSavedStartSplitAndNormsAreTheRuns(t *testing.T) {
	t.Chdir(t.TempDir())
	plots := putPlots(t, "plots.csv", 50, 1)
	putFile(t, "plots.csv", strings.Replace(contentOf(t, "plots.csv"), "band\n", "band\n1,NA,clay,2,low\n", 1)) // a row that is dropped
	r := decoded[trainResult](t, mustRun(t, trainPlots(strings.Fields("--target height --ignore band --gaps drop --bias --epochs 9 --out m")...)...).stdout)

	var all [2][]float64
	for i, c := range []struct {
		file string
		row  int
	}{{"m/start.safetensors", 0}, {"m/weights.safetensors", 9}} {
		first, second := array(t, c.file, "0.weight", 24, 5).Data, array(t, c.file, "2.weight", 1, 24).Data
		biases := slices.Concat(array(t, c.file, "0.bias", 24).Data, array(t, c.file, "2.bias", 1).Data)
		if (floats.Norm(biases, 2) == 0) != (c.row == 0) {
			t.Errorf("%s has the biases %v", c.file, biases)
		}
		all[i] = slices.Concat(first, second, biases)
		var svd mat.SVD
		svd.Factorize(mat.NewDense(24, 5, first), mat.SVDNone)
		l21 := floats.Norm(second, 2)
		for row := range slices.Chunk(first, 5) {
			l21 += floats.Norm(row, 2)
		}
		for column, want := range map[string]float64{
			"spectral_product": svd.Values(nil)[0] * floats.Norm(second, 2), "l21_norm": l21,
			"frobenius_norm": floats.Norm(slices.Concat(first, second), 2), "distance_from_start": floats.Distance(all[i], all[0], 2),
		} {
			mustBeNear(t, column, cell(t, "m/curve.csv", c.row, column), want, 2e-5*want)
		}
	}

	// The predictions for the rows that split.csv calls test rows have the reported error.
	mustRun(t, "predict", "m", "plots.csv", "--out", "p.csv")
	predictions, split, squares := strings.Split(contentOf(t, "p.csv"), "\n"), rowsOfCSV(t, "m/split.csv"), 0.0
	for _, line := range split[41:] {
		row, _ := strconv.Atoi(line[0])
		predicted, err := strconv.ParseFloat(predictions[row], 64)
		if err != nil || line[1] != "test" {
			t.Fatal(line, err)
		}
		miss := predicted - plots[row-2].height
		squares += miss * miss
	}
	if mustBeNear(t, "the rms error", math.Sqrt(squares/10), r.TestRMSE, 1e-3); len(split) != 51 || r.Bounds != nil {
		t.Errorf("%d lines in the split, and the bounds %v", len(split), r.Bounds)
	}
}

func TestTrainingGoesOnFromSavedWeights(t *testing.T) {
	t.Chdir(t.TempDir())
	putPlots(t, "plots.csv", 100, 1)
	mustRun(t, trainPlots(strings.Fields("--target band --ignore height --bias --activation tanh --epochs 2 --seed 7 --test-share 0.3 --out first")...)...)
	goOn := func(flags string) []string { return strings.Fields("train plots.csv --json --epochs 30 " + flags) }
	previous := "first"
	for _, out := range []string{"second", "third"} {
		o := mustRun(t, goOn("--target band --from "+previous+" --out "+out)...)
		if contentOf(t, out+"/start.safetensors") != contentOf(t, previous+"/weights.safetensors") || contentOf(t, out+"/split.csv") != contentOf(t, "first/split.csv") {
			t.Errorf("%s has another start or split", out)
		}
		if before := cell(t, out+"/curve.csv", 0, "train_loss"); !(decoded[trainResult](t, o.stdout).TrainLoss < before) {
			t.Errorf("%s did not improve on %v: %+v", out, before, o)
		}
		previous = out
	}
	if mustRun(t, goOn("--from second --out second")...); contentOf(t, "second/weights.safetensors") != contentOf(t, "third/weights.safetensors") {
		t.Error("going on in place gave other weights")
	}
	mustMention(t, mustRun(t, goOn("--from first --test-share 0.5")...).stderr, "held out 30 of 100")
	for _, flags := range []string{"--hidden 64,64", "--activation relu", "--task regression", "--init-scale 2", "--target height", "--ignore a"} {
		mustRefuse(t, exitUsage, goOn("--from first "+flags), strings.Fields(flags)[0], "--from")
	}
	mustRefuse(t, exitFailed, goOn("--from absent"), "absent")
}

func TestTrainingGoesOnFromStoredWeights(t *testing.T) {
	eachStoredFormat(t, func(t *testing.T, _ string) {
		o := mustRun(t, strings.Fields("train rows.csv --from trained --epochs 1 --out more")...)
		for _, column := range []string{"train_loss", "test_loss"} {
			mustBeNear(t, column, cell(t, "more/curve.csv", 0, column), cell(t, "trained/curve.csv", 3, column), 1e-5)
		}
		mustMention(t, strings.Join(strings.Fields(o.stdout), " "), "from the start -")
	})
}
